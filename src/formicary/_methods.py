"""The clustering methods by their command-line names. Importing this module loads none of them."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

from formicary._core.errors import InputError
from formicary._core.options import option


class _Method(NamedTuple):
    """Where a method's class is, its fixed arguments, and the class of its reducer, in the same module."""

    module: str
    class_name: str
    arguments: Mapping[str, Any] = {}
    reducer: str | None = None


_METHODS = {
    "ants": _Method("formicary._colony.ants", "Ants"),
    "nacre": _Method("formicary._grid", "NACRE"),
    "nacre-k": _Method("formicary._grid", "NACRE", {"init": "kpca"}),
    "lf": _Method("formicary._grid", "LumerFaieta"),
    "atta": _Method("formicary._grid", "ATTA"),
    "ack": _Method("formicary._grid", "ACK"),
    "kmeans": _Method("sklearn.cluster", "KMeans", {"n_init": 10}),
    "kernel-kmeans": _Method("formicary._baselines.kernel_kmeans", "KernelKMeans"),
    "svc": _Method("formicary._svc", "SupportVectorClustering"),
    "aco-svc": _Method("formicary._svc", "SupportVectorClustering", reducer="AntColonyReducer"),
    "snn-svc": _Method("formicary._svc", "SupportVectorClustering", reducer="SharedNeighborReducer"),
    "hre-svc": _Method("formicary._svc", "SupportVectorClustering", reducer="RedundantPointReducer"),
    "nearest-neighbor": _Method("formicary._baselines.nearest_neighbor", "NearestNeighborClustering"),
}
# The module of each class that a model file may name: the methods, and what stands in for two of them.
_SAVED = {each.class_name: each.module for each in _METHODS.values()} | {
    "NearestCenter": "formicary._baselines.nearest_center",
    "NearestLandmarks": "formicary._baselines.nearest_landmarks",
}

# Users and their files know this class by its estimator's name.
_KNOWN_AS = {"Ants": "AntClustering"}

DEFAULT_METHOD, METHOD_NAMES = "ants", tuple(_METHODS)
METHODS_THAT_NEED_K = ("kmeans", "kernel-kmeans")


def saved_class(name: str) -> type:
    """Return the class that a model file names. Any but a registered one raises KeyError."""
    name = next((own for own, known in _KNOWN_AS.items() if known == name), name)
    return getattr(import_module(_SAVED[name]), name)


def class_name(cls: type) -> str:
    return _KNOWN_AS.get(cls.__name__, cls.__name__)


def method_name(estimator: Any) -> str | None:
    """Return the name of the method that an estimator or a predictor belongs to, if there is one."""
    classes = {each.__name__ for each in type(estimator).__mro__}
    if classes & {"NearestCenter", "MiniBatchKMeans"}:
        return "kmeans"
    if "NearestLandmarks" in classes:
        return DEFAULT_METHOD
    reducer = None if (given := getattr(estimator, "reducer", None)) is None else type(given).__name__
    found = [name for name, each in _METHODS.items() if each.class_name in classes]
    return next((name for name in found if _METHODS[name].reducer == reducer), next(iter(found), None))


def make_method(name: str, *, n_clusters: int | None = None, seed: int = 0, n_jobs: int | None = None) -> Any:
    """Return a fresh estimator for a method's name, in any letter case."""
    name = name.lower()
    if name not in _METHODS:
        raise InputError(f"There is no method named {name!r}. Choose from: {', '.join(METHOD_NAMES)}.")
    method = _METHODS[name]
    module = import_module(method.module)
    reducer = {"reducer": getattr(module, method.reducer)()} if method.reducer else {}
    model = getattr(module, method.class_name)(**method.arguments, **reducer)
    takes = model.get_params()
    if n_clusters is None and name in METHODS_THAT_NEED_K:
        raise InputError(
            f"The method {name!r} needs the number of clusters. Give it with {option('n_clusters')}."
        )
    if n_clusters is not None:
        if "n_clusters" not in takes:
            raise InputError(
                f"The method {name!r} finds the number of clusters itself. Leave out {option('n_clusters')}."
            )
        model.set_params(n_clusters=n_clusters)
    shared = {"random_state": seed, "n_jobs": n_jobs}
    return model.set_params(**{key: shared[last] for key in takes if (last := key.split("__")[-1]) in shared})
