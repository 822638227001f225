import numpy as np
import polars as pl
import pytest

from formicary._core.errors import InputError
from formicary._files.numerals import read_numerals, read_plain_columns


@pytest.mark.parametrize(
    ("cells", "right"),
    [
        (["5186.62", "2019.10", "2020.11"], [5186.62, 2019.1, 2020.11]),
        (["1,234", "2,5", "3,125"], [1.234, 2.5, 3.125]),
        (["1.234.567", "3.750", "950"], [1234567, 3750, 950]),
        (["1,234.5", "3,750", "950"], [1234.5, 3750, 950]),
        (["1 234,5", "1\u00a0000", "3,5"], [1234.5, 1000, 3.5]),
        (["1'234.5", "12", "3.5"], [1234.5, 12, 3.5]),
        (["1,23,456", "12", "3,456"], [123456, 12, 3456]),
        (["1,5E+03", "2,5e-1", "3"], [1500, 0.25, 3]),
        (["1.5", "2,5", "3.5", "4,5"], [1.5, 2.5, 3.5, 4.5]),
        (["$1,200.50", "-$5.00", "($7.00)", "$ -"], [1200.5, -5, -7, 0]),
        (["\u22125", "7-", "+.5", "\uff19"], [-5, -7, 0.5, 9]),
        (["12%", "5.5%", "0%"], [12, 5.5, 0]),
        (["12 kg", "5 kg", "7 lb"], [12, 5, None]),
        (["12:30", "08:15", "1:45 PM"], [12.5, 8.25, 13.75]),
        (["1:30:00", "45:00", "2:15:00"], [1.5, 0.75, 2.25]),
        (["1.5", "N/A", "-", "null", "#DIV/0!", "None", "2.5", "4"], [1.5, *[None] * 5, 2.5, 4]),
    ],
)
def test_spellings(read_column, values_of, cells, right):
    assert values_of(read_column(cells))["v"] == right


@pytest.mark.parametrize("cells", [["3.750", "4.125", "2.500"], ["3,750", "4,125", "2,500"]])
def test_a_doubtful_mark_names_the_column_and_the_option(read_column, values_of, cells):
    with pytest.raises(InputError, match=r"'v'.*--decimal"):
        read_column(cells, ";")
    decimal, other = ("point", "comma") if "." in cells[0] else ("comma", "point")
    assert values_of(read_column(cells, ";", decimal=decimal))["v"] == [3.75, 4.125, 2.5]
    assert values_of(read_column(cells, ";", decimal=other))["v"] == [3750, 4125, 2500]


def test_another_column_settles_the_mark(read, values_of):
    assert values_of(read("mass;bill\n3.750;39,1\n4.200;40,3\n"))["mass"] == [3750, 4200]
    assert values_of(read("mass;bill\n3.750;39.1\n4.200;40.3\n"))["mass"] == [3.75, 4.2]


def test_whole_numbers_beside_three_decimals_are_doubtful_even_between_commas(read_column):
    with pytest.raises(InputError, match="--decimal"):
        read_column(["950", "3.750", "1.200"])


def test_text_among_numbers_is_reported_with_its_row(read_column, values_of):
    prepared = read_column(["1.5", "2.5", "twelve", "7"])
    assert values_of(prepared)["v"] == [1.5, 2.5, None, 7]
    assert "Row 4 of the column 'v' is 'twelve'" in prepared.notes[0]


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "∞"])
def test_an_infinite_value_is_refused_unless_it_is_named_a_gap(read_column, values_of, cell):
    with pytest.raises(InputError, match=r"Row 4 of the column 'v'.*infinite"):
        read_column(["1.5", "2.5", cell])
    assert values_of(read_column(["1.5", "2.5", cell], missing=cell))["v"] == [1.5, 2.5, None]


def test_a_likely_code_for_a_gap_is_pointed_out(read_column, values_of):
    cells = ["1.5", "-999", "2.5", "4"]
    assert "--missing=-999" in read_column(cells).notes[0]
    assert values_of(read_column(cells, missing=[-999]))["v"] == [1.5, None, 2.5, 4]


def test_columns_read_together_agree_with_columns_read_alone():
    pool = ["1", "-20", "3.5", "3.750", "0.125", "1e3", "NA", None, "nan", "007", "2,5", "x", "20240131"]
    rng = np.random.default_rng(0)
    cells = pl.DataFrame(
        {f"c{n}": pl.Series(rng.choice(pool, 3).tolist(), dtype=pl.String) for n in range(200)}
    )
    together = read_plain_columns(cells)
    assert 30 < len(together) < 170
    for name, found in together.items():
        alone = read_numerals(cells[name])
        np.testing.assert_array_equal(found.by_style["point"], alone.by_style["point"])
        assert (found.shown, found.present.tolist(), None) == (
            alone.shown,
            alone.present.tolist(),
            alone.doubtful,
        )


@pytest.mark.parametrize(
    ("cells", "right", "flagged"),
    [
        (["83.8 b", "80.1 ", ": ", "79 bep", ": c"], [83.8, 80.1, None, 79, None], [0, 3]),
        (["1.5 p", "2.5 p", "3.5 p", "4"], [1.5, 2.5, 3.5, 4], [0, 1, 2]),
        (["5.2*", "6**", "7\u2020", "8[1]", "9 (e)", "[x]"], [5.2, 6, 7, 8, 9, None], [0, 1, 2, 3, 4]),
        (["5.2\u00b9", "6.5a", "7.5E", "1"], [5.2, 6.5, 7.5, 1], [0, 1, 2]),
        (["1.234,5 e", "2,5", "3,5*"], [1234.5, 2.5, 3.5], [0, 2]),
        (["5%*", "6%", "7.5%"], [5, 6, 7.5], [0]),
        (["5 s", "6 s", "7 s"], [5, 6, 7], []),
        (["5 s", "6 s", "7 s", "2 d"], [5, 6, 7, None], []),
        (["5 m\u00b2", "6 m\u00b2"], [5, 6], []),
        (["5 k", "3b", "1.5M", "12 (3)", "1", "2", "3", "4"], [*[None] * 4, 1, 2, 3, 4], []),
    ],
)
def test_flags_and_footnote_marks_come_off_but_units_do_not(cells, right, flagged):
    found = read_numerals(pl.Series(cells))
    np.testing.assert_array_equal(found.values, np.array(right, dtype=float))
    assert ([] if found.flagged is None else found.flagged.tolist()) == flagged
