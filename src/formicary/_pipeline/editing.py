"""Changing one's mind: each edit makes a new `Fit` of the same table, which is then labelled as any other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from formicary._columns.words import shortened
from formicary._core.errors import InputError
from formicary._core.labels import OfTree
from formicary._files.table import counted, quoted, some
from formicary._methods import make_method
from formicary._pipeline import marks
from formicary._pipeline.edits import Edits, Split
from formicary._pipeline.fitting import Fit, fitted_anew, fitted_labels, restored, within_budget
from formicary._pipeline.following import matches, renumbered_like
from formicary._pipeline.preparing import Run
from formicary._pipeline.request import is_count, with_settings
from formicary._tasks.workers import Workers

_LONGEST_NAME = 200


def recut(run: Run, workers: Workers, fit: Fit, n_clusters: Any) -> Fit:
    """Cut the table anew. That undoes merges and splits, and a cluster that persists keeps its number."""
    estimator = with_settings(fit.request.estimator, n_clusters=n_clusters)
    request = fit.request._replace(estimator=estimator)
    if isinstance(fit.predictor, OfTree):
        other = at_level(run, fit, estimator.n_clusters)
        return other._replace(estimator=other.predictor, request=request)
    other = within_budget(run, workers, fitted_anew(run, workers, request))
    pairs = matches(*(each.placed(run.prepared.X).labels for each in (fit, other)))
    edits = renumbered_like(fit.edits, pairs, other.n_fitted, fit.edits.next_number(fit.n_fitted))
    return other._replace(edits=replace(edits, threshold=other.edits.threshold))


def at_level(run: Run, fit: Fit, n_clusters: Any) -> Fit:
    """Another level of a fit that has a tree."""
    return _marked(run, fit, *marks.recut(fit.predictor, fit.edits, n_clusters))


def split(run: Run, fit: Fit, cluster: Any, into: Any = 2) -> Fit:
    """Make several clusters of one. The largest keeps the number, and any name that was chosen."""
    number = _number_of(fit, cluster)
    if not is_count(into) or into < 2:
        raise InputError(f"A cluster is split into 2 or more parts, not {into!r}.")
    fit = fit._replace(edits=_forgetting(fit.edits, {number} - fit.edits.named))
    if not marks.follows_tree(fit.predictor, fit.edits):
        return fit._replace(edits=fit.edits.then(_fitted_split(run, fit, number, into)))
    other = _marked(run, fit, *marks.split(fit.predictor, fit.edits, number, into))
    if (made := len(other.numbers) - len(fit.numbers) + 1) < into:
        least = getattr(fit.predictor, "min_size", None)
        each = f"of at least {least:,} rows" if least else "that differ"
        cause = f"no two parts {each}" if made == 1 else f"only {made} parts {each}"
        raise InputError(f"Cluster {number} cannot be split{f' into {into}' * (into > 2)}: it has {cause}.")
    return other


def _marked(run: Run, fit: Fit, predictor: Any, edits: Edits) -> Fit:
    """The fit with another cut of its tree. A fitted estimator has labelled its rows for that already."""
    placement = fit.placement
    if placement is not None and predictor is not fit.predictor:
        has_rows = hasattr(predictor, "labels_")
        placement = (
            Fit.of(predictor, fit.request, run.prepared.X).placement
            if has_rows
            else predictor._place(run.prepared.X)
        )
    return fit._replace(predictor=predictor, placement=placement, edits=edits, verdict=predictor.verdict_)


def _fitted_split(run: Run, fit: Fit, number: int, into: int) -> Split:
    """Without a tree, clusters are fitted to the rows of the one."""
    X = run.prepared.X
    rows = X[fit.placed(X).labels == number]
    if not (rows != rows[:1]).any():
        where = "" if run.parts.held is not None else " in the sample"
        raise InputError(f"Cluster {number} cannot be split: it has no two rows{where} that differ.")
    settings = fit.request.estimator.get_params()
    method = "kmeans" if fit.request.method == "kmeans" else "ants"
    estimator = make_method(method, n_clusters=into, seed=run.seed, n_jobs=run.n_jobs)
    if method == "ants":
        estimator.set_params(flag_outliers=False, metric=fit.metric)
    if settings.get("min_size") and method == "ants":
        estimator.set_params(min_size=max(1, settings["min_size"] * len(X) // run.parts.n_rows))
    try:
        parts = Fit.of(estimator, fit.request, None, fitted_labels(estimator, rows))
    except InputError as error:
        raise InputError(
            f"Cluster {number}, of {counted(len(rows), 'row')}, cannot be split. {error}"
        ) from error
    return Split(number, fit.edits.next_number(fit.n_fitted), restored(parts.predictor))


def merge(run: Run, fit: Fit, *clusters: Any) -> Fit:
    """Join clusters under the lowest of their numbers, and the first of the names that were chosen."""
    numbers, edits = [_number_of(fit, each) for each in clusters], fit.edits
    if len(set(numbers)) < max(2, len(numbers)):
        raise InputError(f"A merge takes two or more different clusters, such as 0,2, not {some(clusters)}.")
    chosen = [edits.names[each] for each in numbers if each in edits.named]
    merged = _forgetting(edits, set(numbers)).then(dict.fromkeys(numbers, min(numbers)))
    fit = fit._replace(edits=replace(merged, issued=edits.next_number(fit.n_fitted)))
    if marks.follows_tree(fit.predictor, fit.edits):
        fit = _marked(run, fit, *marks.merged(fit.predictor, fit.edits))
    return rename(fit, dict(zip([min(numbers)], chosen, strict=False)))


def rename(fit: Fit, names: Mapping[Any, Any]) -> Fit:
    """Name clusters. Another that had such a name from its traits gets a new one."""
    given = {_number_of(fit, cluster): _checked_name(name) for cluster, name in names.items()}
    chosen = {number: fit.edits.names[number] for number in fit.edits.named} | given
    taken = [name.casefold() for name in chosen.values()]
    for name in given.values():
        if taken.count(name.casefold()) > 1:
            raise InputError(f"Two clusters would be named {quoted(name)}. Merge them, or give two names.")
    others = {number: name for number, name in fit.edits.names.items() if name.casefold() not in taken}
    return fit._replace(edits=replace(fit.edits, names=others | chosen, named=frozenset(chosen)))


def _checked_name(name: Any) -> str:
    text = "" if name is None else str(name)
    if len(text) > _LONGEST_NAME or not shortened(text):
        raise InputError(f"A cluster's name has 1 to {_LONGEST_NAME} characters, unlike {quoted(text)}.")
    return shortened(text, _LONGEST_NAME)


def listed_clusters(fit: Fit, text: str) -> list[str]:
    """Read A,B where a name may hold commas."""
    first, rest = leading_cluster(fit, text + ",", ",")
    return [first, *(listed_clusters(fit, rest[:-1]) if rest else [])]


def cluster_and_parts(fit: Fit, text: str) -> tuple[str, int]:
    """Read C or C=3, where a name may hold an equals sign."""
    cluster, mark, count = text.rpartition("=")
    is_counted = mark and count.strip().isdecimal() and _key(text) not in _known(fit)
    return (cluster, int(count)) if is_counted else (text, 2)


def leading_cluster(fit: Fit, text: str, mark: str) -> tuple[str, str]:
    """Cut the text at a mark: after the longest start that is a cluster, or else at the first."""
    known, cuts = _known(fit), [at for at, each in enumerate(text) if each == mark]
    at = max((at for at in cuts if _key(text[:at]) in known), default=cuts[0])
    return text[:at], text[at + 1 :]


def _known(fit: Fit) -> dict[str, int]:
    named = {_key(name): number for number, name in fit.edits.names.items()}
    return named | {str(number): number for number in fit.numbers}


def _key(cluster: Any) -> str:
    return " ".join(str(cluster).split()).casefold()


def _number_of(fit: Fit, cluster: Any) -> int:
    """Find a cluster by its number, or else by its name."""
    if isinstance(cluster, str | int | np.integer) and _key(cluster) in (known := _known(fit)):
        return known[_key(cluster)]
    numbers = ", ".join(map(str, fit.numbers[:40])) + ", ..." * (len(fit.numbers) > 40)
    raise InputError(f"There is no cluster {quoted(cluster)}. The clusters are {numbers or 'none'}.")


def _forgetting(edits: Edits, clusters: set[int]) -> Edits:
    return edits.keeping_names(edits.names.keys() - clusters)
