"""Free text. It is clustered by its embedding, and described by its words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from formicary._columns.features import Column, Condition, Decision, Feature, Finding, set_aside, why_empty
from formicary._columns.kinds.category import MAX_LEVELS
from formicary._columns.kinds.points import Cloud, distances, measured
from formicary._columns.tallies import Sample
from formicary._columns.texts import wordllama
from formicary._columns.texts.components import language_directions, leading_components
from formicary._columns.texts.embedders import embedder
from formicary._columns.texts.keywords import Vocabulary
from formicary._columns.texts.languages import UNSPACED, language_shares, word_counts
from formicary._columns.texts.passages import (
    LONGEST,
    Passage,
    are_sentences,
    distinct_texts,
    read_as_they_stand,
    read_passages,
    sampled_cells,
)
from formicary._columns.texts.vectors import GRAIN, Vectors
from formicary._columns.values import ValueReader
from formicary._columns.words import in_quotes, one_line, shortened
from formicary._core.threads import blocks
from formicary._files.table import counted, quoted
from formicary._geometry.rows import directions

_IN_A_TRAIT, _QUOTED_LENGTH, _EXAMPLES = 5, 200, 3
_LEARNT_TEXTS = 10_000
# A model without a `revision` has this before the hash of WordLlama's files.
_UNREVISED = "wordllama-l2-supercat-256-"


@dataclass(frozen=True, eq=False)
class Text(Feature):
    """Values are `Passage` objects, and the empty text is missing. Only one that is wanted is used.

    `embedder` is the full name of what is to embed it, unless it keeps an `earlier` model's column.
    """

    kind, turn = "text", 90
    boilerplate: frozenset[str] = frozenset()
    embedder: str = wordllama.NAME
    earlier: "Embedded | None" = None

    @classmethod
    def recognise(cls, reader: ValueReader, name: str, wanted: bool) -> Feature | Decision | None:
        if wanted:
            return cls.declared(reader, name) if is_prose(reader, name) else None
        # Categories know a sentence by its spaces, and would take one without any for an id.
        some = sampled_cells(reader, name, 100)
        is_unspaced = some.str.contains(f"[{UNSPACED}]").any() and are_sentences(some.unique())
        return set_aside(name, "text", "it is free text") if is_unspaced and is_prose(reader, name) else None

    @classmethod
    def declared(cls, reader: ValueReader, name: str) -> Feature | Decision:
        values, boilerplate, left_out = read_passages(reader, name)
        texts = distinct_texts(values)
        if reason := why_empty(len(texts), len(values), len(values), wanted=True):
            return set_aside(name, reason[0], reason[1] + f" but for {', '.join(left_out)}" * bool(left_out))
        remarks = [counted(len(texts), "distinct text")]
        if n_long := sum(len(each.text) == LONGEST for each in texts):
            remarks.append(f"{n_long:,} cut to {LONGEST:,} characters")
        remarks += [f"left out {', '.join(left_out)}"] * bool(left_out)
        return cls(name, values, boilerplate, remarks=tuple(remarks))

    def again(self, reader: ValueReader) -> Feature:
        return replace(self, values=read_passages(reader, self.name, self.boilerplate).values)

    def kept_as(self, earlier: "Embedded", reader: ValueReader) -> "Text":
        """Read the column as an earlier model does, so that the vectors which it has can serve."""
        values = earlier.read(reader, {earlier.name: self.name}, {})
        return replace(self, values=values, boilerplate=earlier.boilerplate or frozenset(), earlier=earlier)

    def learn(self, standardise: bool) -> Column:
        if self.earlier is not None:
            return replace(self.earlier, name=self.name)
        loaded, texts = embedder(self.embedder), np.array(distinct_texts(self.values))
        vectors = Vectors(loaded.name, loaded.revision, loaded)
        _embed(texts, vectors)
        sample = texts[:: len(texts) // _LEARNT_TEXTS + 1]
        rows = np.array([each.vector for each in sample], np.float64)
        mean = rows.mean(axis=0).round()
        tongues = np.empty((len(mean), 0))
        if len(self.languages) > 1:
            tongues = language_directions([each.text for each in sample], rows)
        basis = (leading_components(rows, mean, tongues) * GRAIN).round()
        column = Embedded(
            self.name, Text, vectors=vectors, boilerplate=self.boilerplate, mean=mean, basis=basis
        )
        return replace(column, **measured(column.points(sample)))

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Column:
        mean, basis = (np.array(saved[member], np.int32).astype(np.float64) for member in ("mean", "basis"))
        if "revision" in saved:
            vectors = Vectors(str(saved["embedder"]), str(saved["revision"]))
        else:
            vectors = Vectors(wordllama.NAME, str(saved["embedder"]).removeprefix(_UNREVISED))
        boilerplate = frozenset(map(str, saved["boilerplate"])) if "boilerplate" in saved else None
        is_sound = mean.ndim == 1 and basis.shape == (len(mean), len(saved["center"]) - 1)
        is_sound &= vectors.name != wordllama.NAME or len(mean) == wordllama.LENGTH
        return Embedded.from_json(
            saved, cls, is_sound, vectors=vectors, boilerplate=boilerplate, mean=mean, basis=basis
        )

    @staticmethod
    def is_missing(values: np.ndarray) -> np.ndarray:
        return _places(values) == 0

    def is_discrete(self, values: np.ndarray, standardise: bool) -> bool:
        return False

    @cached_property
    def _own_places(self) -> np.ndarray:
        return _places(self.values)

    @cached_property
    def languages(self) -> dict[str, float]:
        """The share of the distinct texts in each language."""
        return language_shares([each.text for each in distinct_texts(self.values)])

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        texts = [""] * (self._own_places.max() + 1)
        for passage in dict.fromkeys(self.values):
            texts[passage.place] = passage.text
        return Vocabulary(texts, self.languages)

    def keywords(self, clusters: Sequence[np.ndarray]) -> list[list[str]]:
        vocabulary = self._vocabulary
        return [vocabulary.words[vocabulary.telling(self._own_places[rows])].tolist() for rows in clusters]

    def contrast(self, sample: Sample) -> np.ndarray:
        """The best set is that of the texts with any of the cluster's keywords."""
        places, found = self._own_places[sample.rows], np.zeros(sample.n_clusters)
        for cluster in range(sample.n_clusters):
            own = sample.clusters == cluster
            fits = self._vocabulary.have_any(self._vocabulary.telling(places[own]))[places]
            found[cluster] = sample.excess(np.where(places == 0, 0, 1 + fits), 3)[cluster, 1]
        return np.maximum(found, 0)

    def resembles(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        return self._vocabulary.have_any(self._vocabulary.telling(_places(own)))[_places(values)]

    def atypicality(self, sample: Sample) -> np.ndarray:
        """The share of its cluster whose words are more usual there. A repeat adds nothing, and gets 1.

        A few varied texts of its more usual half come first, to be its examples.
        """
        likeness = np.concatenate([self._vocabulary.likeness(self._own_places[r]) for r in sample.split()])
        places = self._own_places[sample.rows]
        below, _, present = sample.ranks(-likeness.round(9), places == 0)
        firsts = np.unique(places * sample.n_clusters + sample.clusters, return_index=True)[1]
        found = np.ones(len(places))
        found[firsts] = ((below + 1) / (present + 1))[firsts]
        ranked = replace(sample, rows=np.lexsort([places, found + (places == 0), sample.clusters]))
        for own in ranked.split():
            usual = own[: max(_EXAMPLES, np.count_nonzero(found[own] < 1) // 2)]
            examples = usual[self._vocabulary.varied(places[usual], _EXAMPLES)]
            found[examples] = np.arange(len(examples)) * 1e-7
        return found

    def traits(self, clusters: Sequence[np.ndarray]) -> Iterator[Finding]:
        for words in self.keywords(clusters):
            yield "keywords", f"about {', '.join(words[:_IN_A_TRAIT])}", {"keywords": words}

    def conditions(self, rows: np.ndarray) -> Iterator[Condition]:
        """That a text has any of the first keywords. A name has three or more, as fewer show no topic."""
        best = self._vocabulary.telling(self._own_places[rows])
        sets = [*(best[:count] for count in range(1, len(best) + 1)), *combinations(best[:4], 3)]
        for terms in dict.fromkeys(map(tuple, sets)):
            words = self._vocabulary.words[list(terms)].tolist()
            rule = f"{one_line(self.name)} has {'any of ' * (len(words) > 1)}{in_quotes(*words)}"
            name = ", ".join(words) * (min(3, len(best)) <= len(words) <= _IN_A_TRAIT)
            effort = 1 + abs(len(words) - 3) / 2 + 2 * (list(terms) != best[: len(terms)])
            holds = partial(self._among, self._vocabulary.have_any(list(terms)))
            yield Condition(self.name, rule, name, holds, effort)

    def _among(self, texts: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        return texts[self._own_places[rows]]

    def reasons(self, rows: np.ndarray, typical: Any, cluster: np.ndarray) -> Iterator[Finding]:
        usual = self.keywords([cluster])[0][:3]
        for value in self.values[rows]:
            phrase = f'"{shortened(value.text)}" against {", ".join(usual) or "other texts"}'
            yield "keywords", phrase, {"usual": usual}

    def plain(self, value: Any) -> str | None:
        return shortened(value.text, _QUOTED_LENGTH) or None


@dataclass(frozen=True, eq=False)
class Embedded(Cloud):
    """The direction of each text from the `mean`, among the leading components, which are its `basis`.

    How much of a text lies in those says more about its wording than its topic, so the length is dropped.
    Only the embedder of its `vectors` may make those of new rows. With no `boilerplate`, not even an empty
    one, nothing at all is left out of the texts.
    """

    is_filled = False
    missing_remark = "kept apart from the texts"
    vectors: Vectors = field(kw_only=True)
    boilerplate: frozenset[str] | None = field(kw_only=True)
    mean: np.ndarray = field(kw_only=True)
    basis: np.ndarray = field(kw_only=True)

    def read(self, reader: ValueReader, names: Mapping[str, str], styles: dict[str, str]) -> np.ndarray:
        name = names[self.name]
        if self.boilerplate is None:
            values = read_as_they_stand(reader, name)
        else:
            values = read_passages(reader, name, self.boilerplate).values
        _embed(texts := distinct_texts(values), self.vectors)
        if any(len(each.text) == LONGEST for each in texts):
            reader.notes[name, "cut"] = (
                f"The column {quoted(name)} has texts of which only the first {LONGEST:,} characters count."
            )
        return values

    def points(self, values: np.ndarray) -> np.ndarray:
        """Empty texts have the last axis to themselves."""
        return directions(np.c_[self._from_mean(values) @ self.basis, Text.is_missing(values)])

    def gauge(self, values: np.ndarray) -> np.ndarray:
        found = np.full(len(values), np.nan)
        for part in blocks(len(values), _LEARNT_TEXTS):
            found[part] = distances(self._from_mean(values[part]), np.zeros_like(self.mean)) / GRAIN
        return np.where(Text.is_missing(values), np.nan, found)

    def _from_mean(self, values: np.ndarray) -> np.ndarray:
        """An empty text is at the mean."""
        _embed((each for each in dict.fromkeys(values) if each.place), self.vectors)
        rows = [each.vector if each.place else self.mean for each in values]
        return np.array(rows, np.float64).reshape(-1, len(self.mean)) - self.mean

    def fingerprints(self, values: np.ndarray) -> np.ndarray:
        return _places(values).astype(np.float64)

    def as_json(self) -> dict[str, Any]:
        own: dict[str, Any] = {"embedder": self.vectors.name, "revision": self.vectors.revision}
        if self.boilerplate is not None:
            own["boilerplate"] = sorted(self.boilerplate)
        mean, basis = (each.astype(int).tolist() for each in (self.mean, self.basis))
        return super().as_json() | own | {"mean": mean, "basis": basis}


def is_prose(reader: ValueReader, name: str, is_alone: bool = False) -> bool:
    """Whether the cells are too varied to be categories, and are words rather than codes.

    Places and people have one or two words, and recur. But if the column `is_alone`, only the meaning of
    its words can group the rows.
    """
    cells = sampled_cells(reader, name)
    distinct = cells.unique()
    if are_sentences(distinct):
        return len(distinct) > min(MAX_LEVELS, len(cells) / 2)
    n_words = distinct.str.contains(rf"^[^\d@_/]+$|\pL{{2}} \pL{{2}}|[{UNSPACED}]").sum()
    are_phrases = word_counts(distinct).sum() >= 2.5 * len(distinct)
    are_varied = is_alone or are_phrases or len(distinct) >= 0.8 * len(cells)
    return len(distinct) > MAX_LEVELS and 2 * n_words > len(distinct) and are_varied


def _embed(passages: Iterable[Passage], vectors: Vectors) -> None:
    """Give a vector to each of these distinct passages that has none."""
    fresh = [each for each in passages if each.vector is None]
    for passage, vector in zip(fresh, vectors.of([each.text for each in fresh]), strict=True):
        passage.vector = vector


def _places(values: np.ndarray) -> np.ndarray:
    return np.fromiter((each.place for each in values.flat), np.int64, values.size).reshape(values.shape)
