from datetime import UTC, datetime

import polars as pl
import pytest

from formicary._columns.typed import with_true_types

SAME = None


@pytest.fixture
def typed(prepare, tmp_path):
    def column(name, cells, **options):
        lines = [f"{name};x", *(f"{cell};{row},5" for row, cell in enumerate(cells))]
        (path := tmp_path / "table.csv").write_text("\n".join(lines), encoding="utf-8")
        prepared = prepare(path, **options)
        frame = with_true_types(prepared.table.cells.with_columns(cluster=0), prepared)
        assert frame.row(1)[1:] == (1.5, 0)
        return frame[name].to_list()

    return column


@pytest.mark.parametrize(
    ("name", "cells", "right"),
    [
        ("v", ["3.750", "1.200", "950"], [3750.0, 1200.0, 950.0]),
        ("v", ["12", "NA", "-7"], [12, None, -7]),
        ("v", ["12 %", "5,5 %", "n/a"], [12.0, 5.5, None]),
        ("v", ["1h 25m", "45m", "2h"], [85.0, 45.0, 120.0]),
        ("v", ["1", "2", "3", "99"] * 9, [1, 2, 3, 99] * 9),
        ("v", ["0", "1", "1"], [0, 1, 1]),
        ("v", ["TRUE", "false", "NA"], [True, False, None]),
        ("user_id", [str(2**62 + 1), "NA", str(2**62 + 3)], [2**62 + 1, None, 2**62 + 3]),
        ("user_id", [str(2**64 - 1), "7", "8"], [2**64 - 1, 7, 8]),
        ("v", ["01/02/2024", "31/03/2024", "-"], [datetime(2024, 2, 1), datetime(2024, 3, 31), None]),
        ("v", ["2024-01-31T12:00:00.25+01:00"] * 2, [datetime(2024, 1, 31, 11, 0, 0, 250_000, UTC)] * 2),
        ("Order Date", ["45292", "45294"], [datetime(2024, 1, 1), datetime(2024, 1, 3)]),
        ("user_id", ["9" * 25, "7", "8"], SAME),
        ("user_id", ["1E5", "12E3", "7"], SAME),
        ("v", ["00742", "01234", "90210"], SAME),
        ("phone", ["+4930123456", "+4930123457", "+33123456789"], SAME),
        ("v", ["1,5", "2,5", "twelve", "4"], SAME),
        ("v", ["<0,5", "2,5", "4"], SAME),
        ("v", ["23:30", "08:15", "12:00"], SAME),
        ("v", ["yes", "no", "NA"], SAME),
    ],
)
def test_a_column_gets_its_type_unless_that_would_lose_something(typed, name, cells, right):
    found, right = typed(name, cells), right or cells
    assert (found, list(map(type, found))) == (right, list(map(type, right)))


def test_a_column_that_the_fit_left_out_is_typed_too_unless_it_is_in_doubt(typed):
    assert typed("v", ["1,25", "2,5"], ignore="v") == [1.25, 2.5]
    assert typed("v", ["01/02/2024", "03/04/2024"], ignore="v") == ["01/02/2024", "03/04/2024"]


def test_the_text_of_a_frame_stays_text(prepare):
    frame = pl.DataFrame({"v": ["1.5", "2.5", "4"]})
    assert with_true_types(frame, prepare(frame)).equals(frame)
