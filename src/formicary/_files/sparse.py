"""Sparse matrices: SciPy's, and files in Matrix Market's and LIBSVM's formats."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from formicary._core.errors import InputError
from formicary._core.threads import blocks
from formicary._files import limits
from formicary._files.decoding import Text
from formicary._files.table import Table

# That of the one column which holds a wide matrix.
PACKED_NAME = re.compile(r"features|column_1 to column_\d+")

_LIBSVM_LINE = re.compile(r"[-+\d.,eE]+(?:\s+qid:\d+)?((?:\s+\d+:[-+\w.]+)*)")
_TARGET = "label"
# Written out, a matrix that is this narrow or this full takes only a few times the room of its values.
_NARROW, _FULL = 100, 0.1
_PACKED_ROWS = 5_000


class _Matrix(NamedTuple):
    """SciPy's `rows`, whose columns the file numbers from `first`. Only a LIBSVM file has `targets`."""

    rows: Any
    first: int = 1
    targets: np.ndarray | None = None

    @property
    def stem(self) -> str:
        return "column" if self.targets is None else "feature"

    @property
    def packed_name(self) -> str:
        return f"column_1 to column_{self.rows.shape[1]}" if self.targets is None else "features"

    def own_form(self) -> Sequence[int] | None:
        """The indices to write out as columns, or None if it is to stay sparse."""
        height, width = self.rows.shape
        is_full = self.rows.nnz >= _FULL * height * width and width <= limits.MAX_COLUMNS
        first = self.first if self.targets is None else int(self.rows.indices.min(initial=1) > 0)
        return range(first, width + self.first) if is_full or width <= _NARROW else None

    def table(self, name: str, first_row: int, indices: Sequence[int] | None) -> "SparseTable":
        height, width = self.rows.shape
        columns: dict[str, Any] = {} if self.targets is None else {_TARGET: self.targets}
        describing = dict.fromkeys(columns, "it is the file's target")
        if indices is None:
            parts = (self._packed(self.rows[part]) for part in blocks(max(height, 1), _PACKED_ROWS))
            columns[self.packed_name] = pl.concat(parts)
        else:
            limits.check_cells(height * len(indices), name)
            inside = [index for index in indices if index - self.first < width]
            cells = self.rows[:, np.array(inside, int) - self.first].toarray(order="F").T
            found, zeros = dict(zip(inside, cells, strict=True)), np.zeros(height)
            columns |= {f"{self.stem}_{index}": found.get(index, zeros) for index in indices}
        frame = pl.DataFrame(columns, nan_to_null=True)
        table = SparseTable(name, frame, first_row + np.arange(height), describing=describing)
        vars(table)["matrix"] = self
        return table

    def _packed(self, rows: Any) -> pl.Series:
        pairs = pl.DataFrame({"index": rows.indices + self.first, "value": rows.data})
        texts = (
            pairs.select(pl.format("{}:{}", "index", "value").str.strip_suffix(".0")).to_series().to_list()
        )
        return pl.Series(
            [" ".join(texts[start:end]) for start, end in pairwise(rows.indptr)], dtype=pl.String
        )


class SparseTable(Table):
    """A narrow or full `matrix` is written out. Any other is one column, of cells like `12:0.5 340:2`.

    What `dataclasses.replace` makes of one has no matrix.
    """

    matrix: _Matrix | None = None

    def having(self, names: Sequence[str]) -> Table:
        """New rows may be fuller or emptier than the fit's, and a LIBSVM file does not say how wide it is."""
        if (matrix := self.matrix) is None or set(names) <= set(self.schema):
            return self
        indices = [int(found[1]) for name in names if (found := re.fullmatch(rf"{matrix.stem}_(\d+)", name))]
        known = range(1, matrix.rows.shape[1] + 1) if matrix.targets is None else sorted(set(indices))
        limits.check_columns(len(known) * bool(indices), self.name)
        form = known if indices else None
        return matrix.table(self.name, int(self.rows[:1].sum()), form)


def sparse_table(data: Any, name: str, first_row: int = 1) -> Table:
    """Wrap any of SciPy's sparse matrices."""
    matrix = _Matrix(_canonical(data, name))
    return matrix.table(name, first_row, matrix.own_form())


def is_matrix_market(start: str) -> bool:
    return start.startswith("%%MatrixMarket")


def is_libsvm(start: str) -> bool:
    """Whether the first lines have a target and then index:value pairs, and those are no times of day."""
    lines = (line.partition("#")[0].strip() for line in start.split("\n", 100)[:100])
    rows = []
    for line in filter(None, lines):
        if not (found := _LIBSVM_LINE.fullmatch(line)):
            return False
        rows.append([pair.split(":") for pair in found[1].split()])
    rise = all(int(a[0]) < int(b[0]) for row in rows for a, b in pairwise(row))
    clock = r"[0-5]\d" if rise else r"[0-5]\d(\.\d+)?"
    return not all(re.fullmatch(clock, value) for row in rows for _, value in row)


def sparse_batches(text: Text, start: str) -> Iterator[Table]:
    kind, read = ("Matrix Market", _matrix_market) if is_matrix_market(start) else ("LIBSVM", _libsvm)
    # SciPy may end the process if it is handed an open file.
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "matrix")).open("wb") as file:
            file.writelines(block.encode() for block in text.blocks())
        try:
            rows, first, targets = matrix = read(str(path), text.name)
        except InputError:
            raise
        except (ValueError, OverflowError, RuntimeError) as error:
            raise InputError(f"{text.name} cannot be read as a {kind} file: {str(error)[:200]}") from error
    height, form = max(rows.shape[0], 1), matrix.own_form()
    step = height if text.whole else limits.BATCH_CELLS // len(form or range(_NARROW)) + 1
    for part in blocks(height, step):
        own = _Matrix(rows[part], first, None if targets is None else targets[part])
        yield own.table(text.name, part.start + 1, form)


def _canonical(data: Any, name: str) -> Any:
    """Return a copy in rows, with sorted indices and no zeros."""
    from scipy.sparse import csr_array

    if data.dtype.kind == "c" or data.ndim != 2:
        raise InputError(f"Expected rows and columns of real numbers, but {name} is {data!r}.")
    rows = csr_array(data, dtype=np.float64 if data.dtype.kind == "f" else np.int64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def _matrix_market(path: str, name: str) -> _Matrix:
    from scipy import io

    height, _, n_values, _, field, _ = io.mminfo(path)
    if field == "complex":
        raise ValueError("its numbers are complex.")
    limits.check_cells(max(height, n_values), name)
    return _Matrix(_canonical(io.mmread(path), name))


def _libsvm(path: str, name: str) -> _Matrix:
    """A column is named by its index as the file writes it, whether the first is 0 or 1."""
    from sklearn.datasets import load_svmlight_file

    rows, labels = load_svmlight_file(path, zero_based=True, multilabel=True)
    if any(len(each) != 1 for each in labels):
        return _Matrix(rows, 0, np.array([";".join(f"{label:g}" for label in each) for each in labels]))
    targets = np.ravel(labels)
    are_classes = (targets == targets.round()).all() and (abs(targets) < 2**53).all()
    return _Matrix(rows, 0, targets.astype(np.int64) if are_classes else targets)
