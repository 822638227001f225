"""Water lies only where the rows have a gap; whatever the data, rows are on land and outliers are not."""

import numpy as np
import pytest
import scipy.sparse
from matplotlib.path import Path
from scipy.spatial import KDTree
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs, make_circles

from formicary._map import layout as layouts
from formicary._map.layout import lay_out
from formicary.plot import map_coordinates


def blobs(n_rows, n_columns, n_clusters, n_outliers=0):
    X, labels = make_blobs(n_rows, n_columns, centers=n_clusters, random_state=0)
    strays = np.random.default_rng(0).uniform(-12, 12, (n_outliers, n_columns))
    return np.r_[X, strays], np.r_[labels, np.full(n_outliers, -1)]


def changed(case, change):
    return change(case[0]), case[1]


CASES = {
    "two clusters": blobs(100, 2, 2, 3),
    "thirty clusters": blobs(600, 2, 30, 20),
    "64 columns": blobs(300, 64, 10, 5),
    "one cluster": blobs(100, 5, 1, 1),
    "one column": blobs(200, 1, 12, 4),
    "mostly outliers": blobs(90, 4, 3, 300),
    "one ring in another": make_circles(200, factor=0.3, random_state=0),
    "one row": (np.ones((1, 3)), np.array([0])),
    "a row each": (np.eye(3), np.arange(3)),
    "equal rows": (np.ones((40, 3)), np.arange(40) % 3 - 1),
    "few distinct rows": changed(blobs(300, 3, 3), lambda X: (X / 8).round()),
    "huge units": changed(blobs(90, 3, 3, 2), lambda X: X * 1e300),
    "tiny units": changed(blobs(90, 3, 3, 2), lambda X: X * 1e-300),
    "a wild cell": changed(blobs(90, 3, 3, 2), lambda X: np.where(X.max() == X, 1e200, X)),
    "sparse": changed(blobs(120, 30, 4, 5), lambda X: scipy.sparse.csr_array(X * (X > 5))),
}


def within(outlines, spots):
    return sum((Path(line).contains_points(spots) for line in outlines), np.zeros(len(spots))) % 2 == 1


def purity(labels, X):
    spots = map_coordinates(labels, X)
    return (labels[KDTree(spots).query(spots, 11)[1][:, 1:]] == labels[:, None]).mean()


def islands_of(layout):
    """For each coast, the labels of the rows inside it."""
    inside = (Path(coast).contains_points(layout.positions) for coast in layout.terrain.coasts)
    return [layout.labels[rows] for rows in inside if rows.any()]


def assert_sound(layout):
    assert np.isfinite(layout.positions).all()
    on_land = within(layout.terrain.coasts, layout.positions)
    assert on_land[np.isin(layout.rows, layout.ashore)].all()
    if layout.true_places is None and len(layout.clusters):
        assert not on_land[~np.isin(layout.labels, layout.clusters)].any()


@pytest.mark.parametrize("n_columns", [1, 2, 3, 10])
def test_labels_alone_open_no_gap_in_a_cloud(n_columns):
    rng = np.random.default_rng(0)
    X, random = rng.normal(size=(900, n_columns)), rng.integers(3, size=900)
    slices = KMeans(3, random_state=0).fit_predict(X)
    assert purity(random, X) < 0.37
    assert 0.6 < purity(slices, X) < 0.98
    for labels in random, slices, KMeans(16, random_state=0).fit_predict(X):
        assert max(map(len, islands_of(lay_out(X, labels)))) > 0.97 * 900
    for labels, has_ground in (random, False), (slices, True):
        grounds = lay_out(X, labels).terrain.territories(labels).values()
        assert [bool(each.outlines) for each in grounds] == [has_ground] * 3


def test_rows_beyond_the_sample_are_placed_without_regard_to_their_labels(monkeypatch):
    monkeypatch.setattr(layouts, "MAX_ROWS", 150)
    rng = np.random.default_rng(0)
    assert purity(rng.integers(3, size=3000), rng.normal(size=(3000, 5))) < 0.37


def test_the_digits_classes_lie_apart():
    X, labels = load_digits(return_X_y=True)
    assert purity(labels, X) > 0.95


@pytest.mark.parametrize(("n_clusters", "n_columns"), [(2, 2), (2, 8), (30, 2), (30, 8)])
def test_separate_groups_are_an_island_each(n_clusters, n_columns):
    X, labels = make_blobs(40 * n_clusters, n_columns, centers=n_clusters, cluster_std=0.02, random_state=0)
    layout = lay_out(X, labels)
    assert all(len(set(each)) == 1 for each in islands_of(layout))
    assert sum(len(each) >= 36 for each in islands_of(layout)) == n_clusters  # A straggler may have an islet.
    assert layout.terrain.area > 0.2 * np.ptp(layout.bounds, axis=0).prod()


@pytest.mark.parametrize("apart", [1, 2, 4])
def test_overlapping_groups_mix_as_far_as_their_rows_do(apart):
    X, labels = make_blobs(800, centers=[[0] * 5, [apart, 0, 0, 0, 0]], random_state=0)
    in_data = (labels[KDTree(X).query(X, 11)[1][:, 1:]] == labels[:, None]).mean()
    assert purity(labels, X) == pytest.approx(in_data, abs=0.04)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("case", CASES)
def test_any_rows_make_a_sound_map(case, metric):
    X, labels = CASES[case]
    layout = lay_out(X, labels, metric)
    assert layout.clusters.tolist() == sorted(set(labels) - {-1})
    assert layout.rows.tolist() == list(range(len(labels)))
    assert_sound(layout)


@pytest.mark.parametrize("seed", range(15))
def test_any_labels_make_a_sound_map(seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(2, 60)
    X = rng.standard_cauchy((n_rows, rng.integers(1, 6))).round(rng.integers(2))
    assert_sound(lay_out(X, rng.integers(-1, rng.integers(1, 20), n_rows), seed=seed))


def test_outliers_alone_are_spread_out_with_no_island():
    layout = lay_out(blobs(50, 3, 2)[0], np.full(50, -1))
    assert (len(layout.clusters), layout.n_outliers, len(np.unique(layout.positions, axis=0))) == (0, 50, 50)


@pytest.mark.parametrize("direction", [(1, 0), (0, 1), (1, 1)])
def test_a_long_line_of_clusters_is_wound_to_fill_the_page(direction):
    X, labels = make_blobs(400, centers=np.outer(np.arange(40), direction) * 20, random_state=0)
    width, height = np.ptp(lay_out(X, labels).positions, axis=0)
    assert 0.8 < width / height < 2.5


def test_a_sample_keeps_a_rare_cluster_and_the_rest_can_be_placed(monkeypatch):
    monkeypatch.setattr(layouts, "MAX_ROWS", 400)
    X, labels = make_blobs([5000, 3000, 6, 500], centers=20 * np.eye(4, 3), random_state=0)
    labels[labels == 3] = -1
    layout = lay_out(X, labels)
    assert len(layout.rows) <= 400
    assert ((layout.labels == 2).sum(), layout.n_rows, layout.n_outliers) == (6, 8506, 500)
    whole = layout.including(np.arange(len(X)), X, labels, "euclidean")
    positions = whole.positions
    np.testing.assert_array_equal(positions[layout.rows], layout.positions)
    assert len(np.unique(positions, axis=0)) == len(X)
    assert_sound(whole)
    assert all(len(set(each)) == 1 for each in islands_of(whole))


def test_clusters_past_the_limit_lie_offshore(monkeypatch):
    monkeypatch.setattr(layouts, "MAX_CLUSTERS", 2)
    layout = lay_out(*make_blobs([5, 30, 4, 20], 3, random_state=0))
    assert (layout.clusters.tolist(), layout.n_clusters) == ([1, 3], 4)
    assert_sound(layout)


def test_positions_are_drawn_where_they_are_across_the_date_line():
    places, labels = make_blobs(90, centers=[[-18, 180], [-40, 170], [10, 200]], random_state=0)
    X = np.c_[places, np.random.default_rng(0).normal(size=(90, 2))]
    given = np.c_[places[:, 0], (places[:, 1] + 180) % 360 - 180]
    given[0] = np.nan
    layout = lay_out(X, labels, places=given)
    expected = places[1:, ::-1] * [np.cos(np.radians(-15)), 1]
    np.testing.assert_allclose(*(each - each[0] for each in (layout.positions[1:], expected)), atol=0.3)
    assert_sound(layout)
    meridians = [name for axis, _, name in layout.globe.graticule(layout.bounds) if axis == 0]
    assert {"170°E", "180°", "170°W"} <= set(meridians)
    assert lay_out(X, np.arange(90) % 3, places=given).globe is None  # These clusters are not of places.
