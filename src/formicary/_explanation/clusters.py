"""What sets each cluster apart, in the table's own units."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from formicary._columns.features import Feature, Finding
from formicary._columns.tallies import Sample, sample_clusters
from formicary._columns.words import percent, shortened
from formicary._core.labels import rows_by_label
from formicary._core.progress import track
from formicary._explanation.conditions import Offer, Panel
from formicary._explanation.contrasts import Choice, candidates, telling_columns
from formicary._explanation.names import Rule, best_rule, distinct_names, still_holds, true_names

_TYPICAL_ROWS = 3


@dataclass(frozen=True)
class Trait:
    """A column that sets a cluster or an outlier apart. A cluster's has a `strength` from 0 to 1.

    `kind` is "high", "low", "middle" or "spread" for numbers and dates, "category" for categories and
    booleans, and "missing" or "present" where the missing cells make the difference.
    """

    column: str
    kind: str
    phrase: str
    figures: dict[str, Any]
    strength: float = 0

    @property
    def text(self) -> str:
        """The trait in words."""
        return f"{shortened(self.column)} {self.phrase}"

    def as_json(self) -> dict[str, Any]:
        """The trait with its figures beside its name."""
        strength = {"strength": round(self.strength, 4)} if self.strength else {}
        return {"column": self.column, "kind": self.kind, **strength, **self.figures, "text": self.text}


@dataclass(frozen=True)
class ClusterDescription:
    """One cluster. `text` is its traits in one line; `typical_rows` are positions in the table, from 0.

    Unless the user gave it, its `name` is among the `true_names`, which are ranked from the best.
    """

    cluster: int
    size: int
    share: float
    stability: float | None
    text: str
    traits: tuple[Trait, ...]
    typical_rows: tuple[int, ...]
    name: str = ""
    keywords: tuple[str, ...] = ()
    typical_texts: tuple[str, ...] = ()
    suspicious: bool = False
    rule: Rule | None = None
    true_names: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        """The same as plain dicts, lists, numbers and strings, with no NaN."""
        traits = [trait.as_json() for trait in self.traits]
        plain = {key: list(each) if isinstance(each, tuple) else each for key, each in vars(self).items()}
        del plain["true_names"]
        rule = self.rule and self.rule._asdict()
        return {"cluster": self.cluster, "name": self.name} | plain | {"traits": traits, "rule": rule}


def describe_clusters(
    features: Sequence[Feature],
    labels: np.ndarray,
    stability: np.ndarray | None = None,
    weights: Mapping[str, float] | None = None,
    stands_for: np.ndarray | None = None,
    earlier: Mapping[int, str] | None = None,
    known: Container[int] = (),
) -> list[ClusterDescription]:
    """Describe each cluster, in the order of the labels; `stability` is indexed by label.

    `weights` has the features that made the clusters, by name. If the rows are a sample, each `stands_for`
    so many. An `earlier` name is kept if it still holds. What to say is chosen on a sample of a large table,
    but the figures quoted are of all rows. A cluster that is `known` gets only its size and stability.

    >>> from formicary._columns.kinds.number import Number
    >>> mass = Number("mass", np.r_[np.arange(10.0, 21), np.arange(50.0, 61)])
    >>> heavy = describe_clusters([mass], np.repeat([0, 1], 11))[1]
    >>> heavy.name, heavy.text, heavy.rule.text
    ('high mass', 'mass high, 51 to 59 against 35 overall', 'mass >= 50')
    """
    groups = rows_by_label(labels)
    members = {label: rows for label, rows in groups.items() if label >= 0}
    if not members:
        return []
    clusters = list(members.values())
    sample = sample_clusters(clusters, len(features))
    describing = {each.name for each in features if weights is not None and not weights.get(each.name)}
    is_describing = np.array([each.name in describing for each in features])
    offered = candidates(features, sample, is_describing)
    is_new = np.array([label not in known for label in members])
    offered = [each if wanted else ([], []) for each, wanted in zip(offered, is_new, strict=True)]
    all_traits = _traits(features, clusters, telling_columns(features, sample, offered))
    all_typical, all_keywords = _typical_rows(features, sample.only(is_new)), _keywords(features, clusters)
    everyone = clusters + [rows for label, rows in groups.items() if label < 0]
    sizes = np.array([len(rows) if stands_for is None else stands_for[rows].sum() for rows in everyone])
    panel, texts = (
        Panel.of(everyone, sizes, len(clusters)),
        [each for each in features if each.kind == "text"],
    )
    no_traits = "No single column sets it apart" if len(members) > 1 else "The table forms one group"
    described = []
    for place, (label, rows) in enumerate(members.items()):
        traits, keywords = all_traits[place], all_keywords[place]
        typical = next(all_typical) if is_new[place] else ()
        names, rule = ["all rows"], None
        if len(members) > 1 and is_new[place]:
            offer = Offer.of(
                panel, place, [features[choice.column] for choice in offered[place][0]], describing
            )
            names = true_names(offer, rows, keywords)
            if earlier and label in earlier and still_holds(earlier[label], offer, rows):
                names.insert(0, earlier[label])
            rule = best_rule(offer, rows, stands_for)
        steady = np.nan if stability is None or len(members) == 1 else float(stability[label])
        quotes = filter(None, (each.plain(each.values[row]) for each in texts[:1] for row in typical))
        head = label, len(rows), len(rows) / len(labels), None if np.isnan(steady) else steady
        told = "; ".join(trait.text for trait in traits) or no_traits, traits, typical
        described.append(
            ClusterDescription(
                *head, *told, "", tuple(keywords), tuple(quotes), rule=rule, true_names=tuple(names)
            )
        )
    return with_names(described, {})


def with_names(described: Sequence[ClusterDescription], given: Mapping[int, str]) -> list[ClusterDescription]:
    """Give each cluster that has no `given` name one of its true names. No two get names that are alike."""
    names = distinct_names({each.cluster: each.true_names for each in described}, given)
    return [replace(each, name=names[each.cluster]) for each in described]


def _keywords(features: Sequence[Feature], members: list[np.ndarray]) -> list[list[str]]:
    found = (feature.keywords(members) for feature in features)
    return next(filter(any, found), [[] for _ in members])


def _traits(
    features: Sequence[Feature], members: list[np.ndarray], chosen: list[list[Choice]]
) -> list[tuple[Trait, ...]]:
    """Work column by column, so that only one is held sorted at a time."""
    wanted: dict[int, list[tuple[int, Choice]]] = {}
    for place, choices in enumerate(chosen):
        for choice in choices:
            wanted.setdefault(choice.column, []).append((place, choice))
    found: dict[tuple[int, Choice], Trait] = {}
    for position, uses in track(wanted.items(), "Describing clusters"):
        feature = features[position]
        by_values = feature.traits([members[place] for place, choice in uses if not choice.by_missing])
        present = ~feature.missing
        overall = int(present.sum()) / len(present)
        for place, choice in uses:
            finding = _presence(present[members[place]], overall) if choice.by_missing else next(by_values)
            found[place, choice] = Trait(feature.name, *finding, choice.strength)
    return [tuple(found[place, choice] for choice in choices) for place, choices in enumerate(chosen)]


def _presence(present: np.ndarray, overall: float) -> Finding:
    kind, share = "present", int(present.sum()) / len(present)
    if share < overall:
        kind, share, overall = "missing", 1 - share, 1 - overall
    phrase = f"{kind} in {percent(share)} against {percent(overall)} overall"
    return kind, phrase, {"share": share, "overall_share": overall}


def _typical_rows(features: Sequence[Feature], sample: Sample) -> Iterator[tuple[int, ...]]:
    """The rows nearest to their cluster's middle, counting a column from 0 to 1, and as 1 if missing."""
    distances = np.zeros(len(sample.rows))
    for feature in features:
        distances += np.where(feature.missing[sample.rows], 1, feature.atypicality(sample))
    ranked = replace(sample, rows=sample.rows[np.lexsort([distances.round(9), sample.clusters])])
    yield from (tuple(rows[:_TYPICAL_ROWS].tolist()) for rows in ranked.split())
