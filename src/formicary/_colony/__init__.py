"""The default method, which docs/method.md explains. `growing` makes the tree, and `cut` reads it."""

from formicary._colony.estimator import AntClustering

__all__ = ["AntClustering"]
