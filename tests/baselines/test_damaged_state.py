import numpy as np
import pytest

from formicary import KernelKMeans, NearestNeighborClustering, SupportVectorClustering
from formicary.datasets import make_ring


@pytest.mark.parametrize(
    "model", [NearestNeighborClustering(), KernelKMeans(2), SupportVectorClustering()], ids=repr
)
def test_a_saved_state_places_rows_alike_and_any_damage_to_an_array_is_refused(model):
    X, restored = make_ring(40)[0], type(model)()
    restored._restore(state := model.fit(X)._export())
    np.testing.assert_array_equal(restored._place(X + 0.1), model._place(X + 0.1))
    for name, array in state.items():
        for bad in (np.nan, np.inf, -np.inf):
            hurt = np.array(array, dtype=float)
            hurt.flat[-1] = bad
            with pytest.raises(ValueError, match=name):
                restored._restore(state | {name: hurt})
        with pytest.raises(ValueError, match=r"wrong length|no rows"):
            restored._restore(state | {name: np.concatenate([np.atleast_1d(array)] * 2)})
