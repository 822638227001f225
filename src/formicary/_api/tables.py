"""`cluster_table`: what `formicary cluster` does, from Python."""

import os
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from formicary._api.model import TableModel, unwrapped
from formicary._api.result import TableResult, roster_of
from formicary._columns.prepared import ColumnOptions
from formicary._columns.texts.embedders import full_name
from formicary._core.errors import InputError
from formicary._core.progress import showing_progress
from formicary._files.table import ReadOptions
from formicary._pipeline.clustering import cluster
from formicary._pipeline.model import Model
from formicary._pipeline.moves import Roster, roster_beside
from formicary._pipeline.request import earlier_model, make_request


def cluster_table(
    table: Any,
    *,
    method: Any = None,
    n_clusters: int | tuple[int, int] | None = None,
    min_size: int | None = None,
    outliers: float | str | None = None,
    like: Any = None,
    outcome: str | None = None,
    truth: str | None = None,
    per: str | None = None,
    key: str | None = None,
    row_weight: str | None = None,
    ignore: str | Sequence[str] = (),
    columns: str | Sequence[str] = (),
    types: Mapping[str, str] | None = None,
    orders: Mapping[str, Sequence[str]] | None = None,
    weights: Mapping[str, float] | None = None,
    scale: bool | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    verbose: bool = False,
    random_state: int = 0,
    embedder: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> TableResult:
    """Find the groups in a table of numbers, categories, booleans and dates, with or without missing cells.

    Whatever was skipped or assumed in reading it is raised as a `UserWarning`. Input that cannot be used
    raises `ValueError`, with the cause and the fix.

    Parameters
    ----------
    table : path, pandas or polars frame, dict of columns, array, or sparse matrix
        A file may be CSV or other delimited text, gzip, xlsx, Parquet or .npy. A folder of Parquet parts,
        or a Dask array or frame, is clustered part by part and never held whole.
    method : str or estimator, default=None
        A name that the command line takes, or a scikit-learn clusterer, which is copied and used with its
        own settings. None is "ants", or the method of `like`.
    n_clusters : int or (low, high), default=None
        The number of clusters, if you know it, or a range from which the best supported is picked.
    min_size : int, default=None
        The fewest rows in a cluster.
    outliers : float or int, default=None
        Flag this share of the rows, or so many: those that score highest. The model keeps the threshold.
    like : model, result or path, default=None
        An earlier model to refit from. Its preparation is kept, and the numbers and names of the clusters
        that persist. Whatever is not given here is as it was asked for then.
    outcome : str, default=None
        A yes or no, a category or a number in which the clusters are to differ. New rows need not have it.
        Each cluster's rate or mean is measured on a fifth of the rows, which did not choose the clusters.
    truth : str, default=None
        A column of known classes. It is kept out of the fit, and used only to score the result.
    per : str, default=None
        The table is a log of events. It is rolled up to one row for each value of this id, and those rows
        are clustered. The model then takes a log too.
    key : str, default=None
        The column that says who each row is, by default `per`. With `like`, the result has `moves`.
    row_weight : str, default=None
        A column of weights, as in a survey. They count in the fit, the shares and the profile.
    ignore, columns : str or list of str, default=()
        Columns to leave out, or the only ones to use.
    types : dict, default=None
        By column name: "number", "date", "category", "boolean", "text", "vector", "sparse", "tags",
        "ordinal", "time", "direction", "position", "latitude" or "longitude".
    orders : dict, default=None
        By column name, its answers from lowest to highest. That makes it an ordinal.
    weights : dict, default=None
        By column name, how much it counts. A measurement has 1, and 0 only describes the clusters.
    scale : bool, default=None
        True standardises each number, and False leaves them as they are. By default that is decided from
        the table.
    n_jobs : int, default=None
        The number of threads; by default one for each core.
    scheduler : address, Dask cluster or Dask client, default=None
        Where the parts are worked on. By default a folder's are in this process, and a Dask collection's
        wherever its `compute` would run.
    verbose : bool, default=False
        Show progress on stderr.
    random_state : int, default=0
    embedder : str or path, default=None
        What embeds free text: "wordllama", a sentence-transformers model's name on the hub, or its folder.
        By default the best that is installed for the texts' language.
    **reading
        `encoding`, `sheet`, `separator`, `header_row`, `decimal`, `dates` and `missing`, as on the
        command line; and `query`, the SELECT that reads a SQLite or DuckDB file or a PostgreSQL address.

    Returns
    -------
    TableResult
        Print it for a summary. A notebook shows its report.

    Examples
    --------
    >>> from formicary.datasets import make_ring
    >>> X, y = make_ring()
    >>> result = cluster_table({"east": X[:, 0], "north": X[:, 1], "part": y}, truth="part")
    >>> result.n_clusters, result.table.columns
    (2, ['east', 'north', 'part', 'cluster', 'confidence', 'outlier_score'])
    """
    read_options = ReadOptions.from_keywords(reading)
    named = None if embedder is None else full_name(embedder)
    options = ColumnOptions(
        truth,
        ignore,
        columns,
        types,
        weights,
        scale,
        read_options,
        orders,
        named,
        per,
        key,
        row_weight,
        outcome,
    )
    request = make_request(
        method, random_state, n_jobs, outliers, *_earlier(like), n_clusters=n_clusters, min_size=min_size
    )
    with showing_progress(verbose):
        tell = partial(warnings.warn, stacklevel=3)
        return TableResult(
            cluster(table, request, options, tell=tell, scheduler=scheduler, seed=random_state)
        )


def _earlier(like: Any) -> tuple[Model | None, Roster | None]:
    if like is None:
        return None, None
    if isinstance(like, str | os.PathLike):
        return (saved := earlier_model(like)), partial(roster_beside, like, saved)
    if not isinstance(model := getattr(like, "model", like), TableModel):
        raise InputError(f"like is a model, a result or the path of a model, not {type(like).__name__}.")
    return unwrapped(model), roster_of(like) if isinstance(like, TableResult) else None
