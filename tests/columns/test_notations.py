"""Numbers that take more than a numeral to write."""

import datetime

import numpy as np
import pandas as pd
import pytest

from formicary._core.errors import InputError

NAN = np.nan
SPELLINGS = [
    (["$850K", "$1.2M", "$3B", "$950"], [850e3, 1.2e6, 3e9, 950]),
    (["12.5k", "4.1m", "900", "2bn"], [12_500, 4.1e6, 900, 2e9]),
    (["12.5K", "8K", "130K"], [12_500, 8000, 130_000]),
    (["1.5M", "2.25B", "12M"], [1.5e6, 2.25e9, 12e6]),
    (["-£2.5m", "(£300k)", "£1.1bn"], [-2.5e6, -3e5, 1.1e9]),
    (["1,2 Mio. €", "850 Tsd. €", "2,5 Mrd. €"], [1.2e6, 850e3, 2.5e9]),
    (["$1.5 million", "$2 Billion", "$750,000"], [1.5e6, 2e9, 750e3]),
    (["₹45 L", "₹1.2 Cr", "₹3 lakh"], [45e5, 1.2e7, 3e5]),
    (["1.5万", "2亿", "800"], [15_000, 2e8, 800]),
    (["10K+ views", "1.2M views", "950 views"], [10_000, 1.2e6, 950]),
    (["Rs. 12,450", "Rs 1,23,456/-", "Rs.900"], [12_450, 123_456, 900]),
    (["Rs. 12,450", "Rs. 4,100", "Rs. 70,020"], [12_450, 4100, 70_020]),
    (["Rp 1.250.000", "Rp950.000", "Rp 500"], [1_250_000, 950_000, 500]),
    (["Rp 250.000", "Rp 950.000", "Rp 12.500"], [250_000, 950_000, 12_500]),
    (["kr 1 234,50", "kr 99,-", "kr -5,25"], [1234.5, 99, -5.25]),
    (["AUD 12.50", "AUD 1,200.00", "AUD 3k"], [12.5, 1200, 3000]),
    (["$12.50 USD", "$7.25 USD", "$1.5K USD"], [12.5, 7.25, 1500]),
    (["R1,200.50", "R99.00", "R5.25"], [1200.5, 99, 5.25]),
    (["12,50 zł", "7 zł", "1 300,25 zł"], [12.5, 7, 1300.25]),
    (["1h 25m", "45m", "2h", "0"], [85, 45, 120, 0]),
    (["1 hour and 5 minutes", "2 hrs 30 mins", "1 hr, 1 min"], [65, 150, 61]),
    (["1h25", "2h05", "0h45"], [85, 125, 45]),
    (["1 Std. 25 Min.", "1,5 Std.", "5 Min."], [85, 90, 5]),
    (["3m 20s", "45s", "1h 0m 1s"], [200, 45, 3601]),
    (["PT1H25M", "PT45M", "P1DT2H"], [85, 45, 1560]),
    (["20 days 03:15:00", "0 days 00:00:01.5", "-1 days +23:00:00"], [1_739_700, 1.5, -3600]),
    (["3:15:00", "4:00:00", "1 day, 0:00:05"], [11_700, 14_400, 86_405]),
    (["2y 3m", "6m", "1y"], [27, 6, 12]),
    (["2 years 3 months", "1 year", "11 months"], [27, 12, 11]),
    (["1 day", "2 days", "3 weeks"], [1, 2, 21]),
    (["5'11\"", "6 ft 2 in", "5'4"], [71, 74, 64]),
    (["7 lb 4 oz", "8 lbs", "12 oz"], [116, 128, 12]),
    (["17 / 60", "0 / 60", "59.5 / 60"], [17, 0, 59.5]),
    (["4/5", "3/5", "5/5"], [4, 3, 5]),
    (["4.5 out of 5 stars", "1.0 out of 5 stars", "3 out of 5"], [4.5, 1, 3]),
    (["15/20", "30/60", "8/10"], [0.75, 0.5, 0.8]),
    (["<0.5", "0.8", "12.5", ">100", "ND"], [0.25, 0.8, 12.5, 100, 0]),
    (["< 0,5", "<0,5", "≤0,2", "1,5", "2,5"], [0.25, 0.25, 0.1, 1.5, 2.5]),
    (["<0.5 mg/L", "0.8 mg/L", "2.5 mg/L"], [0.25, 0.8, 2.5]),
    (["<LOD", "BDL", "not detected", "0.8", "2.5"], [0, 0, 0, 0.8, 2.5]),
    (["< 1 year", "2 years", "10+ years", "1 year"], [0.5, 2, 10, 1]),
    (["1'23\"", "12'05\"", "0'59\""], [83, 725, 59]),
    (["KSh 1,200", "KSh 300", "KSh 4,150"], [1200, 300, 4150]),
    (["CHF 1'250.\u2013", "CHF 12.50", "CHF 3.\u2013"], [1250, 12.5, 3]),
    (["$1.5BN", "$850 MILLION", "$2BN"], [1.5e9, 850e6, 2e9]),
    (["Rp 1,5 jt", "Rp 850 rb", "Rp 2,25 jt"], [1.5e6, 850e3, 2.25e6]),
    (["$85K/yr", "$120,500/yr", "$9.5K/yr"], [85e3, 120_500, 9500]),
    (["KES 1,200/=", "KES 300/=", "KES 4,150/="], [1200, 300, 4150]),
    (["N1,200,000", "N85,000", "N4,150"], [1.2e6, 85e3, 4150]),
    (["850 g", "1.5 kg", "2 kg"], [850, 1500, 2000]),
    (["850 m", "700 m", "1.5 km"], [850, 700, 1500]),
    (["850 MB", "1.5 GB", "2 TB"], [850, 1500, 2e6]),
    (["1.02:00:05", "2-00:00:00", "1.00:00:01"], [93_605, 172_800, 86_401]),
    (["1h:05m:10s", "0h:00m:45s", "2h:00m:00s"], [3910, 45, 7200]),
    (["2 anos e 3 meses", "1 ano", "11 meses"], [27, 12, 11]),
    (["1 hour(s) 5 minute(s)", "2 hour(s)", "9 minute(s)"], [65, 120, 9]),
    (["17 / 60 (28%)", "0 / 60 (0%)", "30 / 60 (50%)"], [17, 0, 30]),
    (["ND (<0.5)", "<0.2 U", "less than 1", "Below LOD", "0.8", "2.5"], [0.25, 0.1, 0.5, 0, 0.8, 2.5]),
    (["1", "2", "5", "NS/NC", ".a"], [1, 2, 5, NAN, NAN]),
    (["1", "2", "5", "99 - Missing", "Don't know"], [1, 2, 5, NAN, NAN]),
    (["31", "45", "Undisclosed", "No information"], [31, 45, NAN, NAN]),
    (["31", "45", "Prefer not to say", "Not Provided"], [31, 45, NAN, NAN]),
]


@pytest.mark.parametrize(("cells", "right"), SPELLINGS, ids=[cells[0] for cells, _ in SPELLINGS])
def test_each_is_read_and_one_new_cell_alone_is_read_alike(prepare, encode, cells, right):
    prepared = prepare({"v": cells * 4})
    assert prepared.decisions[0].kind == "number"
    assert not [note for note in prepared.notes if "'v'" in note]
    np.testing.assert_array_equal(prepared.features[0].values[: len(cells)], right)
    for row, cell in enumerate(cells):
        np.testing.assert_array_equal(encode(prepared, {"v": [cell]}).X[0], prepared.X[row], cell)


@pytest.mark.parametrize(
    "cells",
    [
        ["120/80", "135/90", "110/70"],
        ["2019/20", "2020/21", "2021/22"],
        ["123/2024", "57/2024", "9/2024"],
        ["03/15", "11/02", "07/30"],
        ["R12", "R7", "R300"],
        ["RM101", "RM102", "RM204"],
        ["INV 1042", "INV 1043", "INV 2210"],
        ["3B", "12K", "14A", "2C"],
        ["2S", "2M", "3D", "3H"],
        ["5k", "800m", "1500m", "10k"],
        ["<=50K", ">50K"],
        ["<30", ">30", "NO"],
    ],
    ids=lambda cells: cells[0],
)
def test_what_only_looks_like_them_is_no_number(kind_of, cells):
    assert kind_of(cells * 10) == "category"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("depth", ["12.5 m", "3 m"]),
        ("v", ["12.5 K", "3 K"]),
        ("temp", ["12.5K", "3K"]),
        ("v", ["12.5M", "3M"]),
    ],
)
def test_a_letter_that_all_cells_share_may_be_their_unit(read, name, cells):
    assert read(cells * 5, name).values[:2].tolist() == [12.5, 3]


def test_lengths_of_time_are_the_same_typed_printed_or_in_seconds(prepare, encode):
    lengths = pd.to_timedelta(np.random.default_rng(0).integers(0, 10**6, 30), unit="s")
    typed, printed = (prepare(pd.DataFrame({"v": each})) for each in (lengths, lengths.astype(str)))
    np.testing.assert_array_equal(typed.X, printed.X)
    np.testing.assert_array_equal(
        encode(typed, {"v": [str(each) for each in lengths.total_seconds()]}).X, typed.X
    )
    minutes = prepare({"v": ["1h 25m", "45m", "3h 1m"]})
    assert encode(minutes, pd.DataFrame({"v": [datetime.timedelta(minutes=45)]})).X[0] == minutes.X[1]


def test_a_score_out_of_another_total_is_brought_to_that_of_the_fit(prepare, encode):
    prepared = prepare({"v": ["30 / 60", "48 / 60", "6 / 60"]})
    np.testing.assert_array_equal(encode(prepared, {"v": ["5/10", "80 / 100", "6"]}).X, prepared.X)


def test_the_summary_says_what_a_limit_was_taken_for(prepare):
    assert (
        "2 cells like '<0.5' taken as half the limit"
        in prepare({"v": ["<0.5", "1.5", "<1", "4"]}).decisions[0].note
    )


def test_a_column_saved_without_conventions_reads_cells_as_it_always_did(prepare, encode):
    prepared = prepare({"v": [12.5, 3, 8, 20]})
    assert encode(prepared, {"v": ["12.5k", "3k"]}, cells=False).X.tolist() == prepared.X[:2].tolist()
    old, new = (encode(prepared, {"v": ["<6", "8"]}, cells=cells) for cells in (False, True))
    assert (old.missing.blank.tolist(), new.X.tolist()) == ([0], prepared.X[1:3].tolist())


def test_a_notation_that_this_release_lacks_is_refused(prepare):
    prepared = prepare({"v": [1.5, 2.5, 4]})
    saved = [prepared.encoder.as_json()[0] | {"cells": {"notation": "roman"}}]
    with pytest.raises(InputError, match="'v' as 'roman'"):
        type(prepared.encoder).from_json(saved, prepared.encoder.donors).encode(
            prepared.table, prepared.options.reading
        )


def test_nd_with_no_limit_beside_it_is_a_gap_with_a_warning(prepare):
    prepared = prepare({"v": ["ND", "0.8", "2.5"] * 4})
    assert np.isnan(prepared.features[0].values[0])
    assert "If it means not detected" in prepared.notes[0]


def test_fuel_at_three_decimals_is_not_taken_for_thousands(prepare, read):
    assert read(["$3.459", "$3.199", "$2.999"]).values[0] == 3.459
    with pytest.raises(InputError, match="decimal='point'"):
        prepare({"v": ["1,459 €", "1,699 €"]})


def test_a_currency_shows_its_thousands_whatever_the_other_columns_do(prepare):
    (money, _) = prepare({"v": ["Rp 250.000", "Rp 12.500"], "x": ["1.5", "2.25"]}).features
    assert money.values.tolist() == [250_000, 12_500]


@pytest.mark.parametrize(
    "form",
    [
        "%d%b%Y:%H:%M:%S",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%d-%b-%y %I.%M.%S.000000 %p",
        "%d/%m/%Y à %H:%M",
        "%Y%m%dT%H%M%SZ",
        "%Y/%m/%d %I:%M:%S 下午 GMT+0",
    ],
)
def test_moments_as_other_systems_write_them(read, form):
    moments = [datetime.datetime(2024, 3, day, day, 5, tzinfo=datetime.UTC) for day in range(13, 23)]
    assert read([each.strftime(form) for each in moments]).values.tolist() == [m.timestamp() for m in moments]


def test_a_measurement_may_be_called_a_number(kind_of):
    spread = np.random.default_rng(0).lognormal(9, 1, 100).round()
    assert (kind_of(spread, "Reynolds number"), kind_of(np.sort(spread), "Lot number")) == ("number", "id")
