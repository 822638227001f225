"""Why each outlier is one, in words: the cells without which it would be an ordinary row."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from formicary._columns.features import Feature
from formicary._columns.words import shortened
from formicary._core.labels import rows_by_label
from formicary._explanation.clusters import Trait
from formicary._explanation.cures import Cures, Mender

THROUGHOUT = "Unusual throughout: no three cells account for it"


@dataclass(frozen=True)
class OutlierExplanation:
    """One outlier. `row` is its position in the table, from 0, and `text` is its reasons in one line.

    `nearest_cluster` is the one whose typical values it is compared with.
    """

    row: int
    score: float | None
    nearest_cluster: int | None
    text: str
    reasons: tuple[Trait, ...]

    def as_json(self) -> dict[str, Any]:
        """The same as plain dicts, lists, numbers and strings, with no NaN."""
        return vars(self) | {"reasons": [each.as_json() for each in self.reasons]}


def explained(
    mender: Mender, scores: np.ndarray | None, limit: int | None = None
) -> list[OutlierExplanation]:
    """Explain the outliers, highest score first: all of them, or the first `limit`."""
    rows = np.flatnonzero(mender.labels < 0)
    known: list[float | None] = [None] * len(rows)
    if scores is not None and not np.isnan(scores[rows]).all():
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        known = scores[rows].tolist()
    heads = list(zip(rows.tolist(), known, strict=True))[:limit]
    if not (heads and mender.members):
        return [
            OutlierExplanation(*each, None, "There is no cluster to compare it with", ()) for each in heads
        ]
    cures, labels = mender.cures(rows[:limit]), list(mender.members)
    return [
        OutlierExplanation(*head, labels[at], "; ".join(each.text for each in own) or THROUGHOUT, tuple(own))
        for head, at, own in zip(heads, cures.clusters, _reasons(mender, rows[:limit], cures), strict=True)
    ]


def _reasons(mender: Mender, rows: np.ndarray, cures: Cures) -> list[list[Trait]]:
    """Work by column and cluster, whose outliers are all held against one typical value."""
    clusters, found = list(mender.members.items()), [list[Trait]() for _ in rows]
    for turn in np.flatnonzero(cures.marks.any(axis=0)):
        feature, named = mender.cells[turn].feature, np.flatnonzero(cures.marks[:, turn])
        for at, among in rows_by_label(cures.clusters[named]).items():
            (label, members), batch = clusters[at], named[among]
            if mender.is_hollow[at]:
                pairs = zip(rows[batch, None], cures.nearest[batch, None], strict=True)
                where = "in the nearest ordinary row"
                traits = [next(_traits(feature, row, near, near, where)) for row, near in pairs]
            else:
                sources = mender.typical.sources[at, turn]
                traits = list(_traits(feature, rows[batch], sources, members, f"in cluster {label}"))
            for i, trait in zip(batch, traits, strict=True):
                found[i].append(trait)
    return found


def _traits(
    feature: Feature, rows: np.ndarray, sources: np.ndarray, members: np.ndarray, where: str
) -> Iterator[Trait]:
    usual = feature.values[sources]
    typical = usual.mean() if feature.kind == "number" else usual[0]
    plain, missing = feature.plain(typical), feature.missing[rows]
    found = iter(()) if plain is None else feature.reasons(rows[~missing], typical, members)
    for row, is_missing in zip(rows, missing, strict=True):
        figures = {"value": feature.plain(feature.values[row]), "typical": plain}
        if is_missing:
            yield Trait(feature.name, "missing", "missing", figures)
        elif plain is None:
            phrase = f"{shortened(str(figures['value']), 40)} against none {where}"
            yield Trait(feature.name, "present", phrase, figures)
        else:
            kind, phrase, more = next(found)
            yield Trait(feature.name, kind, f"{phrase} {where}", figures | more)
