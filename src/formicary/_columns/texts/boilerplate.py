"""Signatures, disclaimers and banners: sentences that recur in texts which say something else as well.

A sentence is known by a hash of its words, so that a model can hold the list and no text.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

_SAMPLE, _TEXTS_JUDGED = 10_000, 200
# A line below the message must recur so often. Elsewhere it is likelier to be part of it, and must do more.
_FEWEST, _FEWEST_ELSEWHERE, _LEAST_SHARE_ELSEWHERE = 5, 10, 0.02
# A message has so many words. A name, a greeting or a telephone number has fewer.
_MESSAGE_WORDS = 4
# Texts that share a banner are as unlike in their other words as any are. More alike, they share a subject.
_MOST_ALIKE = 1.3
_NEARLY_ALL = 0.9

_BREAK = re.compile(r"(?<=[.!?\]])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)\s+|(?<=[。】\uff01\uff1f])| \| ")
_HAS_BREAK = r"[.!?\]|]\s+\S|[\n。】\uff01\uff1f]\s*\S"
# Two letters of a script without spaces count as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\W\d_\u0e00-\u0eff\u3040-\u9fff]+")


class _Sentence(NamedTuple):
    text: str
    line: int
    words: str  # In lower case and without figures, so that each ticket's number makes no difference.

    @property
    def is_message(self) -> bool:
        return self.words.count(" ") + 1 >= _MESSAGE_WORDS


def find_boilerplate(texts: pl.Series) -> dict[str, str]:
    """Return the hash of each such sentence with one spelling of it, commonest first."""
    distinct = texts.unique().sort()
    sample = distinct.gather_every(len(distinct) // _SAMPLE + 1)
    if sample.str.contains(_HAS_BREAK).sum() < _FEWEST:
        return {}
    split = [each for each in map(_sentences, sample) if each]
    having: dict[str, list[list[_Sentence]]] = defaultdict(list)
    for text in split:
        for words in dict.fromkeys(each.words for each in text):
            having[words].append(text)
    counts = Counter({words: len(each) for words, each in having.items()})
    found = {
        words
        for words, count in counts.items()
        if count >= _FEWEST and _is_boilerplate(words, having[words], split, counts)
    }
    # If nearly every text opens with one of several such sentences, those are their subjects.
    openings = Counter(text[0].words for text in split if text[0].words in found and text[0].is_message)
    if len(openings) > 1 and openings.total() >= _NEARLY_ALL * len(split):
        found -= set(openings)
    return {
        _hash(words): next(each.text for each in having[words][0] if each.words == words)
        for words, _ in counts.most_common()
        if words in found
    }


def without_boilerplate(texts: pl.Series, hashes: Collection[str]) -> pl.Series:
    """Leave out these sentences, unless a text has no others."""
    places = texts.str.contains(_HAS_BREAK).arg_true()
    if not hashes or not len(places):
        return texts
    return texts.clone().scatter(places, [_without(text, hashes) for text in texts.gather(places)])


def _without(text: str, hashes: Collection[str]) -> str:
    sentences = _sentences(text)
    kept = [each for each in sentences if _hash(each.words) not in hashes]
    if len(kept) in (0, len(sentences)):
        return text
    # Short lines below both the message and a signature's first line are the sender's name and the like.
    if last := max((each.line + 1 for each in kept if each.is_message), default=0):
        below = [each.line for each in sentences if each.line >= last and _hash(each.words) in hashes]
        kept = [each for each in kept if not below or each.line < below[0]]
    return " ".join(each.text for each in kept)


def _is_boilerplate(
    words: str, own: Sequence[list[_Sentence]], texts: Sequence[list[_Sentence]], counts: Counter[str]
) -> bool:
    """Judge a sentence by the rest of its `own` texts: their sentences that are at most half as common."""

    def rest_of(text: list[_Sentence]) -> list[_Sentence]:
        return [each for each in text if 2 * counts[each.words] <= counts[words]]

    own = own[:: len(own) // _TEXTS_JUDGED + 1]
    n_with_message = n_below = 0
    for text in own:
        message = max(rest_of(text), key=lambda each: len(each.words), default=None)
        if message is not None and message.is_message:
            n_with_message += 1
            n_below += any(each.words == words and each.line > message.line for each in text)
    if 2 * n_below > len(own):
        return True
    is_common = counts[words] >= max(_FEWEST_ELSEWHERE, _LEAST_SHARE_ELSEWHERE * len(texts))
    if not is_common or 2 * n_with_message <= len(own):
        return False
    groups = own, texts[:: len(texts) // _TEXTS_JUDGED + 1]
    among_own, among_all = _likeness([[rest for each in some if (rest := rest_of(each))] for some in groups])
    return among_own <= _MOST_ALIKE * among_all


def _likeness(groups: Sequence[Sequence[list[_Sentence]]]) -> list[float]:
    """The mean cosine between the words of two texts in each group, rare words counting most."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [[" ".join(each.words for each in text) for text in group] for group in groups]
    vectorizer = TfidfVectorizer(analyzer=str.split, binary=True).fit([*texts[0], *texts[1]])
    sums = [np.square(vectorizer.transform([*group, ""]).sum(axis=0)).sum() for group in texts]
    return [(total - len(g)) / max(1, len(g) * (len(g) - 1)) for total, g in zip(sums, texts, strict=True)]


def _sentences(text: str) -> list[_Sentence]:
    return [
        _Sentence(part.strip(), number, words)
        for number, line in enumerate(text.split("\n"))
        for part in _BREAK.split(line)
        if (words := " ".join(_WORD.findall(part.lower())))
    ]


def _hash(words: str) -> str:
    return hashlib.blake2b(words.encode(), digest_size=8).hexdigest()
