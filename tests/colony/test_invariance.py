"""Properties that hold for any table, tried on seeded tables of every awkward kind."""

import numpy as np
import pytest
import scipy.sparse

from formicary import AntClustering

pytestmark = [pytest.mark.parametrize("seed", range(12)), pytest.mark.filterwarnings("error")]


def table(seed):
    rng = np.random.default_rng(seed)
    rows, columns = int(np.exp(rng.uniform(0.7, 6))), rng.choice([1, 2, 3, 7, 20])
    X = rng.normal(size=(rows, columns)) + 4 * rng.normal(size=(4, columns))[rng.integers(4, size=rows)]
    X = [X, X.round(), np.exp(X), X > 0][seed % 4].astype(float)
    return X, {"metric": ["euclidean", "manhattan", "cosine"][seed % 3]}, rng


def answers(model):
    return np.c_[model.labels_, model.confidence_, model.outlier_scores_]


def test_row_order_and_threads_change_nothing(seed):
    X, settings, rng = table(seed)
    order = rng.permutation(len(X))
    straight, shuffled = (
        AntClustering(n_jobs=1, **settings).fit(X),
        AntClustering(n_jobs=3, **settings).fit(X[order]),
    )
    np.testing.assert_array_equal(answers(straight)[order], answers(shuffled))


def test_weights_are_copies(seed):
    X, settings, rng = table(seed)
    weights = np.r_[1, rng.integers(4, size=len(X) - 1)]
    weighted = AntClustering(**settings).fit(X, sample_weight=weights)
    copied = AntClustering(**settings).fit(np.repeat(X, weights, axis=0))
    np.testing.assert_array_equal(np.repeat(answers(weighted), weights, axis=0), answers(copied))


def test_units_and_sparsity_change_no_label(seed):
    X, settings, _ = table(seed)
    labels = AntClustering(**settings).fit_predict(X)
    np.testing.assert_array_equal(AntClustering(**settings).fit_predict(X * 2.0**-70), labels)
    np.testing.assert_array_equal(AntClustering(**settings).fit_predict(scipy.sparse.csc_array(X)), labels)


def test_placing_the_training_rows_repeats_the_fit(seed):
    X, settings, _ = table(seed)
    model = AntClustering(**settings).fit(X)
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    np.testing.assert_array_equal(model.outlier_score(X), model.outlier_scores_)
    np.testing.assert_array_equal(model.labels_ < 0, model.outlier_scores_ > 0.5)
    np.testing.assert_array_equal(np.unique(model.labels_[model.labels_ >= 0]), np.arange(model.n_clusters_))


def test_probabilities_agree_with_labels_for_new_rows(seed):
    X, settings, rng = table(seed)
    model = AntClustering(flag_outliers=False, **settings).fit(X)
    new = X + rng.normal(size=X.shape)
    probabilities, labels = model.predict_proba(new), model.predict(new)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities[np.arange(len(new)), labels], probabilities.max(axis=1))
    np.testing.assert_array_equal(model.predict_proba(new[-1:]), probabilities[-1:])


def test_any_number_of_clusters_can_be_had(seed):
    X, _, rng = table(seed)
    model, most = AntClustering().fit(X), len(np.unique(X, axis=0))
    for k in {1, min(2, most), int(rng.integers(1, most + 1)), most, *model.views_.tolist()}:
        recut = model.recut(k)
        assert set(recut.labels_) - {-1} == set(range(k))
        assert not ((recut.labels_ < 0) & (model.labels_ >= 0)).any()
        assert ((recut.stability_ >= 0) & (recut.stability_ <= 1)).sum() == (k if k > 1 else 0)
    np.testing.assert_array_equal(recut.labels_, AntClustering(k).fit_predict(X))
