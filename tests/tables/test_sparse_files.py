"""Matrix Market and LIBSVM files."""

import gzip
import io

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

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


def test_times_of_day_are_no_pairs(table_of):
    assert table_of("1 10:30 17:45\n2 11:05 18:00\n").cells.row(0) == ("1", "10:30", "17:45")


def test_zeros_are_written_out_only_when_asked_for(tmp_path, table_of, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    monkeypatch.setattr(limits, "BATCH_CELLS", 100)
    table = table_of(MARKET + "200 10 2\n1 1 5\n200 10 7\n")
    assert (table.matrix.nnz, len(table.schema)) == (2, 10)
    with pytest.raises(InputError, match="keeps it sparse"):
        _ = table.cells
    batches = list(read_batches(tmp_path / "table", ReadOptions()))
    assert (len(batches), batches[-1].rows[-1], batches[-1].cells[-1, -1]) == (5, 200, 7)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (MARKET + "2 2 3\n1 1 5\n", "Matrix Market"),
        (MARKET + "2 2 1\n3 1 5\n", "Matrix Market"),
        (MARKET + "9000000000 2 1\n1 1 5\n", "limit"),
        ("1 1:2.5 3:x\n", "LIBSVM"),
        ("1 1:2.5 900000:1\n", "900,000 columns"),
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
