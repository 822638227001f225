import numpy as np
import pytest

from formicary._cli.wording import as_flag
from formicary._columns.prepared import ColumnOptions, prepare_table
from formicary._core.options import worded_by
from formicary._files.reading import read_table
from formicary._files.table import ReadOptions


@pytest.fixture(autouse=True)
def _worded_as_flags():
    with worded_by(as_flag):
        yield


@pytest.fixture
def read(tmp_path):
    """Prepare a file that holds this text or these bytes. Weighing the columns has tests of its own."""

    def prepare(content, *, types=None, **reading):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return prepare_table(path, ColumnOptions(types=types, reading=ReadOptions(**reading)))

    return prepare


@pytest.fixture
def read_column(read):
    """Prepare a table whose only usable column, v, has these cells."""

    def prepare(cells, separator=",", **options):
        lines = [f"v{separator}same", *(f'"{cell}"{separator}7' for cell in cells)]
        return read("\n".join(lines), **options)

    return prepare


@pytest.fixture
def table_of(tmp_path):
    """Read the cells of a file that holds this text or these bytes."""

    def read(content, **reading):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**reading))

    return read


@pytest.fixture
def values_of():
    """The used columns by name: numbers as they were read, categories as text, and gaps as None."""

    def plain(feature):
        if feature.kind in ("category", "boolean"):
            return [feature.categories[code] if code >= 0 else None for code in feature.values]
        if feature.kind == "date":
            moments = (None if np.isnan(each) else np.datetime64(int(each), "s") for each in feature.values)
            return [None if each is None else str(each).removesuffix("T00:00:00") for each in moments]
        return [None if np.isnan(each) else each for each in feature.values.tolist()]

    return lambda prepared: {feature.name: plain(feature) for feature in prepared.features}
