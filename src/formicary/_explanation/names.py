"""A cluster's name, which is true of four fifths of its rows, and its rule, which best picks them out."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from formicary._explanation.conditions import MOST_CONDITIONS, Offer, meeting

_TRUE_OF = 0.8
# A plain word must rule out this share of the other rows to be worth reading, and so must so many letters.
_PER_EFFORT, _LETTERS = 0.03, 50
# A further condition must add this much to a rule's F1.
_PER_CONDITION = 0.01
# A name that fits the other rows all but as well says less than a text's keywords do.
_TELLING = 0.3
_TRIED, _KEPT = 40, 8


class Rule(NamedTuple):
    """A condition on the table's own columns, and how well it picks out a cluster.

    `precision` is the cluster's share of the rows that meet it, and `recall` their share of the cluster.
    """

    text: str
    precision: float
    recall: float


def best_rule(offer: Offer, rows: np.ndarray, stands_for: np.ndarray | None) -> Rule | None:
    """Find the rule of highest F1 for a cluster, given its rows, and measure it on all rows."""
    sizes, place = offer.panel.sizes, offer.place

    def merit(shares: np.ndarray, efforts: np.ndarray) -> np.ndarray:
        hits = shares[..., place] * sizes[place]
        return np.where(hits > 0, 2 * hits / (shares @ sizes + sizes[place]) - efforts, -np.inf)

    efforts = [_PER_CONDITION + each.effort / 300 if each.rule else np.inf for each in offer.conditions]
    for conditions, _ in offer.ranked(np.array(efforts), merit):
        met = meeting(conditions, slice(None))
        recall = np.count_nonzero(met[rows]) / len(rows)
        total = np.count_nonzero(met) if stands_for is None else stands_for[met].sum()
        precision = min(float(recall * sizes[place] / total), 1.0)
        return Rule(
            " and ".join(each.rule for each in conditions), round(precision, 4), round(float(recall), 4)
        )
    return None


def true_names(offer: Offer, rows: np.ndarray, keywords: Sequence[str]) -> list[str]:
    """Return names for a cluster, best first: short ones that fit few other rows, and no other cluster."""
    found = list(itertools.islice(_true_names(offer, rows), _KEPT))
    names = [name for name, margin in found if margin >= _TELLING or not keywords]
    # No few words are in four fifths of these texts, and the name must not claim that they are.
    triples = itertools.islice(itertools.combinations(keywords, min(3, len(keywords))), _KEPT)
    return names + [f"mixed: {', '.join(words)}" for words in triples if words]


def still_holds(name: str, offer: Offer, rows: np.ndarray) -> bool:
    """Whether a name from an earlier fit is made of conditions on offer, and is true of these rows."""
    parts = {each.name: each for each in offer.conditions if each.name and each.name in name}
    sets = (each for count in range(1, MOST_CONDITIONS + 1) for each in itertools.permutations(parts, count))
    found = next((each for each in sets if ", ".join(each) == name), None)
    return found is not None and bool(meeting([parts[each] for each in found], rows).mean() >= _TRUE_OF)


def _true_names(offer: Offer, rows: np.ndarray) -> Iterator[tuple[str, float]]:
    """Each comes with how much more of the cluster it fits than of the other clusters' rows."""
    place, n_clusters = offer.place, offer.panel.n_clusters
    sizes, n_sampled = offer.panel.sizes[:n_clusters], len(offer.panel.groups[place])
    is_other = np.arange(n_clusters) != place
    others = is_other * sizes / sizes[is_other].sum()

    def error(count: int) -> float:
        return float(np.sqrt(_TRUE_OF * (1 - _TRUE_OF) * max(1 / count - 1 / sizes[place], 0)))

    # Where the rows at hand are a sample themselves, the name must hold by a margin.
    needed = min(_TRUE_OF + 3 * error(len(rows)), 1)

    def merit(shares: np.ndarray, efforts: np.ndarray) -> np.ndarray:
        own, fits = shares[..., place], shares[..., :n_clusters]
        confusion = (fits @ others + (fits * is_other).max(axis=-1)) / 2
        return np.where(own >= needed, own / 3 - confusion - _PER_EFFORT * efforts, -np.inf)

    efforts = [each.effort + len(each.name) / _LETTERS if each.name else np.inf for each in offer.conditions]
    for conditions, shares in itertools.islice(offer.ranked(np.array(efforts), merit), _TRIED):
        is_sure = shares[place] >= needed + 5 * error(n_sampled)
        if is_sure or meeting(conditions, rows).mean() >= needed:
            yield ", ".join(each.name for each in conditions), shares[place] - shares[:n_clusters] @ others


def distinct_names(offered: Mapping[int, Sequence[str]], given: Mapping[int, str]) -> dict[int, str]:
    """Give each cluster the first of its names that is no part of another's, and has none as a part.

    >>> distinct_names({0: ["low x"], 1: ["y 1, low x", "y 1"], 2: []}, {})
    {0: 'low x', 1: 'y 1', 2: 'group 2'}
    """
    names = {cluster: given[cluster] for cluster in offered if cluster in given}
    taken = [_Parts.of(name) for name in names.values()]
    # Those with little choice go first.
    for cluster in sorted(offered.keys() - names.keys(), key=lambda each: (len(offered[each]), each)):
        tried = [_Parts.of(name) for name in offered[cluster]]
        free = (
            each.name
            for by_words in (False, True)
            for each in tried
            if not any(each.overlaps(other, by_words) for other in taken)
        )
        spare = (f"group {cluster}{'*' * turn}" for turn in itertools.count())
        unused = (name for name in spare if all(name != other.text for other in taken))
        names[cluster] = next(itertools.chain(free, unused))
        taken.append(_Parts.of(names[cluster]))
    return {cluster: names[cluster] for cluster in offered}


class _Parts(NamedTuple):
    name: str
    text: str
    terms: frozenset[str]

    @classmethod
    def of(cls, name: str) -> "_Parts":
        return cls(name, text := name.casefold(), frozenset(text.split(", ")))

    def overlaps(self, other: "_Parts", by_words: bool) -> bool:
        """`by_words`, "x 1" is not the start of "x 10"."""
        short, long = sorted([self.text, other.text], key=len)
        starts = long.startswith(short) and not (by_words and re.match(r"[.,]?\w", long[len(short) :]))
        return starts or self.terms <= other.terms or other.terms <= self.terms
