"""Matrix Market and LIBSVM files."""

import gzip
import io
import re

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

import formicary
from formicary._core.errors import InputError
from formicary._files import limits
from formicary._files.reading import read_batches
from formicary._files.table import ReadOptions

X = np.array([[0, 23.98, 0], [1.5, 0, 0], [0, 0, 0], [4, 2, 7]])
MARKET = "%%MatrixMarket matrix coordinate integer general\n"


@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_array])
def test_matrix_market(table_of, form):
    scipy.io.mmwrite(file := io.BytesIO(), form(X))
    for data in (file.getvalue(), gzip.compress(file.getvalue())):
        assert table_of(data).cells.to_numpy().tolist() == X.tolist()


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_has_a_target_that_does_not_count(read, first):
    dump_svmlight_file(X, [1, -1, 1, -1], file := io.BytesIO(), zero_based=not first, comment="Made up")
    prepared = read(file.getvalue())
    assert prepared.table.cells.columns == ["label", *(f"feature_{first + n}" for n in range(3))]
    assert prepared.table.cells.to_numpy().tolist() == np.c_[[1, -1, 1, -1], X].tolist()
    assert "label" not in prepared.encoder.sources


def test_a_row_may_have_several_labels(table_of):
    assert table_of("1,3 1:2.5\n2 2:1\n").cells["label"].to_list() == ["1;3", "2"]


def test_times_of_day_are_no_pairs(table_of):
    assert table_of("1 10:30 17:45\n2 11:05 18:00\n").cells.row(0) == ("1", "10:30", "17:45")


def topics(n_rows, seed, width=20_000):
    """Rows of three topics, each of which has ten columns of its own, over a noise of rare ones."""
    rng = np.random.default_rng(seed)
    topic = np.arange(n_rows) % 3
    own = 1000 * topic[:, None] + rng.integers(0, 10, (n_rows, 8))
    columns = np.c_[own, rng.integers(0, width, (n_rows, 4))].astype(np.int32)
    cells = rng.integers(1, 4, columns.size), (np.arange(n_rows, dtype=np.int32).repeat(12), columns.ravel())
    return scipy.sparse.csr_array(cells, (n_rows, width)), topic


def test_a_wide_matrix_is_one_column_in_any_batch(tmp_path, table_of, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_CELLS", 4_900)
    table = table_of(MARKET + "200 900000 3\n1 9 -2\n1 1 5\n200 900000 7\n")
    assert table.cells["column_1 to column_900000"].to_list() == ["1:5 9:-2", *[""] * 198, "900000:7"]
    batches = list(read_batches(tmp_path / "table", ReadOptions()))
    assert (len(batches), batches[-1].rows[-1], batches[-1].cells[-1, -1]) == (4, 200, "900000:7")


def test_a_wide_matrix_is_clustered_described_saved_and_placed(tmp_path):
    (rows, topic), (new, new_topic) = topics(300, 0, 10**8), topics(60, 1, 10**8)
    result = formicary.cluster_table(rows)
    numbers = result.labels[:3]
    assert sorted(numbers) == [0, 1, 2]
    assert (result.labels == numbers[topic]).mean() > 0.97
    named = re.findall(r"column_(\d+) \(", result.profile[-1, 4 + int(numbers[2])])
    assert named
    assert all(2000 < int(index) <= 2010 for index in named)
    result.save(tmp_path / "out")
    model = formicary.load(tmp_path / "out")
    scipy.io.mmwrite(tmp_path / "new.mtx", new)
    assert (model.predict(tmp_path / "new.mtx") == numbers[new_topic]).mean() > 0.95
    assert model.predict(tmp_path / "out" / "labels.csv").tolist() == result.labels.tolist()
    with pytest.raises(InputError, match="column_1 to column_20000'"):
        model.predict(topics(5, 2)[0])
    with pytest.raises(InputError, match="sparse rows"):
        model.to_sql("t")


def test_new_rows_take_the_form_of_the_fit(table_of):
    assert table_of("1 1:2.5 3:1\n0\n").having(["features"]).cells["features"].to_list() == ["1:2.5 3:1", ""]
    wide = table_of("1 2:2.5 5000:1\n0 1:4\n").having(["feature_1", "feature_2"])
    assert wide.cells.rows() == [(1, 0, 2.5), (0, 4, 0)]
    assert table_of(MARKET + "2 300 1\n1 1 5\n").having(["column_1"]).cells.shape == (2, 300)


def test_a_value_that_is_no_number_is_named(read):
    with pytest.raises(InputError, match=r"Row 2 .* '7:NaN'"):
        read("1 1:2.5 5000:1\n0 7:nan\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (MARKET + "2 2 3\n1 1 5\n", "Matrix Market"),
        (MARKET + "2 2 1\n3 1 5\n", "Matrix Market"),
        (MARKET + "9000000000 2 1\n1 1 5\n", "limit"),
        ("1 1:2.5 3:x\n", "LIBSVM"),
        ("1 2:76.21 1:20.5\n", "LIBSVM.*sorted"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(table_of, content, cause):
    with pytest.raises(InputError, match=cause):
        table_of(content)


def test_features_past_the_last_of_a_libsvm_file_are_zeros(table_of):
    table = table_of("1 1:2.5\n0 1:4\n").having(["feature_1", "feature_3", "age"])
    assert table.cells.to_dict(as_series=False) == {
        "label": [1, 0],
        "feature_1": [2.5, 4],
        "feature_3": [0, 0],
    }
