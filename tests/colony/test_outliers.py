import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from formicary import AntClustering
from formicary._colony.graph import find_landmarks
from formicary._colony.outliers import is_background

FAR = [[-20, -20], [40, -12], [7, 50]]


def test_far_rows_are_flagged_and_few_others(blobs):
    labels = AntClustering().fit_predict(np.r_[blobs()[0], FAR])
    assert (labels[-3:] == -1).all()
    assert np.mean(labels[:-3] < 0) < 0.02


def test_the_switch_gives_every_row_its_nearest_cluster(blobs):
    model = AntClustering(flag_outliers=False).fit(np.r_[blobs()[0], FAR])
    np.testing.assert_array_equal(model.labels_[-3:], model.labels_[[0, 120, 240]])
    assert (model.outlier_scores_[-3:] > 0.5).all()


def test_far_is_measured_by_each_clusters_own_density():
    rng = np.random.default_rng(0)
    tight, loose = 0.05 * rng.normal(size=(300, 2)), 3 * rng.normal(size=(300, 2)) + [40, 0]
    model = AntClustering().fit(np.r_[tight, loose])
    assert np.mean(model.labels_[300:] < 0) < 0.02
    assert model.predict([[2, 0], [42, 0]]).tolist() == [-1, model.labels_[300]]


def test_a_row_between_two_clusters_gets_the_nearer_and_a_low_confidence(blobs):
    X, _ = blobs((400, 400), centres=[(0, 0), (4, 0)])
    model = AntClustering().fit(X)
    rows = [[0, 0], [1.4, 0], [2.6, 0], [4, 0]]
    first, _, _, second = labels = model.predict(rows)
    assert labels.tolist() == [first, first, second, second]
    assert first != second
    assert model.confidence_[np.abs(X[:, 0] - 2) < 0.1].mean() < 0.8
    assert model.confidence_[np.abs(X[:, 0] - 2) > 1].mean() > 0.98


def test_scores_rise_with_distance_and_probabilities_level_out(blobs):
    model = AntClustering().fit(blobs()[0])
    rows = np.c_[-np.array([0, 4, 8, 30, 1e4]), np.zeros(5)]
    assert (np.diff(model.outlier_score(rows)) > 0).all()
    np.testing.assert_allclose(model.predict_proba(rows)[-1], 1 / 3, atol=0.01)


def test_scores_rank_background_noise_first(blobs):
    noise = np.random.default_rng(1).uniform(-15, 30, (100, 2))
    scores = AntClustering().fit(np.r_[blobs()[0], noise]).outlier_scores_
    assert roc_auc_score(np.arange(460) >= 360, scores) > 0.95


@pytest.mark.parametrize(("rows", "columns", "strays"), [(1500, 2, 100), (60_000, 2, 200), (40_000, 8, 60)])
def test_scattered_rows_are_outliers_and_no_cluster(rows, columns, strays, blobs):
    X, _ = blobs(
        (rows // 4,) * 4, centres=np.pad([(0, 0), (30, 0), (0, 30), (30, 30)], [(0, 0), (0, columns - 2)])
    )
    scattered = np.random.default_rng(1).uniform(-25, 55, (strays, columns))
    model = AntClustering().fit(np.r_[scattered, X])
    assert model.n_clusters_ == 4
    assert np.mean(model.labels_[:strays] < 0) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_much_background_noise_does_not_widen_the_fences_around_itself(seed, blobs):
    X, _ = blobs((500,) * 3, seed=seed)
    noise = np.random.default_rng(seed).uniform(-6, 21, (450, 2))
    far = np.linalg.norm(noise[:, None] - [(0, 0), (15, 0), (7, 14)], axis=2).min(axis=1) > 5
    labels = AntClustering().fit_predict(np.r_[X, noise])
    assert np.mean(labels[1500:][far] < 0) > 0.6
    assert np.mean(labels[:1500] < 0) < 0.01


def test_a_group_that_is_given_all_the_noise_is_still_a_group():
    rng, classes = np.random.default_rng(0), np.repeat(range(4), 60)
    for _ in range(5):
        groups = 50 * np.c_[classes % 2, classes // 2] + rng.uniform(-3, 3, (240, 2))
        landmarks = find_landmarks(np.r_[groups, rng.uniform(-45, 95, (70, 2))], np.ones(310), "euclidean", 1)
        assert not is_background(landmarks, np.r_[classes, [0] * 70]).any()
        assert is_background(landmarks, np.r_[classes, [4] * 70]).tolist() == [False] * 4 + [True]


@pytest.mark.parametrize("seed", range(3))
def test_a_dense_core_does_not_excuse_a_row_far_beyond_the_tail(seed):
    rng = np.random.default_rng(seed)
    X = np.r_[rng.exponential(size=(1000, 6)), [[12, 1, 1, 1, 1, 1]]]
    labels = AntClustering().fit_predict(X)
    assert labels[-1] == -1
    assert np.mean(labels < 0) < 0.02
