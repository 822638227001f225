"""SPSS, Stata and SAS files, through pyreadstat: their labels, missing codes and levels of measurement."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from formicary._core.errors import InputError
from formicary._files import limits
from formicary._files.frames import frame_table
from formicary._files.table import Table, some


class _Format(NamedTuple):
    magic: bytes
    reader: str


STATISTICS_FORMATS = {
    "SPSS": _Format(rb"\$FL[23]", "read_sav"),
    "SPSS portable": _Format(rb".{0,60}(SPSS PORT FILE|\xe2\xd7\xe2\xe2@\xd7\xd6\xd9\xe3)", "read_por"),
    "Stata": _Format(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "read_dta"),
    "SAS": _Format(rb"\0{12}\xc2\xea\x81\x60", "read_sas7bdat"),
    "SAS transport": _Format(rb"HEADER RECORD\*{7}LIB", "read_xport"),
}
# Stata has no codes that are declared missing, and many SPSS files declare none. Their labels tell them.
_NO_ANSWER = re.compile(
    r"(-?\d+\W+)?(refus|do(n.?t| not) know|no answer|not (applicable|answered|asked|stated)|missing|"
    r"prefer not|inapplicable|(dk|na|n/a)\b|wei(ß|ss) nicht|keine angabe|ne sait pas|no sabe|no contesta)",
    re.IGNORECASE,
)
# SPSS calls any column with fewer different values than this nominal, until it is told otherwise.
_FEW_CODES = 24
_FEW_ROWS = 30


def read_statistics_file(kind: str, path: Path, encoding: str | None, name: str) -> Table:
    """The file's codes for a missing cell become null, and labelled codes their labels."""
    try:
        import pyreadstat
    except ImportError as error:
        raise InputError(
            f"{name} is in the format of {kind}, which needs pyreadstat. In a clone of formicary: "
            'pip install ".[spss]"'
        ) from error
    read = getattr(pyreadstat, STATISTICS_FORMATS[kind].reader)
    options = {"output_format": "dict"} | (
        {"encoding": encoding} if encoding and "portable" not in kind else {}
    )
    try:
        _, about = read(path, metadataonly=True, **options)
        limits.check_columns(about.number_columns, name)
        limits.check_cells(about.number_columns * (about.number_rows or 0), name)
        columns, about = read(path, **options)
        value_labels = about.variable_value_labels
        if kind == "SAS" and (catalog := _catalog_beside(path)):
            formats = pyreadstat.read_sas7bcat(catalog, output_format="dict")[1].value_labels
            value_labels = {column: formats.get(each, {}) for column, each in about.variable_to_label.items()}
    except InputError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise InputError(f"{name} cannot be read in the format of {kind}: {error}.") from error
    table = frame_table({column: list(cells) for column, cells in columns.items()}, name)
    names, cells, unanswered = dict(zip(columns, table.schema, strict=True)), [], dict[str, None]()
    for given, column in zip(columns, table.cells, strict=True):
        measure = about.variable_measure.get(given, "unknown")
        labelled, refusals = _labelled(column, value_labels.get(given, {}), measure)
        cells.append(labelled)
        unanswered |= dict.fromkeys(refusals)
    labels = {names[column]: label for column, label in about.column_names_to_labels.items() if label}
    note = f"Among numbers and ranks, the codes labelled {some(list(unanswered), 5)} count as missing."
    return replace(table, cells=pl.DataFrame(cells), labels=labels, notes=(note,) if unanswered else ())


def _catalog_beside(path: Path) -> Path | None:
    """SAS keeps the labels of values in a file of their own."""
    names = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, names), None)


def _labelled(column: pl.Series, labels: Mapping[Any, str], measure: str) -> tuple[pl.Series, list[str]]:
    """Return a column as numbers, as categories or as ranks, and the labels that were taken for missing."""
    if column.dtype == pl.String:
        column = column.replace("", None)
        texts = {code: label for code, label in labels.items() if isinstance(code, str) and label}
        return column.replace(texts).cast(pl.Categorical) if texts else column, []
    if not column.dtype.is_numeric():
        return column, []
    column = column.cast(pl.Float64).fill_nan(None) if column.dtype.is_float() else column
    if column.dtype.is_float() and ((column == column.round()) & (column.abs() < 2**63)).all():
        column = column.cast(pl.Int64)
    labels = {code: label for code, label in labels.items() if not isinstance(code, str) and label}
    codes = column.drop_nulls().unique().to_list()
    refusals = [code for code, label in labels.items() if _NO_ANSWER.match(label)]
    answers = {code: label for code, label in labels.items() if code not in refusals}
    answered = column.replace([code for code in codes if code in refusals], None)
    are_words = _are_words(answered.drop_nulls(), answers)
    is_nominal = measure == "nominal" and column.dtype.is_integer() and len(codes) < _FEW_CODES
    if is_nominal or (are_words and measure in ("nominal", "unknown")):
        return _as_words(column, labels)[0].cast(pl.Categorical), []
    if are_words:
        words, order = _as_words(answered, answers)
        answered = words.cast(pl.Enum(order))
    return answered, [labels[code] for code in refusals if code in codes]


def _are_words(values: pl.Series, labels: Mapping[Any, str]) -> bool:
    """Whether the labels name the values, and do not just mark a scale's ends or a number's special cases.

    A few new rows may happen to lie at the ends, so for them the labels alone decide.
    """
    codes = sorted(labels)
    if len(codes) < 2 or (
        len(values) < _FEW_ROWS and len(codes) <= min(3, codes[-1] - codes[0]) and codes[-1] <= 10
    ):
        return False
    return 10 * sum(
        count for value, count in values.value_counts(name="\0").rows() if value in labels
    ) >= 9 * len(values)


def _as_words(column: pl.Series, labels: Mapping[Any, str]) -> tuple[pl.Series, list[str]]:
    """Also return the words in the order of their codes. A code with no label stands for itself."""
    words = {code: str(code) for code in column.drop_nulls().unique()}
    spelt = {code: labels.get(code, word) for code, word in words.items()}
    order = dict.fromkeys(word for _, word in sorted((words | dict(labels)).items()))
    return column.replace_strict(spelt, default=None, return_dtype=pl.String), list(order)
