"""A row of a sparse matrix in each cell, written as in LIBSVM: `12:0.5 340:2`."""

import base64
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse

from formicary._columns.features import Column, Condition, Decision, Feature, Finding, set_aside, why_empty
from formicary._columns.kinds.category import share_phrase
from formicary._columns.kinds.points import Cloud, measured
from formicary._columns.tallies import Sample
from formicary._columns.values import LARGEST, ValueReader, spread_over
from formicary._core.errors import InputError
from formicary._core.threads import blocks, one_blas_thread
from formicary._files.cells import MISSING_WORDS, as_text, tidied
from formicary._files.sparse import PACKED_NAME
from formicary._files.table import counted, quoted
from formicary._geometry.projection import learn_projection
from formicary._geometry.rows import directions

_PAIR = np.dtype([("index", "<i4"), ("value", "<f8")])
_COMPONENTS, _LEARNT_ROWS, _PARSED_ROWS = 50, 50_000, 5_000
# The basis of so many columns takes 13 MB in the model file.
_MOST_COLUMNS = 50_000
# Where each column is rare, it takes many to tell a cluster. Only the first few are named.
_TELLING, _NAMED = 100, 4


@dataclass(frozen=True, eq=False)
class Sparse(Feature):
    """Values are bytes, each a row's pairs of an index and a number. An empty cell is a row of zeros."""

    kind, turn = "sparse", -1

    @classmethod
    def recognise(cls, reader: ValueReader, name: str, wanted: bool) -> Feature | Decision | None:
        """Under another name than the reader gives, 10:30 is a time."""
        if not (PACKED_NAME.fullmatch(name) and (column := reader.table.column(name)).dtype == pl.String):
            return None
        are_pairs = spread_over(column, 100).str.contains(r"^(\d+:\S+( |$))*$").all()
        return cls.declared(reader, name) if are_pairs else None

    @classmethod
    def declared(cls, reader: ValueReader, name: str) -> Feature | Decision:
        values = _rows(reader, name)
        if reason := why_empty(len(set(values)), len(values), len(values), wanted=True):
            return set_aside(name, *reason)
        n_values = sum(map(len, values)) // _PAIR.itemsize
        return cls(name, values, remarks=(f"{counted(n_values, 'value')} other than 0",))

    def learn(self, standardise: bool) -> Column:
        """Latent semantic analysis (Deerwester et al., 1990), on roots of the values, weighed by rarity."""
        sample = np.array(sorted(set(self.values), key=lambda row: (zlib.crc32(row), row)), object)
        sample = sample[:_LEARNT_ROWS]
        indices, counts = np.unique(_pairs(sample)["index"], return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_COLUMNS])
        rows, weights = _matrix(sample, indices[kept], standardise), np.ones(len(kept))
        if standardise:
            weights = np.log1p(len(sample) / counts[kept]) * counts[kept] / abs(rows).sum(axis=0)
            rows = directions(rows @ scipy.sparse.diags_array(weights))
        with one_blas_thread():
            found = learn_projection(rows, _COMPONENTS)
        basis = found.basis * (weights / weights.max())[:, None]
        column = Reduced(
            self.name, Sparse, indices=indices[kept], basis=basis.astype("<f4"), is_scaled=standardise
        )
        return replace(column, **measured(column.points(sample)))

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Column:
        indices = np.frombuffer(base64.b64decode(saved["indices"]), "<i4")
        basis = np.frombuffer(base64.b64decode(saved["basis"]), "<f4").reshape(len(indices), -1)
        is_sound = basis.shape[1] == len(saved["center"]) and np.isfinite(basis).all()
        return Reduced.from_json(
            saved, cls, is_sound, indices=indices, basis=basis, is_scaled=saved["scaled"]
        )

    @staticmethod
    def is_missing(values: np.ndarray) -> np.ndarray:
        return np.zeros(np.shape(values), bool)

    def is_discrete(self, values: np.ndarray, standardise: bool) -> bool:
        return False

    @cached_property
    def _totals(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(_pairs(self.values)["index"], return_counts=True)

    def _telling(self, own: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The indices that tell these rows, best first, with their shares here and overall.

        One scores p log(p / q) by those shares: it must be both common here and rare elsewhere.
        """
        indices, counts = np.unique(_pairs(own)["index"], return_counts=True)
        here = counts / max(len(own), 1)
        overall = self._totals[1][np.searchsorted(self._totals[0], indices)] / len(self.values)
        scores = (here * np.log(here / overall)).round(9)
        best = np.argsort(-scores, kind="stable")[: min(_TELLING, np.count_nonzero(scores > 0))]
        return indices[best], here[best], overall[best]

    def _likeness(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The share of each row's values that lie in the columns which tell `own`."""
        telling = _matrix(values, np.sort(self._telling(own)[0]))
        return np.diff(telling.indptr) / np.maximum(_sizes(values), 1)

    def _names(self, indices: np.ndarray) -> list[str]:
        stem = re.split(r"s$|_1 to ", self.name)[0]
        return [f"{stem}_{index}" for index in indices.tolist()]

    def keywords(self, clusters: Sequence[np.ndarray]) -> list[list[str]]:
        return [self._names(self._telling(self.values[rows])[0][: 2 * _NAMED]) for rows in clusters]

    def contrast(self, sample: Sample) -> np.ndarray:
        """The best set is sought among the rows that have ever more of the telling columns."""
        found = np.zeros(sample.n_clusters)
        for place, rows in enumerate(sample.split()):
            bins = np.ceil(20 * self._likeness(self.values[sample.rows], self.values[rows])).astype(int)
            found[place] = np.abs(sample.excess(1 + bins, 22)[place].cumsum()).max()
        return found

    def resembles(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        return self._likeness(values, own) >= np.quantile(self._likeness(own, own), 0.2)

    def atypicality(self, sample: Sample) -> np.ndarray:
        likeness = np.concatenate([self._likeness(*[self.values[rows]] * 2) for rows in sample.split()])
        below, _, present = sample.ranks(-likeness, np.zeros(len(likeness), bool))
        return below / present

    def traits(self, clusters: Sequence[np.ndarray]) -> Iterator[Finding]:
        for rows in clusters:
            indices, here, overall = (each[:_NAMED] for each in self._telling(self.values[rows]))
            phrase, named = share_phrase(self._names(indices), here, overall, True)
            yield "tags", f"has {phrase}" if named else "has mostly zeros", {"tags": named}

    def conditions(self, rows: np.ndarray) -> Iterator[Condition]:
        """That any of the first telling columns is not 0."""
        best = self._telling(self.values[rows])[0][: 2 * _NAMED]
        for count in range(1, len(best) + 1):
            names = ", ".join(self._names(best[:count]))
            rule = f"{'any of ' * (count > 1)}{names} is not 0"
            holds = partial(self._have_any, np.sort(best[:count]))
            yield Condition(self.name, rule, names * (count < _NAMED), holds, 1 + count / _NAMED)

    def _have_any(self, indices: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        return np.diff(_matrix(self.values[rows], indices).indptr) > 0

    def reasons(self, rows: np.ndarray, typical: Any, cluster: np.ndarray) -> Iterator[Finding]:
        usual = ", ".join(self.keywords([cluster])[0][:_NAMED]) or "none"
        for value in self.values[rows]:
            yield "tags", f"has {self.plain(value)} against {usual}", {}

    def plain(self, value: Any) -> str:
        """The columns of its largest values."""
        pairs = np.frombuffer(value, _PAIR)
        largest = pairs["index"][np.argsort(-np.abs(pairs["value"]), kind="stable")[:_NAMED]]
        return (", ".join(self._names(largest)) or "none") + ", ..." * (len(pairs) > _NAMED)


@dataclass(frozen=True, eq=False)
class Reduced(Cloud):
    """Each row among the leading components, whose `basis` has a row for each of the `indices`.

    If it `is_scaled`, only a row's direction counts, since long documents are about the same as short ones.
    """

    indices: np.ndarray = field(kw_only=True)
    basis: np.ndarray = field(kw_only=True)
    is_scaled: bool = field(kw_only=True)

    def read(self, reader: ValueReader, names: Mapping[str, str], styles: dict[str, str]) -> np.ndarray:
        values = _rows(reader, name := names[self.name])
        if 2 * _matrix(values, self.indices).nnz < _sizes(values).sum():
            reader.notes[name, "unseen"] = (
                f"Most values of {quoted(name)} have an index that the model does not know, and are left out."
            )
        return values

    def points(self, values: np.ndarray) -> np.ndarray:
        components = _matrix(values, self.indices, self.is_scaled) @ self.basis
        return directions(components) if self.is_scaled else components

    def gauge(self, values: np.ndarray) -> np.ndarray:
        """The components fit their own rows better than any others, so all new rows would seem to shift."""
        return np.empty(0)

    def fingerprints(self, values: np.ndarray) -> np.ndarray:
        return np.fromiter(map(zlib.crc32, values), np.float64, len(values))

    def remarks(self, shares_scale: bool) -> list[str]:
        return [f"reduced to {counted(self.width, 'component')}", *super().remarks(shares_scale)]

    def as_json(self) -> dict[str, Any]:
        arrays = {
            name: base64.b64encode(vars(self)[name].tobytes()).decode() for name in ("indices", "basis")
        }
        return super().as_json() | arrays | {"scaled": self.is_scaled}


def _rows(reader: ValueReader, name: str) -> np.ndarray:
    cells = tidied(as_text(reader.table.column(name)), MISSING_WORDS)
    rows: list[bytes] = []
    for part in blocks(len(cells), _PARSED_ROWS):
        items = pl.DataFrame({"item": cells[part].str.split(" ")}).with_row_index("row")
        owners, texts = items.explode("item").drop_nulls()
        indices, numbers = texts.str.splitn(":", 2).struct.unnest()
        indices, numbers = indices.cast(pl.Int32, strict=False), numbers.cast(pl.Float64, strict=False)
        if len(faults := (indices.is_null() | ~(numbers.abs() <= LARGEST).fill_null(False)).arg_true()):
            raise InputError(
                f"{reader.place(name, part.start + owners[faults[0]])} has {quoted(texts[faults[0]])}, "
                "which is not an index and a finite number, as in 12:0.5."
            )
        is_value = (numbers != 0).to_numpy()
        pairs = np.rec.fromarrays([indices.to_numpy(), numbers.to_numpy()], _PAIR)[is_value].tobytes()
        ends = _PAIR.itemsize * np.bincount(owners.to_numpy()[is_value], minlength=len(items)).cumsum()
        rows += [pairs[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    return np.array(rows, object)


def _pairs(values: np.ndarray) -> np.ndarray:
    return np.frombuffer(b"".join(values), _PAIR)


def _sizes(values: np.ndarray) -> np.ndarray:
    return np.fromiter(map(len, values), np.int64, len(values)) // _PAIR.itemsize


def _matrix(values: np.ndarray, indices: np.ndarray, as_roots: bool = False) -> Any:
    """The rows, with a column for each of these sorted indices."""
    pairs = _pairs(values)
    is_known = np.isin(pairs["index"], indices)
    starts = np.r_[0, is_known.cumsum()][np.r_[0, _sizes(values).cumsum()]]
    numbers, places = pairs["value"][is_known], np.searchsorted(indices, pairs["index"][is_known])
    numbers = np.sign(numbers) * np.sqrt(np.abs(numbers)) if as_roots else numbers
    return scipy.sparse.csr_array((numbers, places, starts), (len(values), len(indices)))
