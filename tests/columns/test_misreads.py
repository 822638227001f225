import numpy as np
import pandas as pd
import polars as pl
import pytest

from formicary._core.errors import InputError

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
RATINGS = rng.integers(1, 11, (200, 3))
CODES = rng.integers(100_000, 1_400_000, 200)


def used(prepared):
    return [each.name for each in prepared.decisions if each.used]


@pytest.mark.parametrize("save", ["to_csv", "to_parquet"])
@pytest.mark.parametrize(
    "frame",
    [FRAME[FRAME.a > 0], FRAME.sample(60, random_state=0), pd.concat([FRAME[:50], FRAME[:70]])],
    ids=["filtered", "sampled", "joined"],
)
def test_a_saved_index_is_no_measurement(prepare, tmp_path, frame, save):
    getattr(frame, save)(tmp_path / "table")
    assert used(prepare(tmp_path / "table")) == ["a", "b"]


def test_rising_codes_with_no_name_are_set_aside_with_a_warning(prepare):
    table = np.c_[np.sort(CODES), RATINGS]
    assert "column_1" not in used(prepared := prepare(table))
    assert "'column_1' looks like an id" in prepared.notes[0]
    assert "column_1" in used(prepare(table, types={"column_1": "number"}))


def test_long_numbers_with_no_name_are_used_with_a_warning(prepare):
    assert "column_4" in used(prepared := prepare(np.c_[RATINGS, CODES]))
    assert "ignore='column_4'" in prepared.notes[0]
    assert not prepare(np.c_[np.sort(CODES), CODES]).notes
    assert not prepare({"income": np.sort(CODES), "b": FRAME.b}).notes


@pytest.mark.parametrize("cells", [["NA", "EU", "APAC"], ["Na", "K", "Cl"]])
def test_na_among_its_like_gets_a_warning_and_an_option(prepare, cells):
    table = {"v": cells * 10, "x": FRAME.a[:30]}
    assert "types={'v': 'category'}" in prepare(table).notes[0]
    assert not prepare(table, missing=["NA"]).notes
    assert set(prepare(table, types={"v": "category"}).features[0].categories) == set(cells)


def test_a_declared_na_is_kept_and_new_rows_may_spell_it_as_text(fit, told):
    result = fit(
        pl.DataFrame({"v": pl.Series(["NA", "NA", "NA", "EU", "EU", "SA"] * 5, dtype=pl.Categorical)})
    )
    assert not told(result.predict, {"v": ["NA"]})
    assert result.predict({"v": ["SA", "NA", "EU"]}).tolist() == [2, 0, 1]


def test_na_elsewhere_is_a_plain_gap(prepare):
    for cells, types in ((["male", "female", "NA"], None), (["2", "4", "NA"], {"v": "category"})):
        prepared = prepare({"v": cells * 10, "x": FRAME.a[:30]}, types=types)
        assert (prepared.features[0].values[2], prepared.notes) == (-1, ())


def test_flagged_numbers_are_used_with_a_warning(prepare):
    prepared = prepare({"v": ["83.1", "83.8 b", "5.2*", "80.5", "81.5"]})
    assert prepared.features[0].values.tolist() == [83.1, 83.8, 5.2, 80.5, 81.5]
    assert "Row 2 of the column 'v' is '83.8 b'" in prepared.notes[0]


@pytest.mark.parametrize(
    ("cell", "words"), [("12", "is not in 'kg'"), ("12 lb", "is not in 'kg'"), ("heavy", "is not a number")]
)
def test_an_unread_cell_is_blamed_for_what_it_is(prepare, cell, words):
    assert words in prepare({"v": [f"{value}.5 kg" for value in range(30)] + [cell]}).notes[0]


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        ({"columns": "same"}, "among the chosen columns", "Name the ones"),
        ({"weights": {"a": 0}}, "weight 0", "separator"),
    ],
)
def test_nothing_to_cluster_is_blamed_on_its_cause(prepare, options, said, unsaid):
    with pytest.raises(InputError, match=said) as caught:
        prepare({"a": FRAME.a, "same": [1] * 200}, **options)
    assert unsaid not in str(caught.value)


def test_only_columns_that_were_given_one_scale_are_said_to_share_it(prepare):
    pixels = np.column_stack([rng.permutation(np.arange(200) % 50 + 100) for _ in range(5)])
    assert {each.note for each in prepare(pixels).decisions} == {"Standardised."}
    assert all("one scale" in each.note for each in prepare(FRAME).decisions)


@pytest.mark.parametrize(
    ("name", "index"),
    [
        ("Unnamed: 0", np.arange(200) % 5),
        ("__index_level_0__", np.arange(200) % 5),
        ("level_0", CODES),
        ("_c0", CODES),
    ],
)
def test_an_index_is_known_by_its_name_in_any_source(prepare, name, index):
    assert used(prepare({name: index, **FRAME})) == ["a", "b"]


def test_an_index_that_was_saved_twice_is_set_aside_twice(prepare, tmp_path):
    FRAME.set_axis(np.arange(200) % 5).to_csv(path := tmp_path / "twice.csv")
    pd.read_csv(path).to_csv(path)
    aside = [each.name for each in prepare(path).decisions if "index of a data frame" in each.note]
    assert aside == ["column_1", "Unnamed: 0"]


@pytest.mark.parametrize("name", ["Cost Center", "cost_centre", "G/L Account", "Kostenstelle"])
def test_the_codes_of_a_ledger_are_no_measurements(kind_of, name):
    cells = [4100, 4200, 7300, 9050] * 20
    assert kind_of(cells, name) != "number"
    assert kind_of(cells, "x_center") == kind_of(cells, "cost") == "number"


@pytest.mark.parametrize(
    ("first", "second", "doubtful", "plain"),
    [
        (["1.5", "2.25", "7.5"], ["1,5", "2,25", "7,5"], "1,250", "1,25"),
        (
            ["01/31/2024", "03/20/2024", "05/14/2024"],
            ["31/01/2024", "20/03/2024"],
            "02/03/2024",
            "2024-03-02",
        ),
    ],
)
def test_columns_that_differed_in_the_fit_keep_their_styles(prepare, encode, first, second, doubtful, plain):
    prepared = prepare({"a": first * 10, "b": (second * 15)[:30]})
    one, other = (encode(prepared, {"a": first[:1], "b": [cell]}).X for cell in (doubtful, plain))
    np.testing.assert_array_equal(one, other)
