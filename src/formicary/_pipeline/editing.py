"""Changing one's mind: each edit makes a new `Result` of the same rows, to be labelled as any other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from formicary._columns.words import shortened
from formicary._core.errors import InputError
from formicary._files.table import counted, quoted, some
from formicary._methods import make_method
from formicary._pipeline import marks
from formicary._pipeline.edits import Edits, Split
from formicary._pipeline.fitting import fitted, fitted_labels, predictor_of
from formicary._pipeline.following import matches, renumbered_like
from formicary._pipeline.model import Model, as_saved
from formicary._pipeline.request import is_count, with_settings
from formicary._pipeline.result import Result
from formicary._tasks.workers import Workers

_LONGEST_NAME = 200


def to_edit(result: Result) -> Result:
    """Return a result as the start of an edit, which tells no changes since an earlier model."""
    run = replace(result.run, request=result.run.request._replace(earlier=None))
    return replace(result, run=run, inherited=result.inherited | {result.model.handiwork})


def recut(result: Result, workers: Workers, n_clusters: Any) -> Result:
    """Cut the table anew. That undoes merges and splits, and a cluster that persists keeps its number."""
    model, request = result.model, result.run.request
    estimator = with_settings(request.estimator, n_clusters=n_clusters)
    run = replace(result.run, request=request._replace(estimator=estimator))
    if model.has_tree:
        other = result.at_cut(model.recut(estimator.n_clusters))
        return replace(other, run=run, estimator=other.model.predictor)
    other = fitted(run, workers)
    pairs = matches(result.placed.labels, other.placed.labels)
    edits = renumbered_like(model.edits, pairs, other.model.n_fitted, model.edits.next_number(model.n_fitted))
    other = other.with_edits(replace(edits, threshold=other.model.edits.threshold))
    return replace(other, inherited=result.inherited)


def split(result: Result, cluster: Any, into: Any = 2) -> Result:
    """Make several clusters of one. The largest keeps the number, and any name that was chosen."""
    model = result.model
    number = _number_of(model, cluster)
    if not is_count(into) or into < 2:
        raise InputError(f"A cluster is split into 2 or more parts, not {into!r}.")
    edits = _forgetting(model.edits, {number} - model.edits.named)
    if not marks.follows_tree(model.predictor, edits):
        return result.with_edits(edits.then(_fitted_split(result, number, into)))
    other = model.at_cut(*marks.split(model.predictor, edits, number, into))
    if (made := len(other.numbers) - len(model.numbers) + 1) < into:
        least = getattr(model.predictor, "min_size", None)
        each = f"of at least {least:,} rows" if least else "that differ"
        cause = f"no two parts {each}" if made == 1 else f"only {made} parts {each}"
        raise InputError(f"Cluster {number} cannot be split{f' into {into}' * (into > 2)}: it has {cause}.")
    return result.at_cut(other)


def _fitted_split(result: Result, number: int, into: int) -> Split:
    """Without a tree, clusters are fitted to the rows of the one."""
    run, model, X = result.run, result.model, result.run.prepared.X
    rows = X[result.placed.labels == number]
    if not (rows != rows[:1]).any():
        where = " in the sample" * run.in_parts
        raise InputError(f"Cluster {number} cannot be split: it has no two rows{where} that differ.")
    method, least = (
        "kmeans" if model.record.method == "kmeans" else "ants",
        model.record.settings.get("min_size"),
    )
    estimator = make_method(method, n_clusters=into, seed=run.seed, n_jobs=run.n_jobs)
    if method == "ants":
        least = least and max(1, least * len(X) // run.parts.n_rows)
        estimator.set_params(flag_outliers=False, metric=model.metric, min_size=least)
    try:
        parts = predictor_of(estimator, fitted_labels(estimator, rows))
    except InputError as error:
        raise InputError(
            f"Cluster {number}, of {counted(len(rows), 'row')}, cannot be split. {error}"
        ) from error
    return Split(number, model.edits.next_number(model.n_fitted), as_saved(parts, run.n_jobs))


def merge(result: Result, *clusters: Any) -> Result:
    """Join clusters under the lowest of their numbers, and the first of the names that were chosen."""
    model, edits = result.model, result.model.edits
    numbers = [_number_of(model, each) for each in clusters]
    if len(set(numbers)) < max(2, len(numbers)):
        raise InputError(f"A merge takes two or more different clusters, such as 0,2, not {some(clusters)}.")
    chosen = [edits.names[each] for each in numbers if each in edits.named]
    merged = _forgetting(edits, set(numbers)).then(dict.fromkeys(numbers, min(numbers)))
    merged = replace(merged, issued=edits.next_number(model.n_fitted))
    if marks.follows_tree(model.predictor, merged):
        result = result.at_cut(model.at_cut(*marks.merged(model.predictor, merged)))
    else:
        result = result.with_edits(merged)
    return rename(result, dict(zip([min(numbers)], chosen, strict=False)))


def rename(result: Result, names: Mapping[Any, Any]) -> Result:
    """Name clusters. Another that had such a name from its traits gets a new one."""
    edits = result.model.edits
    given = {_number_of(result.model, cluster): _checked_name(name) for cluster, name in names.items()}
    chosen = {number: edits.names[number] for number in edits.named} | given
    taken = [name.casefold() for name in chosen.values()]
    for name in given.values():
        if taken.count(name.casefold()) > 1:
            raise InputError(f"Two clusters would be named {quoted(name)}. Merge them, or give two names.")
    others = {number: name for number, name in edits.names.items() if name.casefold() not in taken}
    return result.with_edits(replace(edits, names=others | chosen, named=frozenset(chosen)))


def _checked_name(name: Any) -> str:
    text = "" if name is None else str(name)
    if len(text) > _LONGEST_NAME or not shortened(text):
        raise InputError(f"A cluster's name has 1 to {_LONGEST_NAME} characters, unlike {quoted(text)}.")
    return shortened(text, _LONGEST_NAME)


def listed_clusters(model: Model, text: str) -> list[str]:
    """Read A,B where a name may hold commas."""
    first, rest = leading_cluster(model, text + ",", ",")
    return [first, *(listed_clusters(model, rest[:-1]) if rest else [])]


def cluster_and_parts(model: Model, text: str) -> tuple[str, int]:
    """Read C or C=3, where a name may hold an equals sign."""
    cluster, mark, count = text.rpartition("=")
    is_counted = mark and count.strip().isdecimal() and _key(text) not in _known(model)
    return (cluster, int(count)) if is_counted else (text, 2)


def leading_cluster(model: Model, text: str, mark: str) -> tuple[str, str]:
    """Cut the text at a mark: after the longest start that is a cluster, or else at the first."""
    known, cuts = _known(model), [at for at, each in enumerate(text) if each == mark]
    at = max((at for at in cuts if _key(text[:at]) in known), default=cuts[0])
    return text[:at], text[at + 1 :]


def _known(model: Model) -> dict[str, int]:
    named = {_key(name): number for number, name in model.edits.names.items()}
    return named | {str(number): number for number in model.numbers}


def _key(cluster: Any) -> str:
    return " ".join(str(cluster).split()).casefold()


def _number_of(model: Model, cluster: Any) -> int:
    """Find a cluster by its number, or else by its name."""
    if isinstance(cluster, str | int | np.integer) and _key(cluster) in (known := _known(model)):
        return known[_key(cluster)]
    numbers = ", ".join(map(str, model.numbers[:40])) + ", ..." * (len(model.numbers) > 40)
    raise InputError(f"There is no cluster {quoted(cluster)}. The clusters are {numbers or 'none'}.")


def _forgetting(edits: Edits, clusters: set[int]) -> Edits:
    return edits.keeping_names(edits.names.keys() - clusters)
