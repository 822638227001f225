import re
import subprocess
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.image import imread
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs

from formicary._columns.kinds.number import Number
from formicary._explanation.clusters import describe_clusters
from formicary._map.layout import lay_out
from formicary.plot import cluster_map, map_coordinates
from formicary.plot._drawing import save_map
from formicary.plot._style import PALETTE, cluster_colors

X, LABELS = make_blobs(90, centers=[[0, 9], [9, 0], [9, 9]], random_state=0)

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
BLINDNESS = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def drawn(clusters, rows=X, **options):
    return cluster_map(clusters, rows, ax=Figure().add_subplot(), **options)


def test_islands_are_numbered_and_outliers_are_marked():
    labels = np.r_[-1, -1, LABELS[2:]]
    ax = drawn(labels)
    assert [text.get_text() for text in ax.texts] == ["0", "1", "2"]
    np.testing.assert_array_equal(ax.collections[-1].get_offsets(), map_coordinates(labels, X)[:2])
    assert all(part in ax.get_xlabel() for part in ("3 clusters", "90 rows", "2 outliers"))


def test_a_cluster_in_two_pieces_has_its_number_on_each():
    ax = drawn(LABELS % 2)
    assert [text.get_text() for text in ax.texts] == ["0", "0", "1"]
    nearest = cdist([text.get_position() for text in ax.texts], map_coordinates(LABELS % 2, X)).argmin(axis=1)
    assert sorted(LABELS[nearest]) == [0, 1, 2]


def test_an_estimator_brings_its_labels_and_its_metric():
    model = DBSCAN(0.02, metric="cosine").fit(X)
    spots = map_coordinates(model, X)
    np.testing.assert_array_equal(spots, map_coordinates(model.labels_, X, metric="cosine"))
    assert not np.allclose(spots, map_coordinates(model.labels_, X))


def test_names_stay_text(tmp_path):
    names = np.array([r"$\frac{$", "$5 to $6", "<b>"])
    ax = drawn(names[LABELS])
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(tmp_path / "map.svg")
    assert all(name in (tmp_path / "map.svg").read_text() for name in (*names[:2], "&lt;b&gt;"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("title", [r"$\frac{$ 100%_#.csv", "\u4f01\u9e45\x00\udc80.csv"])
def test_the_saved_picture_shows_each_colour_under_any_title(tmp_path, title):
    with matplotlib.rc_context({"text.usetex": True}):
        save_map(lay_out(X, LABELS), tmp_path / "map.png", title)
    pixels = imread(tmp_path / "map.png").reshape(-1, 4)
    found = (cdist(to_rgba_array(PALETTE[:3]), pixels) < 0.2).sum(axis=1)
    assert (found > 1000).all()


@pytest.mark.parametrize("kind", BLINDNESS)
def test_colour_blind_readers_see_the_colours_further_apart_than_matplotlibs(kind):
    def closest_pair(colors):
        seen = (to_rgba_array(colors)[:, :3] ** 2.2 @ np.transpose(BLINDNESS[kind])).clip(0, 1)
        return pdist(seen ** (1 / 2.2)).min()

    assert closest_pair(PALETTE) > 1.25 * closest_pair([f"C{turn}" for turn in range(10)])


def test_neighbouring_islands_differ_in_colour():
    centers = np.random.default_rng(0).permutation(np.indices((6, 5)).reshape(2, -1).T)
    colors = np.array(cluster_colors(centers))
    assert not ((cdist(centers, centers) == 1) & (colors[:, None] == colors)).any()


@pytest.mark.parametrize(
    ("clusters", "options", "message"),
    [
        (KMeans(), {}, "Fit it first"),
        (LABELS[1:], {}, "X has 90 rows"),
        (LABELS / 2, {}, "whole numbers"),
        (LABELS, {"metric": "hamming"}, "metric must be"),
    ],
)
def test_bad_arguments_are_named(clusters, options, message):
    with pytest.raises(ValueError, match=message):
        drawn(clusters, **options)


def test_coordinates_and_reports_need_no_matplotlib():
    code = "import sys, formicary.plot, formicary._report.page; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_saved_picture_has_names_sizes_and_the_verdict(tmp_path):
    found = describe_clusters([Number("x", X[:, 0])], LABELS, np.array([0.9, 0.9, 0.2]))
    found[0] = replace(found[0], name=r"$5 to $6 \alpha")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        save_map(lay_out(X, LABELS), tmp_path / "map.svg", "birds", "separate", found)
    picture = (tmp_path / "map.svg").read_text()
    assert all(text in picture for text in (found[0].name, "The groups are separate"))
    assert (picture.count("30 rows, 33%"), picture.count("unsteady")) == (3, 1)


@pytest.mark.parametrize("count", [3, 25])
def test_long_names_wrap_within_the_picture(tmp_path, monkeypatch, count):
    labels, figures = np.arange(len(X)) % count, []
    name = "Customers on FIBER OPTIC who pay month to month, with no partner and no dependants"
    found = [replace(each, name=name) for each in describe_clusters([Number("x", X[:, 0])], labels)]
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    save_map(lay_out(X, labels), tmp_path / "map.png", "birds", None, found)
    texts, frame = figures[0].axes[1].texts, figures[0].bbox
    said = " ".join(text.get_text() for text in texts)
    assert said.count(name) + int((re.findall(r"and (\d+) smaller", said) or [0])[0]) == count
    assert all(frame.contains(*corner) for text in texts for corner in text.get_window_extent().corners())
