"""`compare`: what `formicary compare` does, from Python."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from formicary._core.progress import showing_progress
from formicary._experiments.comparison import DEFAULT_METHODS, compare_sets, labeled_sets
from formicary._experiments.results import Comparison
from formicary._experiments.running import runner_for


def compare(
    datasets: Mapping[str, Any] | Sequence[str | PathLike[str]] | str | PathLike[str],
    methods: Mapping[str, Any] | Sequence[Any] = DEFAULT_METHODS,
    *,
    truth: str | None = None,
    n_runs: int = 10,
    alpha: float = 0.05,
    n_jobs: int | None = None,
    scheduler: Any = None,
    verbose: bool = False,
    random_state: int = 0,
) -> Comparison:
    """Run each method on each labelled set several times, score the runs, and test the methods' ranks.

    Parameters
    ----------
    datasets : dict, or one or more paths
        A dict maps names to `(X, y)` pairs, which are used as they are, or to frames or paths, which are
        prepared as `cluster_table` would. The classes never reach a fit; a row whose class is None or NaN
        is clustered but not scored.
    methods : list or dict
        Scikit-learn clusterers or pipelines, or the command line's names of methods; a dict gives them
        your own names. "kmeans" and "kernel-kmeans" are told each set's number of classes.
    truth : str, default=None
        The column of classes in the frames and files.
    n_runs : int, default=10
        Run i sets each `random_state` of a method to `random_state + i`.
    alpha : float, default=0.05
        The level of the rank tests.
    n_jobs : int, default=None
        The number of processes; by default one for each core.
    scheduler : address, Dask cluster or Dask client, default=None
        Spread the runs over its workers instead.
    verbose : bool, default=False
        Show progress on stderr.
    random_state : int, default=0

    Returns
    -------
    Comparison
        It has `datasets`, `methods`, `runs`, `refusals`, `scores(measure)` and `to_markdown()`.

    Examples
    --------
    >>> from sklearn.cluster import DBSCAN
    >>> from formicary.datasets import make_ring
    >>> result = compare({"ring": make_ring()}, ["kmeans", DBSCAN(eps=2)], n_runs=2, n_jobs=1)
    >>> result.methods, result.scores("F").round(1).tolist()
    (('kmeans', 'DBSCAN(eps=2)'), [[0.7, 1.0]])
    """
    with showing_progress(verbose), runner_for(scheduler, n_jobs) as runner:
        return compare_sets(labeled_sets(datasets, truth), methods, n_runs, alpha, runner, random_state)
