"""How far to trust a clustering: the verdict in words, unsteady clusters, and small remote ones."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from formicary._columns.features import Decision
from formicary._core.labels import UNSTEADY, rows_by_label
from formicary._core.options import option
from formicary._files.table import some
from formicary._geometry.rows import distances_between

# A suspicious cluster holds less than this share of the rows, and less than a quarter of an average cluster.
_SMALL = 0.05
# Even the nearest ordinary row is this many times as far from it as two ordinary rows are from each other.
_REMOTE = 1.5
_COMPARED_ROWS = 500


def verdict_text(
    verdict: str | None,
    n_clusters: int,
    stabilities: Iterable[float | None] = (),
    decisions: Sequence[Decision] = (),
) -> str | None:
    """Say what a verdict means, and what to do next. The `decisions` show any text that it leaves out."""
    if verdict is None:
        return None
    if verdict == "none" and n_clusters > 1 and any(each.kind == "outcome" for each in decisions):
        return (
            "There are no natural groups in the columns that were used, and these segments are slices of one "
            "cloud. Judge them by how they differ in the outcome."
        )
    if verdict == "none":
        return _no_groups(
            n_clusters, [each.name for each in decisions if each.kind == "text" and not each.used]
        )
    if n_clusters <= 1:
        return (
            f"The table has {verdict} groups, but was left as one cluster. To see them, ask for more with "
            f"{option('n_clusters')}."
        )
    if verdict == "separate":
        is_unsteady = any(each is not None and each < UNSTEADY for each in stabilities)
        usable = "steady clusters" if is_unsteady else "labels"
        return f"The groups are separate: there are gaps between them. Use the {usable} as they are."
    return (
        "The groups overlap: the table is more than one plain cloud, but some boundaries are soft, or could "
        "as well lie elsewhere. Treat the clusters as segments, mind the rows of low confidence, and choose "
        f"their number with {option('n_clusters')}."
    )


def _no_groups(n_clusters: int, texts: Sequence[str]) -> str:
    said = "There are no natural groups" + (
        " in the columns that were used: they make one plain cloud"
        if texts
        else ": the table is one plain cloud"
    )
    if n_clusters > 1:
        said += (
            ", and these segments are slices of it. They can still be of use, but other boundaries would do "
            "as well."
        )
    else:
        said += (
            f". To slice it into segments anyway, give {option('n_clusters', (3, 8))}; or choose other "
            f"columns with {option('columns')}."
        )
    if texts:
        said += (
            f" That leaves out the text in {some(texts, 3)}, which may have groups of its own. To find them, "
            f"give {option('columns', texts[:1])}."
        )
    return said


def level_text(levels: Sequence[dict[str, Any]], min_size: int | None) -> str | None:
    """Say why one of the levels that were compared was chosen."""
    if (chosen := next((each for each in levels if each["chosen"]), None)) is None:
        return None
    count, others = chosen["n_clusters"], [each for each in levels if each is not chosen]
    among = f"Among levels with at least {min_size:,} rows in each cluster, the" if min_size else "The"
    rival = max(others, key=lambda each: each["score"], default=None)
    if rival is None:
        reason = "there is no other to choose"
    elif rival["score"] <= chosen["score"]:
        reason = (
            f"the voters agree with it best. It scores {chosen['score']:.2f}, against {rival['score']:.2f} "
            f"for {rival['n_clusters']}"
        )
    else:
        fault = "join groups across a real gap" if rival["n_clusters"] < count else "slice a plain cloud"
        reason = f"{rival['n_clusters']} scores higher, but would {fault}"
    return f"{among} level of {count} won: {reason}."


def suspicious_clusters(X: np.ndarray, labels: np.ndarray, sizes: np.ndarray, metric: str) -> list[int]:
    """Return the clusters that are small and remote, as a batch of anomalies is. `sizes` go by label."""
    members = {label: rows for label, rows in rows_by_label(labels).items() if label >= 0}
    limit = sizes.sum() * min(_SMALL, 1 / (4 * max(1, len(members))))
    small = [label for label in members if sizes[label] < limit]
    if not small:
        return []
    ordinary = X[_thinned(np.flatnonzero((labels >= 0) & ~np.isin(labels, small)))]
    usual = np.median(distances_between(ordinary, ordinary, metric))
    gaps = [distances_between(X[_thinned(members[each])], ordinary, metric).min(axis=1) for each in small]
    return [label for label, gap in zip(small, gaps, strict=True) if np.median(gap) > _REMOTE * usual]


def doubts(unsteady: Sequence[int], suspicious: Sequence[int]) -> list[str]:
    """Return the warnings about these clusters."""
    unsteady_note = (
        f"unsteady: with a stability under {UNSTEADY}, another sample of the rows may well be grouped "
        f"otherwise. Try fewer clusters with {option('n_clusters')}, or more rows."
    )
    suspicious_note = (
        "suspicious: small, and far from all the other rows. Anomalies that come in a batch, such as wrong "
        "units or test records, look like this. Check the rows."
    )
    pairs = (unsteady, unsteady_note), (suspicious, suspicious_note)
    return [f"{_subject(clusters)} {note}" for clusters, note in pairs if clusters]


def _subject(clusters: Sequence[int]) -> str:
    *others, last = [*clusters[:10], f"{len(clusters) - 10:,} more"] if len(clusters) > 10 else clusters
    return f"Clusters {', '.join(map(str, others))} and {last} are" if others else f"Cluster {last} is"


def _thinned(rows: np.ndarray) -> np.ndarray:
    return rows[:: -(-len(rows) // _COMPARED_ROWS)]
