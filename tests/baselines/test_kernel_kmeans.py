import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import check_estimator

from formicary import KernelKMeans
from formicary._baselines.kernel_kmeans import move_rows
from formicary.datasets import make_ring, make_square


def inertia(kernel, labels):
    blocks = (kernel[np.ix_(labels == label, labels == label)] for label in set(labels))
    return sum(block.trace() - block.sum() / len(block) for block in blocks)


def test_scikit_learns_checks():
    check_estimator(KernelKMeans(n_init=2), on_skip=None)


def test_a_sweep_makes_the_moves_that_recounting_the_inertia_would():
    kernel, labels = rbf_kernel(make_square(24)[0], gamma=0.05), np.arange(24) % 3
    expected = labels.copy()
    for row in range(24):
        tries = [np.where(np.arange(24) == row, label, expected) for label in range(3)]
        expected = min(tries, key=lambda tried: inertia(kernel, tried))
    members = np.eye(3)[labels].T
    sums = members @ kernel
    assert move_rows(kernel, np.ones(24), labels, sums, (sums * members).sum(axis=1), members.sum(axis=1))
    assert labels.tolist() == expected.tolist()


def test_the_inertia_counts_repeated_rows():
    X = make_square(40)[0][np.arange(55) % 40]
    model = KernelKMeans(4, bandwidth=3.0).fit(X)
    assert model.inertia_ == pytest.approx(inertia(rbf_kernel(X, gamma=1 / 18), model.labels_))


def test_it_parts_a_ring_from_its_core_and_places_new_rows():
    (X, y), (new, classes) = make_ring(), make_ring(random_state=1)
    model = KernelKMeans(2).fit(X)
    assert adjusted_rand_score([*y, *classes], [*model.labels_, *model.predict(new)]) > 0.97


def test_a_wide_kernel_gives_k_means():
    X = make_square()[0]
    plain = KMeans(4, n_init=5, random_state=0).fit_predict(X)
    assert adjusted_rand_score(plain, KernelKMeans(4, bandwidth=1000.0).fit_predict(X)) > 0.99


def test_it_refuses_many_rows_and_names_the_default():
    with pytest.raises(ValueError, match=r"at most 10,000 rows.*AntClustering"):
        KernelKMeans().fit(np.zeros((10_001, 1)))
