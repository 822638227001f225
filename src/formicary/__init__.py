"""Find the groups in a table, of any shape, with no k and no tuning.

Names are imported on first use, so that the command line starts without Numba or scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from formicary._core import forks as _forks  # noqa: F401 (it must see a fork that precedes the first use)

if TYPE_CHECKING:
    from formicary import datasets, entropy, metrics, plot, stats
    from formicary._api.comparison import compare
    from formicary._api.model import load
    from formicary._api.tables import cluster_table
    from formicary._baselines.kernel_kmeans import KernelKMeans
    from formicary._baselines.nearest_neighbor import NearestNeighborClustering
    from formicary._colony.estimator import AntClustering
    from formicary._grid import ACK, ATTA, NACRE, LumerFaieta
    from formicary._keca import KernelECA
    from formicary._svc import (
        AntColonyReducer,
        RedundantPointReducer,
        SharedNeighborReducer,
        SupportVectorClustering,
    )

__version__ = "0.1.0"

__all__ = [
    "ACK",
    "ATTA",
    "NACRE",
    "AntClustering",
    "AntColonyReducer",
    "KernelECA",
    "KernelKMeans",
    "LumerFaieta",
    "NearestNeighborClustering",
    "RedundantPointReducer",
    "SharedNeighborReducer",
    "SupportVectorClustering",
    "cluster_table",
    "compare",
    "datasets",
    "entropy",
    "load",
    "metrics",
    "plot",
    "stats",
]

_MODULES = {
    "_api.comparison": ["compare"],
    "_api.tables": ["cluster_table"],
    "_baselines.kernel_kmeans": ["KernelKMeans"],
    "_baselines.nearest_neighbor": ["NearestNeighborClustering"],
    "_colony.estimator": ["AntClustering"],
    "_grid": ["ACK", "ATTA", "NACRE", "LumerFaieta"],
    "_keca": ["KernelECA"],
    "_api.model": ["load"],
    "_svc": ["AntColonyReducer", "RedundantPointReducer", "SharedNeighborReducer", "SupportVectorClustering"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"formicary.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"formicary.{name}")
    raise AttributeError(f"module 'formicary' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
