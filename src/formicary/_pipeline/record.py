"""What a model remembers of its run, so that its folder can be edited and a later table can follow it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from formicary._columns.prepared import ColumnOptions
from formicary._columns.results import last_results
from formicary._columns.sample import Sample, is_sample
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.form import Form
from formicary._files.table import ReadOptions, Table, listed, matching_names
from formicary._files.writing import as_it_was
from formicary._methods import make_method, method_name
from formicary._rollup.plan import Rollup

_PREPARATION = ("columns", "types", "weights", "orders")
# Each names one column, which a later table may lack, or have under another name.
_ROLES = ("truth", "key", "row_weight")


@dataclass(frozen=True)
class Record:
    """`method` and `settings` make the estimator again, and `options` are as `plain_options` gives them.

    `described` are the features, with those of weight 0. `sizes` and `centers` go by cluster. `reading`
    is what the user said of the file, `form` what a CSV file would not keep of its table, and `files` the
    checksum of each file that was written beside the model. A version 1 model recorded nothing: it has
    the first two, as far as its predictor shows them.

    `rollup` made the table from a log. `earlier_names` are those of the clusters that its moves start from.
    `sample` has some rows as they were written, on which the model's SQL is tried.
    """

    method: str | None
    settings: Mapping[str, Any]
    source: str | None = None
    n_rows: int = 0
    in_parts: bool | None = None
    seed: int = 0
    outliers: float | None = None
    verdict: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    described: Sequence[str] = ()
    sizes: Mapping[int, int] = field(default_factory=dict)
    centers: Mapping[int, np.ndarray] = field(default_factory=dict)
    reading: Mapping[str, Any] = field(default_factory=dict)
    form: Form | None = None
    files: Mapping[str, int] = field(default_factory=dict)
    sample: Sample = field(default_factory=dict)
    rollup: Rollup | None = None
    earlier_names: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def of_predictor(cls, predictor: Any) -> Self:
        """Return what can be told of a run that left no record."""
        if predictor is None:
            return cls(None, {})
        settings = plain_settings(predictor) or {"n_clusters": predictor.n_clusters_}
        seed = settings.get("random_state")
        return cls(method_name(predictor), settings, seed=seed if isinstance(seed, int) else 0)

    def estimator(self, seed: int | None, n_jobs: int | None) -> Any:
        """Return the estimator as it was asked for, with another seed if one is given."""
        settings = dict(self.settings)
        n_clusters: Any = tuple(k) if isinstance(k := settings.pop("n_clusters", None), list) else k
        made = make_method(str(self.method), n_clusters=n_clusters, seed=seed or 0, n_jobs=n_jobs)
        takes = made.get_params().keys() - ([] if seed is None else ["random_state"])
        return made.set_params(**{name: value for name, value in settings.items() if name in takes})

    @property
    def own_reading(self) -> ReadOptions:
        """How the cells of the model's own table are read. Version 2 kept that among the options."""
        said = {**self.options.get("reading", {}), **self.reading}
        return ReadOptions(**{key: said[key] for key in said.keys() & {"decimal", "dates", "missing"}})

    def reading_of_new(self, given: ReadOptions) -> ReadOptions:
        """Add what may hold of another file. Each column has its own decimal mark or order of dates."""
        likely = {f"likely_{key}": self.reading.get(key) for key in ("encoding", "sheet")}
        return replace(given, missing=given.missing or self.reading.get("missing", ()), **likely)

    def as_fitted(self, table: Table) -> tuple[pl.DataFrame, Table]:
        """Return a table's cells, and the table to encode: if it is our own labels.csv, as the fit had it."""
        if self.form is None or table.separator != "," or not last_results(list(table.schema)):
            return table.cells, table
        cells = as_it_was(table.cells)
        return cells, self.form.given_to(replace(table, cells=cells))

    def column_options(self, given: ColumnOptions, names: Sequence[str]) -> ColumnOptions:
        """Add the recorded options to those `given`, as far as a table with these `names` has the columns."""
        asked, kept = plain_options(given), dict(self.options)
        for key in (*_PREPARATION, "scale", "outcome"):
            if key in asked and asked[key] != kept.get(key):
                raise InputError(
                    f"{option('like')} keeps the earlier model's preparation. Leave out {option(key)}."
                )
        for key in kept.keys() & {"ignore", *_PREPARATION}:
            present, was = matching_names(list(kept[key]), names), kept[key]
            kept[key] = {n: was[n] for n in present} if isinstance(was, dict) else list(present)
        for role in _ROLES:
            kept[role] = asked.get(
                role, kept[role] if matching_names(listed(kept.get(role)), names) else None
            )
        kept["reading"] = replace(given.reading, missing=given.reading.missing or self.own_reading.missing)
        kept["ignore"] = list(dict.fromkeys([*kept.get("ignore", ()), *asked.get("ignore", ())]))
        kept["embedder"] = asked.get("embedder", kept.get("embedder"))
        return ColumnOptions(**kept)

    def as_json(self) -> dict[str, Any]:
        """All but the centres, which are kept as an array in the order of the sizes."""
        plain = {name: value for name, value in vars(self).items() if name != "centers"}
        plain |= {
            "rollup": self.rollup and self.rollup.as_json(),
            "earlier_names": [*self.earlier_names.items()],
        }
        return plain | {"sizes": list(self.sizes.items()), "form": self.form and self.form._asdict()}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], centers: np.ndarray, width: int) -> Self:
        """Undo `as_json`. Raises ValueError, TypeError or KeyError if the parts make no sense."""
        sizes = {int(number): int(size) for number, size in saved["sizes"]}
        form = saved.get("form") and Form.from_json(saved["form"])
        parts = {"sizes": sizes, "centers": dict(zip(sizes, centers, strict=True)), "form": form}
        rollup = saved.get("rollup") and Rollup.from_json(saved["rollup"])
        names = {int(number): str(name) for number, name in saved.get("earlier_names", ())}
        record = cls(**{**saved, **parts, "rollup": rollup, "earlier_names": names})
        ColumnOptions(**{**record.options, "reading": record.own_reading})
        if not (
            centers.shape[1:] == (width,)
            and np.isfinite(centers).all()
            and all(0 < size <= record.n_rows for size in sizes.values())
            and isinstance(record.settings, dict)
            and isinstance(record.files, dict)
            and is_sample(record.sample)
            and isinstance(record.source, str)
            and isinstance(record.seed, int)
        ):
            raise ValueError("The record does not fit the model.")
        return record


def plain_settings(estimator: Any) -> dict[str, Any]:
    """An estimator's arguments, as far as JSON holds them, but for those that belong to the machine.

    Any other, such as a random generator, served the fit only.
    """
    plain: dict[str, Any] = {}
    for name, value in estimator.get_params(deep=False).items():
        value = value.item() if isinstance(value, np.generic) else value
        if name == "n_clusters" and isinstance(value, tuple | list):
            plain[name] = list(map(int, value))
        elif isinstance(value, str | int | float | None) and name not in ("n_jobs", "verbose"):
            plain[name] = value
    return plain


def plain_options(options: ColumnOptions) -> dict[str, Any]:
    """The options about columns that were given, spelt in one way."""
    plain = vars(options) | {"reading": None}
    plain |= {role: None if plain[role] is None else str(plain[role]) for role in ("per", "outcome", *_ROLES)}
    plain["scale"] = None if options.scale is None else bool(options.scale)
    plain |= {key: list(map(str, listed(plain[key]))) for key in ("ignore", "columns")}
    spellings: dict[str, Any] = {
        "types": lambda kind: str(kind).lower(),
        "weights": _weight,
        "orders": _answers,
    }
    for key, spelt in spellings.items():
        plain[key] = {str(name): spelt(value) for name, value in (plain.get(key) or {}).items()}
    return {key: value for key, value in plain.items() if value or value is False}


def plain_reading(reading: ReadOptions) -> dict[str, Any]:
    """The options for reading that outlast the file."""
    sheet = reading.likely_sheet if reading.sheet is None else str(reading.sheet)
    plain = {"decimal": reading.decimal, "dates": reading.dates, "missing": list(reading.missing)}
    plain |= {"encoding": reading.encoding or reading.likely_encoding, "sheet": sheet}
    return {key: value for key, value in plain.items() if value}


def _texts(values: Any) -> list[str]:
    return list(map(str, listed(values)))


def _weight(given: Any) -> Any:
    try:
        return float(given)
    except (TypeError, ValueError):
        return given


def _answers(order: Any) -> list[str]:
    return [each.strip() for each in (order.split(",") if isinstance(order, str) else _texts(order))]
