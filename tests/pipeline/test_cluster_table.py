import json

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

import formicary


def test_the_groups_are_found_largest_first_and_the_wild_row_is_flagged(birds, result):
    expected = birds["kind"].map({"a": 0, "b": 1, "c": 2}).to_numpy(copy=True)
    expected[7] = -1
    assert np.mean(result.labels == expected) >= 0.98
    assert (result.n_clusters, result.labels[7]) == (3, -1)
    assert result.ari == adjusted_rand_score(birds["kind"], result.labels)


def test_the_table_keeps_every_row_and_column(birds, result):
    assert result.table.columns == [*birds.columns, "cluster", "confidence", "outlier_score"]
    assert result.table["ring id"].to_list() == birds["ring id"].tolist()
    assert result.table["cluster"].to_list() == result.labels.tolist()


def german(frame, path):
    text = frame.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    path.write_bytes(("Vögel 2024;;;;;\r\n;;;;;\r\n" + text).encode("cp1252"))


@pytest.mark.filterwarnings("ignore:The table starts")
@pytest.mark.parametrize(
    "save",
    [
        german,
        lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16", index=False),
        lambda frame, path: frame.to_excel(path, index=False),
        lambda frame, path: pl.DataFrame(frame.to_dict("list")).write_parquet(path),
    ],
)
def test_the_format_of_the_file_makes_no_difference(birds, result, tmp_path, save):
    save(birds, tmp_path / "birds.xlsx")
    other = formicary.cluster_table(tmp_path / "birds.xlsx", truth="kind")
    np.testing.assert_array_equal(other.labels, result.labels)


def test_the_order_of_rows_and_columns_makes_no_difference(birds, result):
    other = formicary.cluster_table(birds.iloc[::-1, ::-1], truth="kind")
    np.testing.assert_array_equal(other.labels[::-1], result.labels)


def test_scripts_get_the_descriptions_as_strict_json(result):
    facts = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert [each["size"] for each in facts["clusters"]] == np.bincount(result.labels + 1)[1:].tolist()
    assert all(result.labels[each["typical_rows"][0]] == each["cluster"] for each in facts["clusters"])
    assert (facts["outliers"][0]["row"], facts["outliers"][0]["reasons"][0]["column"]) == (7, "wing")
    assert [each["name"] for each in facts["columns"] if not each["used"]] == ["ring id", "kind"]


def test_people_get_a_summary_a_map_and_a_notebook_view(result):
    assert "Found 3 clusters" in str(result)
    assert "Row 8: wing high, 1800" in str(result)
    assert [text.get_text() for text in result.plot(Figure().add_subplot()).texts] == ["0", "1", "2"]
    assert result._repr_html_().startswith("<iframe")
    assert "high, 1800" in result._repr_html_()


def test_any_clusterer_may_be_the_method(birds):
    given = AgglomerativeClustering(linkage="single")
    result = formicary.cluster_table(birds.drop(7), method=given, n_clusters=3, truth="kind")
    assert np.bincount(result.labels).tolist() == [69, 50, 30]
    assert not hasattr(given, "labels_")
    assert json.dumps(result.to_dict(), allow_nan=False)


def test_what_the_reader_assumed_is_a_warning(birds):
    dirty = birds.astype({"mass": object})
    dirty.loc[2, "mass"] = "heavy"
    with pytest.warns(UserWarning, match="Row 3 of the column 'mass' is 'heavy'"):
        formicary.cluster_table(dirty)


def test_a_misspelt_argument_is_refused(birds):
    with pytest.raises(TypeError, match="'n_cluster'"):
        formicary.cluster_table(birds, n_cluster=3)


def test_a_column_of_no_weight_is_never_an_outliers_reason():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {name: np.r_[rng.normal(size=200), far] for name, far in (("a", 40), ("b", 0), ("idle", 90))}
    )
    reasons = formicary.cluster_table(frame, weights={"idle": 0}).to_dict()["outliers"][0]["text"]
    assert "a " in reasons
    assert "idle" not in reasons


def test_unsteady_clusters_are_warned_of(birds, monkeypatch):
    monkeypatch.setattr("formicary._colony.ants.Ants.stability_", np.array([0.9, 0.4, 0.3]))
    with pytest.warns(UserWarning, match="Clusters 1 and 2 are unsteady"):
        found = formicary.cluster_table(birds, truth="kind")
    assert "Clusters 1 and 2 are unsteady" in found.to_dict()["warnings"][0]
    assert "Clusters 1 and 2 are unsteady" in str(found)


def test_a_column_of_no_weight_is_not_counted_as_used(birds):
    found = formicary.cluster_table(birds, columns=["bill", "mass"], weights={"bill": 0, "mass": 1})
    assert str(found).startswith("Columns: 1 of 6 used")


def test_cells_reach_pandas_as_they_were():
    x, order = np.random.default_rng(0).normal(size=(40, 3)), pl.Enum(["z", "a", "m"])
    table = pl.DataFrame({"x": x[:, 0], "vector": x, "record": [{"a": 1}] * 40, "id": [None, 2**60 + 1] * 20})
    table = table.with_columns(at=pl.datetime(2020, 1, 1, time_zone="Asia/Tokyo"), size=pl.lit("a", order))
    frame = formicary.cluster_table(table, columns="x", n_clusters=1).to_pandas()
    assert (frame["vector"][1], frame["record"][1], frame["id"][1]) == (x[1].tolist(), {"a": 1}, 2**60 + 1)
    assert frame["at"][1].isoformat() == "2020-01-01T00:00:00+09:00"
    assert (frame["size"] > "z").all()


@pytest.mark.parametrize("k", [None, 2, (2, 4)])
def test_the_default_method_and_its_estimator_give_one_answer(birds, k):
    plain = formicary.cluster_table(birds, truth="kind", n_clusters=k)
    given = formicary.cluster_table(birds, truth="kind", method=formicary.AntClustering(k))
    assert type(plain.estimator) is formicary.AntClustering
    assert plain.estimator.get_params() == given.estimator.get_params()
    assert plain.to_dict() == given.to_dict()
    np.testing.assert_array_equal(plain.confidence, given.confidence)
