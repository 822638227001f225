import json
import warnings

import numpy as np
import polars as pl
import pytest

import formicary
from formicary._core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*(unsteady|suspicious)")


@pytest.fixture(scope="module")
def kmeans(birds):
    return formicary.cluster_table(birds.drop(index=7), truth="kind", method="kmeans", n_clusters=3)


def names_of(result):
    return {each["cluster"]: each["name"] for each in result.to_dict()["clusters"]}


def test_a_merge_leaves_the_other_numbers_alone(result):
    merged = result.merge(1, 0)
    assert merged.labels.tolist() == [0 if label == 1 else label for label in result.labels]
    assert (merged.n_clusters, result.n_clusters) == (2, 3)
    assert names_of(merged)[2] == names_of(result)[2]
    assert [each["stability"] is None for each in merged.to_dict()["clusters"]] == [True, False]
    assert (merged.confidence >= result.confidence - 1e-12).all()
    assert merged.ari < result.ari


def test_a_split_finds_the_groups_that_were_merged(result):
    again = result.merge(0, 1).split(0)
    assert again.labels.tolist() == [3 if label == 1 else label for label in result.labels]


def test_a_recut_keeps_the_numbers_and_names_of_the_clusters_that_persist(result, kmeans):
    for first in (result, kmeans):
        named = first.rename({0: "A", 1: "B", 2: "C"})
        finer = named.recut(4)
        (parent,) = set(first.labels[finer.labels == 3])
        assert ((finer.labels == first.labels) | (finer.labels == 3)).mean() > 0.99
        assert all(names_of(finer)[each] == "ABC"[each] for each in {0, 1, 2} - {parent})
        assert (named.merge(0, 1).recut(3).labels == np.where(first.labels == 1, 3, first.labels)).all()


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_the_saved_model_gives_the_labels(birds, result, kmeans, tmp_path, seed):
    rng, (edited, rows) = (
        np.random.default_rng(seed),
        [(result, birds), (kmeans, birds.drop(index=7))][seed % 2],
    )
    for turn in range(5):
        before, (a, b, *_) = edited, rng.permutation(list(names_of(edited))).tolist()
        merging = edited.n_clusters > 2 and rng.random() < 0.5
        edited = (edited.merge(a, b) if merging else edited.split(a)).rename({min(a, b): f"turn {turn}"})
        others = ~np.isin(before.labels, [a, b] if merging else [a])
        assert (edited.labels[others] == before.labels[others]).all()
        assert not set(edited.labels[others]) & set(edited.labels[~others])
    edited.model.save(tmp_path / "model")
    assert formicary.load(tmp_path / "model").label(rows).equals(edited.table)
    assert len(set(names_of(edited).values())) == edited.n_clusters


def test_a_method_that_places_no_rows_can_still_be_edited(birds):
    from sklearn.cluster import AgglomerativeClustering

    first = formicary.cluster_table(birds.drop(index=7), truth="kind", method=AgglomerativeClustering(3))
    assert first.verdict is None
    assert first.merge(0, 2).labels.tolist() == [label % 2 for label in first.labels]
    assert (first.split(1).n_clusters, first.recut(2).n_clusters) == (4, 2)


def test_names_are_written_beside_the_numbers_once_one_is_chosen(birds, result):
    named = result.rename({1: "007"})
    assert "cluster_name" not in result.table.columns
    assert named.table["cluster_name"].to_list() == [names_of(named).get(each) for each in result.labels]
    assert names_of(named) == names_of(result) | {1: "007"}
    assert "1: 007" in named.profile.columns
    assert "007" in str(named)
    assert (named.predict(birds) == result.labels).all()
    assert names_of(named.merge("007", 0))[0] == "007"
    again = formicary.cluster_table(named.table, truth="kind")
    assert again.model.columns == result.model.columns


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda result: result.split(-1), "no cluster '-1'. The clusters are 0, 1, 2"),
        (lambda result: result.merge(1, 1), "two or more different"),
        (lambda result: result.merge(0, 1).split(1), "The clusters are 0, 2"),
        (lambda result: result.rename({0: " "}), "1 to 200 characters"),
        (lambda result: result.rename({0: "a", 1: "A"}), "Two clusters would be named"),
        (lambda result: result.rename(["a"]), "is a dict"),
        (lambda result: result.recut(0), "a number from 1"),
        (lambda result: result.recut(500), "500"),
    ],
)
def test_an_edit_that_cannot_be_made_is_refused(result, edit, cause):
    with pytest.raises(InputError, match=cause):
        edit(result)


@pytest.mark.parametrize(("budget", "count"), [(0.1, 15), ("4%", 6), (3, 3), (0, 0)])
def test_a_budget_flags_the_rows_that_score_highest_and_the_model_keeps_it(birds, tmp_path, budget, count):
    found = formicary.cluster_table(birds, truth="kind", outliers=budget)
    flagged = np.argsort(-found.outlier_scores)[:count]
    for each in (found, found.recut(2)):
        assert sorted(flagged) == np.flatnonzero(each.labels < 0).tolist()
    found.model.save(tmp_path / "model")
    assert (formicary.load(tmp_path / "model").predict(birds[5:30]) == found.labels[5:30]).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"outliers": 0.9}, "share up to 50%"),
        ({"outliers": 100}, "at most half of the 150 rows"),
        ({"outliers": 5, "method": "kmeans", "n_clusters": 3}, "no outlier scores"),
        ({"n_clusters": (8, 3)}, "range such as 3-8"),
        ({"n_clusters": (3, 8), "method": "kmeans"}, "not a range"),
        ({"n_clusters": 3, "min_size": 5, "method": "kmeans"}, "does not take min_size"),
        ({"min_size": 0}, "number of rows, from 1"),
        ({"like": 3}, "like is a model"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(birds, options, cause):
    with pytest.raises(InputError, match=cause):
        formicary.cluster_table(birds, **options)


def test_the_profile_agrees_with_pandas_and_has_the_ignored_columns(birds):
    found = formicary.cluster_table(birds, ignore=["kind", "mass"])
    lines = {row[:3]: row[3:] for row in found.profile.iter_rows()}
    groups = [birds, *(birds[found.labels == label] for label in (0, 1, 2, -1))]
    expected = {
        (None, "rows", None): len,
        ("bill", "mean", None): lambda rows: rows["bill"].mean(),
        ("bill", "missing", None): lambda rows: rows["bill"].isna().mean(),
        ("mass", "median", None): lambda rows: rows["mass"].median(),
        ("kind", "share", "b"): lambda rows: (rows["kind"] == "b").mean(),
    }
    for key, measure in expected.items():
        assert lines[key] == pytest.approx(list(map(measure, groups)), rel=1e-5)
    assert "ring id" not in found.profile["column"]


def test_to_pandas_keeps_the_index(birds):
    shuffled = birds.set_index(["isle", "ring id"])[::-1]
    found = formicary.cluster_table(shuffled, truth="kind").rename({0: "A"})
    frame = found.to_pandas()
    assert frame.index.equals(shuffled.index)
    assert frame["cluster"].tolist() == found.labels.tolist()
    assert frame["bill"].equals(shuffled["bill"])


def test_a_small_remote_cluster_is_suspicious_and_a_small_near_one_is_not():
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2, 3], [400, 400, 20, 20])
    X = np.array([[0, 0], [12, 0], [6, 10], [90, 90]])[group] + rng.normal(size=(840, 2))
    with warnings.catch_warnings(record=True, action="always") as told:
        found = formicary.cluster_table(pl.DataFrame(X), method="kmeans", n_clusters=4)
    facts = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert [each["cluster"] for each in facts["clusters"] if each["suspicious"]] == [found.labels[-1]]
    assert [str(each.message) for each in told] == facts["warnings"]
    assert facts["warnings"][0].startswith(f"Cluster {found.labels[-1]} is suspicious")
    assert told[0].filename == __file__


def test_a_range_is_compared_and_a_least_size_is_held_to(birds):
    found = formicary.cluster_table(birds, truth="kind", n_clusters=(2, 4), min_size=20)
    facts = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert (found.n_clusters, found.verdict) == (3, "separate")
    assert [each["n_clusters"] for each in facts["alternatives"]] == [2, 3, 4]
    assert facts["alternatives"][1]["smallest"] == pytest.approx(0.2, abs=0.01)
    assert "Silhouette" in str(found)
    assert facts["level_text"] in str(found)
    assert [each["chosen"] for each in facts["alternatives"]] == [False, True, False]
    assert facts["verdict_text"] in str(found)
    with pytest.raises(InputError, match="Cluster 2 cannot be split: it has no two parts of at least 20"):
        found.split(2)


def test_the_verdict_claims_no_gap_where_a_split_found_none(result):
    sliced = result.split(0)
    assert (result.verdict, sliced.verdict) == ("separate", "overlapping")
    assert sliced.merge(0, 3).verdict == result.merge(0, 1).split(0).verdict == "separate"


def test_a_cluster_that_the_budget_takes_whole_is_told_of():
    group = np.repeat([0, 1, 2], [300, 300, 12])
    rows = np.random.default_rng(0).normal(size=(612, 2)) * np.array([1, 1, 9])[group, None]
    rows += np.array([[0, 0], [12, 0], [150, 150]])[group]
    with pytest.warns(UserWarning, match="takes every row of 1 cluster, leaving 2"):
        found = formicary.cluster_table(rows, n_clusters=3, outliers=0.05)
    assert [len(view.descriptions) for view in found._findings.levels.views].count(2) == 1


def test_a_split_follows_the_tree_and_a_merge_of_its_parts_undoes_it(result):
    finer = result.recut(4)
    (parent,) = set(result.labels[finer.labels == 3])
    assert (result.split(parent).labels == finer.labels).all()
    thirds = result.split(0, into=3)
    assert set(thirds.labels[result.labels == 0]) == {0, 3, 4}
    whole = thirds.merge(0, 3, 4)
    np.testing.assert_array_equal([whole.labels, whole.confidence], [result.labels, result.confidence])
    assert set(whole.split(1).labels[result.labels == 1]) == {1, 5}, "3 and 4 are retired"
