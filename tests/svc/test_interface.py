"""The estimator contract, saved state, limits and bad input."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks

from formicary import AntColonyReducer, RedundantPointReducer, SharedNeighborReducer, SupportVectorClustering
from formicary._core.errors import InputError

X, _ = make_moons(200, noise=0.05, random_state=0)


@parametrize_with_checks(
    [
        SupportVectorClustering(n_jobs=1),
        SupportVectorClustering(AntColonyReducer(n_jobs=1), q=2, n_jobs=1),
        AntColonyReducer(),
        SharedNeighborReducer(),
        RedundantPointReducer(),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_restored_model_places_rows_as_the_fit_did():
    model, restored = SupportVectorClustering(AntColonyReducer()).fit(X), SupportVectorClustering()
    restored._restore(model._export())
    expected = (model.labels_, model.confidence_, model.outlier_scores_)
    np.testing.assert_array_equal(restored._place(X), expected)


@pytest.mark.parametrize(
    ("estimator", "n_rows", "advice"),
    [
        (SupportVectorClustering(), 10_001, "10,000.*AntColonyReducer.*SharedNeighbor.*RedundantPoint"),
        (SupportVectorClustering(RedundantPointReducer(1.0)), 10_001, "kept 10,001.*AntColonyReducer"),
        (SupportVectorClustering(graph="complete"), 2001, "2,000.*graph='neighbors'"),
    ],
)
def test_too_many_rows_are_refused(estimator, n_rows, advice):
    with pytest.raises(InputError, match=advice):
        estimator.fit(np.arange(float(n_rows))[:, None])


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        *((SupportVectorClustering, "q", value) for value in (0, np.nan, "auto", 1e300)),
        *((SupportVectorClustering, "n_clusters", value) for value in (0, 2.5, (3, 2), (1, 2, 3))),
        (SupportVectorClustering, "C", 1 / 200),
        (SupportVectorClustering, "graph", "mst"),
        (SupportVectorClustering, "reducer", "aco"),
        (SupportVectorClustering, "reducer", AntColonyReducer),
        (AntColonyReducer, "max_rows", 0.5),
        (AntColonyReducer, "noise_share", 1),
        (AntColonyReducer, "evaporation", 0),
        (SharedNeighborReducer, "n_neighbors", 0),
        (RedundantPointReducer, "keep_share", 2),
    ],
)
def test_a_bad_parameter_is_named(make, name, value):
    with pytest.raises(InputError, match=f"^{name}"):
        make(**{name: value}).fit(X)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_values_too_extreme_to_square_are_refused(scale):
    with pytest.raises(InputError, match="Rescale"):
        SupportVectorClustering().fit(X * scale)


def test_equal_rows_are_one_cluster():
    assert SupportVectorClustering().fit_predict(np.ones((9, 2))).tolist() == [0] * 9
