import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import scipy.sparse
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from formicary import AntClustering


@parametrize_with_checks([AntClustering()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_column_names():
    check_dataframe_column_names_consistency("AntClustering", AntClustering())


def restored(state, **settings):
    model = AntClustering(**settings)
    model._restore(state)
    return model


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_saved_state_places_rows_as_the_model_did(form, blobs):
    model = AntClustering(metric="manhattan").fit(form(blobs(spread=3)[0]))
    new = 1.5 * blobs(seed=1)[0]
    for twin in (restored(model._export(), metric="manhattan"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(twin._place(new), model._place(new))
        np.testing.assert_array_equal(twin.stability_, model.stability_)
        np.testing.assert_array_equal(twin.views_, model.views_)


def test_damaged_state_is_refused(blobs):
    state = AntClustering().fit(blobs((400,) * 3, centres=15 * np.eye(3, 60))[0])._export()
    assert {"basis", "pivots"} < state.keys()
    for name, values in state.items():
        for damaged in (values * np.nan, values[None]):
            with pytest.raises(ValueError, match=r"landmarks|wrong length|cells"):
                restored(state | {name: damaged})
    with pytest.raises(ValueError, match="out of range"):
        restored(state | {"ballots": state["ballots"] + 1})


def test_works_in_threads_in_workers_and_after_a_fork(blobs):
    X, _ = blobs((500,) * 3, centres=8 * np.eye(3, 9))
    expected = AntClustering().fit_predict(X)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: AntClustering().fit_predict(X), range(4)))
    found += joblib.Parallel(2)(joblib.delayed(AntClustering().fit_predict)(X) for _ in range(2))
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as forked:
            found.append(forked.apply_async(AntClustering().fit_predict, (X,)).get(timeout=120))
    np.testing.assert_array_equal(found, [expected] * len(found))
