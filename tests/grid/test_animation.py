import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.cluster import KMeans

from formicary import NACRE, LumerFaieta
from formicary.plot import animate_ants
from formicary.plot._animation import evenly_thinned


@pytest.mark.parametrize("model", [NACRE(), LumerFaieta(max_cycles=4)], ids=repr)
def test_the_gif_moves_and_shows_the_run_that_fit_makes(model, rows, tmp_path):
    shown = animate_ants(model, rows, tmp_path / "ants.gif", labels=["a"] * 20 + ["b"] * 20)
    assert not hasattr(model, "labels_")
    assert shown.embedding_.tolist() == clone(model).fit(rows).embedding_.tolist()
    assert [path.name for path in tmp_path.iterdir()] == ["ants.gif"]
    with Image.open(tmp_path / "ants.gif") as gif:
        first = np.array(gif.convert("RGB"))
        gif.seek(gif.n_frames - 1)
        below_the_caption = slice(50, None)
        assert (first != np.array(gif.convert("RGB")))[below_the_caption].any()


@pytest.mark.parametrize("length", [1, 2, 7, 8, 9, 100, 129])
def test_thinning_keeps_the_first_and_last_layouts(length):
    kept = [int(layout) for layout in evenly_thinned(map(np.array, range(length)), 8)]
    assert (kept[0], kept[-1]) == (0, length - 1)
    assert kept == sorted(set(kept))
    assert min(length, 4) <= len(kept) <= 8


@pytest.mark.parametrize(
    ("model", "name", "labels", "message"),
    [
        (KMeans(), "a.gif", None, "no grid"),
        (NACRE(), "a.mp4", None, "GIF"),
        (NACRE(), "a.gif", [1], "40 rows"),
    ],
)
def test_a_bad_request_writes_nothing(model, name, labels, message, rows, tmp_path):
    with pytest.raises(ValueError, match=message):
        animate_ants(model, rows, tmp_path / name, labels=labels)
    assert not list(tmp_path.iterdir())
