"""The terms that tell some texts from the rest, and the texts that show what they have in common."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse

from formicary._columns.texts.terms import terms_of

_KEYWORDS = 8
# Long texts are read only so far that all of them together stay within this many characters.
_CHARACTERS, _FEWEST_CHARACTERS = 20_000_000, 200
# A language with a smaller share may be a misreading, and its stop words are topics in the others.
_LEAST_SHARE = 0.02
# Texts whose terms have a higher cosine than this say the same.
_NEAR_COPY = 0.5


class Vocabulary:
    """The terms of some distinct texts, which are known by their places. A repeated text counts once."""

    def __init__(self, texts: Sequence[str], languages: Mapping[str, float]) -> None:
        from sklearn.preprocessing import normalize

        length = max(_CHARACTERS // len(texts), _FEWEST_CHARACTERS)
        starts = [text if len(text) <= length else text[:length].rsplit(" ", 1)[0] for text in texts]
        spoken = [code for code, share in languages.items() if share >= _LEAST_SHARE]
        uses, self._stemmers = terms_of(starts, spoken).unique(), _stemmers(spoken)
        # The empty term keeps the vocabulary from being empty.
        words = pl.concat([pl.Series([""]), uses["term"].unique().sort()])
        cells = uses["text"].to_numpy(), uses["term"].cast(pl.Enum(words)).to_physical().to_numpy()
        self.words = words.to_numpy()
        self._has = scipy.sparse.csr_array((np.ones(len(uses), np.float32), cells), (len(texts), len(words)))
        self._totals, self._n_texts = self._has.sum(axis=0, dtype=np.float64), max(1, sum(map(bool, texts)))
        rarity = np.log1p(self._n_texts / np.maximum(self._totals, 1))
        self._weighted = normalize(scipy.sparse.csr_array(self._has.multiply(rarity)))

    def telling(self, places: np.ndarray) -> list[int]:
        """The keywords of these texts, best first, as positions in `words`. Each has a stem of its own.

        A term scores p log(p / q), where p is its share of these texts and q of the others: it must be
        both common here and rare elsewhere. With no others, the commonest win.

        >>> vocabulary = Vocabulary(["My card is lost", "I lost a card", "card fee", "card fees"], {"en": 1})
        >>> vocabulary.words[vocabulary.telling(np.array([0, 1]))].tolist()
        ['lost']
        """
        places = np.unique(places)
        used, counts = np.unique(self._has[places].indices, return_counts=True)
        own, n_others = counts / len(places), self._n_texts - len(places)
        others = (self._totals[used] - counts + 0.5) / (n_others + 0.5) if n_others > 0 else 0.5 / len(places)
        scores = own * np.log(own / others)
        chosen, taken = [], set[tuple[int, str]]()
        for at in np.argsort(-scores.round(9), kind="stable")[: 3 * _KEYWORDS]:
            if scores[at] > scores.max() / 50 and (counts[at] > 1 or counts.max() == 1):
                words = self.words[used[at]].replace("-", " ").split()
                stems = [{(id(by), stem) for stem in by.stemWords(words)} for by in self._stemmers]
                chosen += [int(used[at])] * (not any(each <= taken for each in stems))
                taken.update(*stems)
        return chosen[:_KEYWORDS]

    def have_any(self, words: list[int]) -> np.ndarray:
        """Which texts have any of these terms."""
        return self._has @ np.bincount(words, minlength=len(self.words)).astype(np.float32) > 0

    def likeness(self, places: np.ndarray) -> np.ndarray:
        """How much each of these texts is worded as they all are, rare terms counting most."""
        own = self._weighted[places]
        return own @ own.sum(axis=0)

    def varied(self, ranked: np.ndarray, count: int) -> list[int]:
        """Pick positions among these texts: each the first that is no near-copy, or else the least so."""
        texts, nearest, picked = self._weighted[ranked], np.zeros(len(ranked)), []
        for _ in range(min(count, len(ranked))):
            picked.append(int(np.maximum(nearest.round(9), _NEAR_COPY).argmin()))
            nearest = np.maximum(nearest, (texts @ texts[picked[-1:]].T).toarray().ravel())
            nearest[picked[-1]] = np.inf
        return picked


def _stemmers(languages: Sequence[str]) -> list[Any]:
    """Snowball's, for those of the languages that it knows. With no cache, threads can share one."""
    from Stemmer import Stemmer

    found = []
    for code in languages:
        with suppress(KeyError):
            found.append(Stemmer(code, 0))
    return found
