"""Some rows of the fit, as they were written. A model keeps them, so that its SQL can be tried on them."""

from types import NoneType

import numpy as np
import polars as pl

from formicary._columns.prepared import Prepared
from formicary._columns.values import whole_array
from formicary._files.cells import as_text
from formicary._files.table import Table, matching_names

# SQL has no way to embed a text, and a vector is not a plain cell.
NOT_FOR_SQL = ("text", "vector", "sparse")
# PostgreSQL takes 1,664 columns in a SELECT, and a step may need half as many again as it is given.
WIDEST_FOR_SQL = 1_000
_ROWS, _CELLS = (100, 1_000), 25_000

Sample = dict[str, list[str | None]]


def sample_of(prepared: Prepared) -> Sample:
    """The cells of the columns that count, by the model's names. Empty if SQL has no use for them."""
    encoder, table = prepared.encoder, prepared.table
    has_no_sql = len(encoder.weights) > WIDEST_FOR_SQL or any(
        column.feature.kind in NOT_FOR_SQL for column in encoder.columns
    )
    if has_no_sql or whole_array(table):
        return {}
    names = matching_names(encoder.sources, list(table.schema))
    return sampled(table, names, int(np.clip(_CELLS // len(names), *_ROWS)))


def sampled(table: Table, names: dict[str, str], count: int) -> Sample:
    """Take up to `count` rows at random. `names` leads from the sample's names to the table's."""
    rows = np.random.default_rng(0).choice(len(table.rows), min(count, len(table.rows)), replace=False)
    return {own: as_text(table.column(name)[rows]).to_list() for own, name in names.items()}


def as_table(sample: Sample, typed: frozenset[str] = frozenset()) -> Table:
    """The numbers in the `typed` columns were numbers in the table, so their point is a decimal point."""
    cells = pl.DataFrame(sample, dict.fromkeys(sample, pl.String))
    return Table("the fit's table", cells, np.arange(cells.height) + 1, stored_numbers=typed)


def is_sample(saved: object) -> bool:
    """Whether what a model file holds is columns of text, all of one length."""
    return (
        isinstance(saved, dict)
        and all(
            isinstance(cells, list) and {*map(type, cells)} <= {str, NoneType} for cells in saved.values()
        )
        and len({*map(len, saved.values())}) < 2
    )
