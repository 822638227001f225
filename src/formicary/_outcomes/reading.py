"""The outcome's column as numbers, and which of its rows may choose the segments."""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from formicary._columns.features import Decision, Feature
from formicary._columns.kinds import read_feature
from formicary._columns.kinds.category import Boolean, Category
from formicary._columns.prepared import ColumnOptions
from formicary._columns.roles import row_keys, row_weights
from formicary._columns.values import ValueReader
from formicary._core.errors import InputError
from formicary._core.hashing import splitmix64
from formicary._core.options import option
from formicary._files.table import counted, find_column, listed, matching_names, quoted

# The share of the rows whose outcome no fit sees. More would narrow the intervals, and blunt the segments.
HELD_OUT = 0.2
# With fewer, about ten rows would be left to measure all the segments on.
FEWEST_ROWS = 50
MOST_CLASSES = 20
# So many equal rows may be one record, entered again. More are different people who look alike.
_COPIES = 5


class Outcome(NamedTuple):
    """`values` has a row for each of the table's, NaN if it has no outcome.

    Its one column is a number, or it has a column of 0 and 1 for each of the `classes`. A yes or no has only
    the yes. `draws` lie evenly from 0 to 1, and stay with their rows. `weights` are what the rows count for.
    """

    name: str
    classes: tuple[str, ...]
    values: np.ndarray
    draws: np.ndarray
    weights: np.ndarray

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values[:, 0]) & (self.weights > 0)

    @property
    def choosing(self) -> np.ndarray:
        return np.flatnonzero(self.known & (self.draws >= HELD_OUT))

    @property
    def held_out(self) -> np.ndarray:
        return np.flatnonzero(self.known & (self.draws < HELD_OUT))


def read_outcome(reader: ValueReader, options: ColumnOptions, features: Sequence[Feature]) -> Outcome:
    """Read the column that the options name, or say why it cannot be an outcome."""
    name = find_column(str(options.outcome), reader.table.cells.columns, "outcome")
    for role in ("truth", "key", "row_weight"):
        if matching_names([str(each) for each in listed(getattr(options, role))], [name]):
            raise _unfit(name, f"it is also given as {option(role)}")
    types = {str(given): str(kind).lower() for given, kind in (options.types or {}).items()}
    kind = next((types[given] for given in matching_names(list(types), [name])), None)
    classes, values = _values(reader, read_feature(reader, name, kind, wanted=True))
    if options.held_out_by and options.key is not None:
        hashes = _text_bits(row_keys(reader.table, options.key))
    else:
        hashes = _cell_hashes(features, values)
    weights = row_weights(reader.table, options.row_weight, options.reading)
    draws = splitmix64(splitmix64(hashes) + np.uint64(1)) / 2.0**64
    outcome = Outcome(name, classes, values, draws, np.ones(len(values)) if weights is None else weights)
    if (count := int(outcome.known.sum())) < FEWEST_ROWS:
        raise _unfit(name, f"it has a value in {counted(count, 'row')}, and needs {FEWEST_ROWS}")
    return outcome


def _values(reader: ValueReader, found: Feature | Decision) -> tuple[tuple[str, ...], np.ndarray]:
    if isinstance(found, Decision):
        raise _unfit(found.name, found.note.removeprefix("Set aside: ").removesuffix("."))
    if found.kind == "number":
        return (), np.where(np.isfinite(found.values), found.values, np.nan)[:, None]
    if found.kind == "ordinal":
        found = Category.declared(reader, found.name)
    if not isinstance(found, Category):
        raise _unfit(found.name, f"it is a {found.kind}, not a yes or no, a category or a number")
    if (count := len(found.categories)) > MOST_CLASSES:
        raise _unfit(found.name, f"it has {count:,} different values, and may have {MOST_CLASSES}")
    # Of two values the second is told: the yes, or else the rarer.
    told = np.arange(int(isinstance(found, Boolean) or count == 2), count)
    values = np.where(found.values[:, None] < 0, np.nan, found.values[:, None] == told)
    return tuple(found.categories[each] for each in told), values


def _unfit(name: str, cause: str) -> InputError:
    return InputError(f"{option('outcome')} cannot be the column {quoted(name)}: {cause}.")


def _cell_hashes(features: Sequence[Feature], values: np.ndarray) -> np.ndarray:
    """Hash each row's own cells, which tell it in any order, in an edit and in a later table.

    A few copies of a row share their hash. Many each get their own, or a whole segment could lie on one side.
    """
    hashes = np.ones(len(values), np.uint64)
    for feature in features:
        hashes += splitmix64(_bits(feature) + _text_bits([feature.name.casefold()]))
    _, patterns, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    common = np.flatnonzero(counts[patterns] > _COPIES)
    own = hashes[common] + splitmix64(_float_bits(values[common] @ np.arange(1, values.shape[1] + 1)))
    order = np.argsort(own, kind="stable")
    copies = np.arange(len(own)) - np.searchsorted(own[order], own[order])
    hashes[common[order]] = splitmix64(own[order]) + copies.astype(np.uint64)
    return hashes


def _bits(feature: Feature) -> np.ndarray:
    """A text or a vector has none: rows that differ only there are told apart as copies are."""
    if isinstance(feature, Category):
        return _text_bits([*map(str.casefold, feature.categories), ""])[feature.values]
    is_plain = feature.values.ndim == 1 and feature.values.dtype.kind == "f"
    return _float_bits(feature.values) if is_plain else np.zeros(len(feature.values), np.uint64)


def _text_bits(texts: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(each.encode(errors="replace")) for each in texts], np.uint64)


def _float_bits(values: np.ndarray) -> np.ndarray:
    """In single precision, which a number keeps on its way through any file."""
    single = np.nan_to_num(values, nan=-1e38).clip(-3e38, 3e38).astype(np.float32) + 0
    return single.view(np.uint32).astype(np.uint64)
