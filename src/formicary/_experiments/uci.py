"""The UCI sets of both papers, from a folder, scikit-learn or OpenML."""

import csv
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.datasets import fetch_openml, load_iris, load_wine

from formicary._core.errors import InputError
from formicary._core.options import option


class LabeledSet(NamedTuple):
    """Rows, and the class of each as a number from 0, or -1 if it is not known."""

    X: np.ndarray
    y: np.ndarray


class _Source(NamedTuple):
    file: str
    openml_id: int
    shape: tuple[int, int]


_BUNDLED = {"Iris": load_iris, "Wine": load_wine}
_SOURCES = {
    "Wisconsin": _Source("wisconsin.csv", 15, (699, 9)),
    "Zoo": _Source("zoo.csv", 62, (101, 16)),
    "Glass": _Source("glass.csv", 41, (214, 9)),
    "Yeast": _Source("yeast.csv", 181, (1484, 8)),
    "Wine Quality": _Source("wine_quality.csv", 287, (6497, 11)),
    "Page Blocks": _Source("page_blocks.csv", 30, (5473, 10)),
}


class _Unavailable(Exception):
    """A set that cannot be had. The message says why."""


def load_uci(names: Iterable[str], data: Path | None = None) -> tuple[dict[str, LabeledSet], dict[str, str]]:
    """Return the sets that could be loaded, and for each of the others why it was left out.

    Iris and Wine ship with scikit-learn. The others are read from the folder `data` if one is given,
    and nothing is downloaded then; otherwise they come from OpenML. A missing cell takes its column's median.

    >>> sets, left_out = load_uci(["Iris"])
    >>> sets["Iris"].X.shape, left_out
    ((150, 4), {})
    """
    if data is not None and not Path(data).is_dir():
        raise InputError(f"There is no folder {data}. Give one of CSV files, or none.")
    sets, left_out = {}, {}
    for name in names:
        try:
            sets[name] = _load(name, data)
        except _Unavailable as reason:
            left_out[name] = str(reason)
    return sets, left_out


def _load(name: str, data: Path | None) -> LabeledSet:
    if name in _BUNDLED:
        return LabeledSet(*_BUNDLED[name](return_X_y=True))
    source = _SOURCES[name]
    X, y = _download(source) if data is None else _read(Path(data) / source.file, source.shape)
    X = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
    return LabeledSet(X, np.unique(y, return_inverse=True)[1])


def _download(source: _Source) -> tuple[np.ndarray, np.ndarray]:
    advice = f"put {source.file} in a folder and give it with {option('data')}"
    try:
        X, y = fetch_openml(
            data_id=source.openml_id, return_X_y=True, as_frame=False, parser="liac-arff", n_retries=1
        )
    except (OSError, HTTPException, ValueError) as error:
        raise _Unavailable(f"OpenML did not supply it ({error}); {advice}") from error
    if X.shape != source.shape:
        raise _Unavailable(f"OpenML's copy has shape {X.shape}, not {source.shape}; {advice}")
    return X.astype(np.float64), y


def _read(path: Path, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    if not path.is_file():
        raise _Unavailable(f"there is no file {path}")
    layout = (
        f"It needs a header, then {shape[0]} rows of {shape[1]} numbers and a class, with commas between."
    )
    try:
        rows = [row for row in csv.reader(path.read_text("utf-8-sig").splitlines()) if any(row)][1:]
        cells = [[np.nan if cell.strip() in ("", "?") else float(cell) for cell in row[:-1]] for row in rows]
    except (ValueError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {error}. {layout}") from error
    if len(rows) != shape[0] or any(len(row) != shape[1] for row in cells):
        raise InputError(f"{path} does not have the published set's rows and columns. {layout}")
    X, y = np.array(cells), np.array([row[-1].strip() for row in rows])
    if np.isinf(X).any() or np.isnan(X).all(axis=0).any() or (y == "").any():
        raise InputError(f"{path} has an infinite number, an empty column or a row with no class. {layout}")
    return X, y
