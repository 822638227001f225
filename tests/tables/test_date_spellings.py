from datetime import date, timedelta

import polars as pl
import pytest

from formicary._columns.prepared import prepare_table
from formicary._core.errors import InputError
from formicary._files.reading import read_table
from formicary._files.table import ReadOptions

DAYS = [date(2022, 11, 3) + timedelta(days=19 * step) for step in range(25)]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%y-%m-%d", "%Y-%m-%dT00:00:00Z"),
        *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%d.%m.%Y", "%d.%m.%y", "%m.%d.%Y"),
        *("%d %B %Y", "%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%A, %B %d, %Y", "%a, %d %b %Y 00:00:00 GMT"),
        *("%m/%d/%Y 12:00 AM", "%Y-%m-%d 02:00:00+02:00"),
    ],
)
def test_spellings(read_column, values_of, spelling):
    assert values_of(read_column([day.strftime(spelling) for day in DAYS]))["v"] == list(map(str, DAYS))


@pytest.mark.parametrize("spelling", ["%Y-%m", "%m/%Y", "%b-%y", "%B %Y", "%d/%m/%y"])
def test_months(read_column, values_of, spelling):
    months = [date(2001 + step, step % 12 + 1, 1) for step in range(24)]
    prepared = read_column([month.strftime(spelling) for month in months], dates="day-first")
    assert values_of(prepared)["v"] == list(map(str, months))


def test_a_doubtful_order_names_the_column_and_the_option(read_column, values_of):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r"'v'.*--dates"):
        read_column(cells)
    assert values_of(read_column(cells, dates="month-first"))["v"] == ["2024-01-02", "2024-03-04"]


def test_another_column_settles_the_order(read, values_of):
    assert values_of(read("a,b\n01/02/2024,25/02/2024\n03/04/2024,26/04/2024\n"))["a"][0] == "2024-02-01"


def test_an_impossible_date_is_reported_and_does_not_turn_the_column_round(read_column, values_of):
    prepared = read_column([*(day.strftime("%d/%m/%y") for day in DAYS), "31/02/23"])
    assert values_of(prepared)["v"] == [*map(str, DAYS), None]
    assert "Row 27" in prepared.notes[0]


def test_years_of_two_digits_lie_from_1950_to_2049(read_column, values_of):
    assert values_of(read_column(["1/15/65", "2/16/49"]))["v"] == ["1965-01-15", "2049-02-16"]


@pytest.mark.parametrize("counts", [[45292, 45294], [1704067200, 1704240000], [1704067200000, 1704240000000]])
def test_counts_of_days_or_seconds_are_dates_if_the_name_or_the_user_says_so(read, values_of, counts):
    body, days = "".join(f"{count}\n" for count in counts), ["2024-01-01", "2024-01-03"]
    assert values_of(read("Order Date\n" + body)) == {"Order Date": days}
    assert values_of(read("paid\n" + body, types={"paid": "date"})) == {"paid": days}
    assert values_of(read("paid\n" + body)) == {"paid": counts}


@pytest.mark.parametrize(
    "name", ["spend_to_date", "Sales year to date", "balance at due date", "date_diff_seconds", "valued_at"]
)
def test_an_amount_whose_name_mentions_a_date_is_no_date(read, values_of, name):
    assert values_of(read(f"{name}\n28400\n31250\n")) == {name: [28400, 31250]}


def test_money_is_no_date_under_any_name(read, values_of):
    assert values_of(read("date\n$28400\n$31250\n")) == {"date": [28400, 31250]}


MONTHS = {
    "{d}. {m} {y}": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "{d}-{m}-{y}": "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez",
    "mar. {d} {m} {y} à 00h00": "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
    "{d} de {m} de {y}": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre "
    "diciembre",
    "{d}/{m}/{y} 00:00": "jan fev mar abr mai jun jul ago set out nov dez",
    "{m} {d}, {y}": "gen feb mar apr mag giu lug ago set ott nov dic",
    "{d} {m} {y} r.": "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października "
    "listopada grudnia",
    "{d}. {m} {y}.": "siječnja veljače ožujka travnja svibnja lipnja srpnja kolovoza rujna listopada "
    "studenoga prosinca",
    "{d}.  {m} {y}": "ledna února března dubna května června července srpna září října listopadu prosince",
    "{d}.{m} {y}": "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta "
    "syyskuuta lokakuuta marraskuuta joulukuuta",
    "{d} {m} {y}": "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "{d}  {m} {y}": "Ocak Şubat Mart Nisan Mayıs Haziran Temmuz Ağustos Eylül Ekim Kasım Aralık",  # noqa: RUF001
    "{y}. {m} {d}.": "január február március április május június július augusztus szeptember október "
    "november december",
    **dict.fromkeys(
        [
            "{y}年{m}月{d}日",
            "{y}年{m}月{d}日(金) 0時00分",
            "{y}년 {m}월 {d}일",
            "{y}. {m}. {d}. 오전 12:00:00",
        ],
        "1 2 3 4 5 6 7 8 9 10 11 12",
    ),
}


@pytest.mark.parametrize("form", MONTHS)
def test_other_languages(read_column, values_of, form):
    cells = [form.format(d=day.day, m=MONTHS[form].split()[day.month - 1], y=day.year) for day in DAYS]
    prepared = read_column(cells)
    assert values_of(prepared)["v"] == list(map(str, DAYS))
    # Alone, listopada might be October or November.
    for row in (0, 18):
        assert prepared.encoder.encode(read_table({"v": [cells[row]]}), ReadOptions()).X[0] == prepared.X[row]


@pytest.mark.parametrize(
    "cell",
    [
        "2025/03/01 6:07:50 PM GMT+2",
        "2025/03/01 9:37:50 p.m. UTC+05:30",
        "2025-03-01 08:07:50 PST",
        "2025-03-01 17:07:50 +0100 CET",
        "March 1, 2025 at 11:07:50 AM ET",
        "01.03.2025 17:07:50 MEZ",
        "2025-03-01 17:07:50 Europe/Paris",
        "2025-03-01T17:07:50+01:00[Europe/Paris]",
        "Sat Mar 01 11:07:50 EST 2025",
        "Sat Mar 01 16:07:50 +0000 2025",
        "Sat Mar 01 2025 17:07:50 GMT+0100 (Central European Standard Time)",
        "1 Mar 2025 08:07:50 Pacific Standard Time",
        "2025/03/02 上午12:07:50 GMT+8",
    ],
)
def test_named_zones(read_column, values_of, cell):
    cells = [cell, cell.replace("2025", "2023")]
    assert values_of(read_column(cells))["v"] == ["2025-03-01T16:07:50", "2023-03-01T16:07:50"]


def test_a_region_has_its_summer_time(read_column, values_of):
    cells = ["2025-01-15 12:00 America/New_York", "2025-07-15 12:00 America/New_York"]
    assert values_of(read_column(cells))["v"] == ["2025-01-15T17:00:00", "2025-07-15T16:00:00"]


@pytest.mark.parametrize(
    "cells", [["12 Main 2020", "7 High 1999", "3 Park 2001"], ["Golf 2019", "Polo 2020", "Marina 2021"]]
)
def test_words_beside_years_are_no_dates(read_column, cells):
    assert read_column(cells * 5).decisions[0].kind == "category"


@pytest.mark.parametrize(
    ("dtype", "last"),
    [(pl.Date, 2**31 - 1), (pl.Datetime("us"), 2**63 - 1), (pl.Datetime("ns", "UTC"), 2**63 - 1)],
)
def test_an_infinite_date_is_a_gap_with_a_warning(values_of, dtype, last):
    counts = pl.Series(DAYS).cast(dtype).to_physical()
    prepared = prepare_table(
        pl.DataFrame({"v": counts.append(pl.Series([last, -last], dtype=counts.dtype)).cast(dtype)})
    )
    assert values_of(prepared)["v"] == [*map(str, DAYS), None, None]
    assert "Row 26 of the column 'v' is 'infinity'" in prepared.notes[0]
