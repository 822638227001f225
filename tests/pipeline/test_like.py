from pathlib import Path

import numpy as np
import polars as pl
import pytest

import formicary
from formicary._core.errors import InputError

CENTERS = np.array([[0, 0], [20, 0], [0, 20], [20, 20], [45, 10]], float)


def month(sizes, seed, shift=0):
    group, rng = np.repeat(range(5), sizes), np.random.default_rng(seed)
    x, y = (CENTERS[group] + rng.normal(size=(len(group), 2))).T
    return pl.DataFrame({"x": x + shift * (group == 1), "y": y, "group": group})


def numbers(result):
    return {group: rows["cluster"].mode()[0] for (group,), rows in result.table.group_by("group")}


@pytest.fixture(scope="module")
def first():
    return formicary.cluster_table(month([160, 140, 120, 100, 0], 0), truth="group").rename({2: "Thirds"})


def test_numbers_and_names_persist_and_the_changes_are_told(first):
    later = formicary.cluster_table(month([160, 140, 360, 0, 90], 1, shift=1.5), like=first)
    assert numbers(later) == {0: 0, 1: 1, 2: 2, 4: 4}
    facts = later.to_dict()
    assert [each["changes"] for each in facts["changes"]] == [
        [],
        ["moved"],
        ["grew"],
        ["vanished"],
        ["appeared"],
    ]
    # The median of x now lies among the rows of cluster 0, so that they are no longer low.
    assert "low x" in first.to_dict()["clusters"][0]["name"]
    assert "low x" not in facts["clusters"][0]["name"]
    assert "Cluster 2 (Thirds) grew from 23% to 48% of the table" in str(later)
    assert "moved, in x." in str(later)
    assert later.model._model.encoder.donors is first.model._model.encoder.donors
    assert later.ari > 0.95


def test_a_longer_table_of_the_same_kind_shows_no_change(first, tmp_path):
    first.model.save(tmp_path / "model.formicary")
    rows = month([320, 280, 240, 200, 0], 2).with_columns(new=pl.col("x") * 2)
    later = formicary.cluster_table(rows.rename({"y": "Y"}), like=tmp_path)
    assert not any(each["changes"] for each in later.to_dict()["changes"])
    assert [each["used"] for each in later.to_dict()["columns"]] == [True, True, False, False]
    assert (later.model.predict(rows) == later.labels).all()


@pytest.mark.filterwarnings("ignore:.*unsteady")
@pytest.mark.parametrize("options", [{}, {"method": "kmeans", "n_clusters": 4}])
def test_merges_and_splits_carry_over_unless_another_number_is_asked_for(options):
    edited = formicary.cluster_table(month([160, 140, 120, 100, 0], 0), truth="group", **options)
    edited, rows = edited.merge(0, 3).split(1).split(2), month([100, 120, 140, 160, 0], 3)
    for _ in range(2):
        later = formicary.cluster_table(rows, like=edited.model)
        assert (later.labels == edited.predict(rows)).mean() > 0.98
        edited = later
    assert len(set(numbers(formicary.cluster_table(rows, like=edited, n_clusters=4)).values())) == 4


def test_a_released_model_can_be_followed():
    fixtures = Path(__file__).parent / "fixtures"
    rows = pl.read_csv(fixtures / "v1-kmeans-placed.csv")
    later = formicary.cluster_table(rows, like=fixtures / "v1-kmeans.formicary")
    assert (later.labels == rows["cluster"].to_numpy()).mean() > 0.8
    assert later.to_dict()["method"] == "KMeans"


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"weights": {"x": 2}}, "Leave out weights"), ({"ignore": "x"}, "uses the column 'x'")],
)
def test_the_preparation_cannot_be_changed(first, options, cause):
    with pytest.raises(InputError, match=cause):
        formicary.cluster_table(month([30] * 5, 0), like=first, **options)


@pytest.mark.filterwarnings("ignore:In the column .x.")
def test_a_cluster_that_moves_beyond_the_earlier_model_keeps_its_number(first):
    rows = month([160, 140, 120, 100, 0], 4, shift=8)
    assert (first.predict(rows.filter(group=1)) == -1).mean() > 0.9
    facts = formicary.cluster_table(rows, like=first).to_dict()
    assert [each["changes"] for each in facts["changes"]] == [[], ["moved"], [], []]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{"outliers": 0.02}, {"method": "kmeans", "n_clusters": 4}])
def test_a_larger_newcomer_does_not_take_its_neighbours_number(options):
    earlier = formicary.cluster_table(month([160, 140, 120, 100, 0], 0), truth="group", **options)
    rows = month([160, 140, 120, 100, 500], 1).with_columns(y=pl.col("y") + 10 * (pl.col("group") == 4))
    later = formicary.cluster_table(rows, like=earlier, n_clusters=5 if "method" in options else None)
    assert numbers(later) == numbers(earlier) | {4: 4}


def test_a_cluster_whose_share_rose_is_not_said_to_shrink(first):
    later = formicary.cluster_table(month([280, 140, 0, 0, 0], 5), like=first)
    assert [each["changes"] for each in later.to_dict()["changes"][:2]] == [["grew"], []]


@pytest.mark.filterwarnings("ignore:.*unsteady")
def test_another_method_is_asked_for_as_many_clusters(first):
    rows = month([160, 140, 120, 100, 0], 6)
    by_kmeans = formicary.cluster_table(rows, like=first, method="kmeans")
    assert numbers(by_kmeans) == numbers(first)
    assert formicary.cluster_table(rows, like=by_kmeans.recut(6), method="ants").n_clusters == 6


@pytest.mark.filterwarnings("ignore:.*unsteady")
def test_slices_of_a_cloud_keep_their_rows_and_follow_it_when_it_moves():
    X = np.random.default_rng(0).normal(size=(600, 6)) * [3, 1, 1, 1, 1, 1]
    earlier = formicary.cluster_table(X[:480], n_clusters=2, scale=False)
    assert (formicary.cluster_table(X, like=earlier).labels[:480] == earlier.labels).mean() > 0.98
    X[:, 0] += 1.2
    smaller = [
        np.bincount(labels + 1)[1:].min()
        for labels in (earlier.predict(X), formicary.cluster_table(X, like=earlier).labels)
    ]
    assert smaller[1] > smaller[0] + 20


def test_an_order_that_only_the_first_table_showed_is_kept():
    medals = ["tin", "bronze", "silver", "gold"]
    rows = month([60, 60, 60, 60, 0], 0).with_columns(medal=pl.lit(pl.Series(medals)).gather("group"))
    rows = rows.drop("group")
    earlier = formicary.cluster_table(rows.cast({"medal": pl.Enum(medals)}), weights={"medal": 1})
    later = formicary.cluster_table(rows, like=earlier)
    assert (later.labels == earlier.labels).all()
    assert "tin < bronze < silver < gold" in str(later)
