"""Sparse matrices in Matrix Market's and LIBSVM's formats, which SciPy and scikit-learn read."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from formicary._core.errors import InputError
from formicary._files import limits
from formicary._files.decoding import Text
from formicary._files.table import Table, distinct_names

_LIBSVM_LINE = re.compile(r"[-+\d.,eE]+(?:\s+qid:\d+)?((?:\s+\d+:[-+\w.]+)*)")
_TARGET = "label"


class SparseTable(Table):
    """A SciPy `matrix` of rows, whose zeros are written out only if its cells are asked for.

    Its columns are `names`, after the `targets` that a LIBSVM file has in front. What `dataclasses.replace`
    makes of one has cells like any table, and no matrix.
    """

    matrix: Any = None
    names: list[str]
    targets: np.ndarray | None

    @classmethod
    def of(cls, name: str, matrix: Any, names: list[str], targets: np.ndarray | None, first: int) -> Self:
        describing = {} if targets is None else {_TARGET: "it is the file's target"}
        table = cls(name, pl.DataFrame(), first + np.arange(matrix.shape[0]), describing=describing)
        del vars(table)["cells"]
        vars(table).update(matrix=matrix, names=names, targets=targets)
        return table

    def having(self, names: Sequence[str]) -> Table:
        """A LIBSVM file does not say how wide it is."""
        absent = [name for name in names if re.fullmatch(r"feature_\d+", name) and name not in self.schema]
        if not absent or self.matrix is None or self.targets is None:
            return self
        (wider := self.matrix.copy()).resize(len(self.rows), len(self.names) + len(absent))
        return self.of(self.name, wider, self.names + absent, self.targets, int(self.rows[0]))

    @cached_property
    def cells(self) -> pl.DataFrame:
        if len(self.rows) * len(self.names) > limits.MAX_CELLS:
            raise InputError(
                f"With its zeros, {self.name} has more than the limit of {limits.MAX_CELLS:,} cells. Give "
                "the matrix to AntClustering in Python, which keeps it sparse."
            )
        columns = dict(zip(self.names, self.matrix.toarray(order="F").T, strict=True))
        targets = {} if self.targets is None else {_TARGET: self.targets}
        return pl.DataFrame(targets | columns, schema=self.schema, nan_to_null=True)

    @cached_property
    def schema(self) -> pl.Schema:
        if self.matrix is None:
            return self.cells.schema
        targets = {} if self.targets is None else {_TARGET: pl.Series(self.targets[:0]).dtype}
        return pl.Schema(targets | dict.fromkeys(self.names, pl.Series(self.matrix.data[:0]).dtype))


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
    return rise and not all(re.fullmatch(r"[0-5]\d", value) for row in rows for _, value in row)


def sparse_batches(text: Text, start: str) -> Iterator[Table]:
    kind, read = ("Matrix Market", _matrix_market) if is_matrix_market(start) else ("LIBSVM", _libsvm)
    # SciPy may end the process if it is handed an open file.
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "matrix")).open("wb") as file:
            file.writelines(block.encode() for block in text.blocks())
        try:
            matrix, names, targets = read(str(path), text.name)
        except InputError:
            raise
        except (ValueError, OverflowError, RuntimeError) as error:
            raise InputError(f"{text.name} cannot be read as a {kind} file: {str(error)[:200]}") from error
    height = matrix.shape[0]
    step = max(1, height if text.whole else 4 * limits.BATCH_CELLS // max(1, len(names)))
    for at in range(0, max(height, 1), step):
        own = None if targets is None else targets[at : at + step]
        yield SparseTable.of(text.name, matrix[at : at + step], names, own, at + 1)


def _matrix_market(path: str, name: str) -> tuple[Any, list[str], None]:
    from scipy import io, sparse

    height, width, n_values, _, field, _ = io.mminfo(path)
    if field == "complex":
        raise ValueError("its numbers are complex.")
    limits.check_columns(width, name)
    limits.check_cells(max(height, n_values), name)
    return sparse.csr_array(io.mmread(path)), distinct_names([None] * width), None


def _libsvm(path: str, name: str) -> tuple[Any, list[str], np.ndarray]:
    """A column is named by its index as the file writes it, whether the first is 0 or 1."""
    from sklearn.datasets import load_svmlight_file

    matrix, targets = load_svmlight_file(path, zero_based=True)
    first = int(matrix.indices.min(initial=1) > 0)
    limits.check_columns(matrix.shape[1] - first, name)
    names = [f"feature_{index}" for index in range(first, matrix.shape[1])]
    are_classes = (targets == targets.round()).all() and (abs(targets) < 2**53).all()
    return matrix[:, first:], names, targets.astype(np.int64) if are_classes else targets
