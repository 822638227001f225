import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from formicary._columns.prepared import ColumnOptions, prepare_table
from formicary._core.errors import InputError

rng = np.random.default_rng(0)
TICKS = rng.random((90, 6)) < np.where(np.arange(6) // 2 == np.arange(90)[:, None] % 3, 0.95, 0.05)
TOOLS = np.array(["Python", "R", "Excel", "Power BI", "C++", "Go"])
SETS = [TOOLS[row].tolist() for row in TICKS]
AGREE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]


@pytest.mark.parametrize(("mark", "blank"), [("Python", ""), ("x", None), (1, None), ("3", ""), (True, None)])
def test_a_tick_box_is_a_boolean(prepare, mark, blank):
    cells = [mark if ticked else blank for ticked in TICKS[:, 0]]
    np.testing.assert_array_equal(prepare({"v": cells}).X, prepare({"v": TICKS[:, 0]}).X)


def test_a_constant_that_a_few_rows_lack_is_no_tick_box(kind_of):
    assert (
        kind_of(["US"] * 99 + [None]) == kind_of([9.81, None] * 50) == kind_of([0, None] * 50) == "constant"
    )


def test_new_rows_may_leave_a_tick_box_blank_throughout(fit, told):
    result = fit({"v": ["Python", None, None] * 10}, k=2)
    assert not told(result.predict, {"v": [None, None]})
    assert result.predict({"v": [None, "python", "yes", "no"]}).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    "as_cell",
    [
        ";".join,
        "|".join,
        ", ".join,
        " ; ".join,
        list,
        str,
        set,
        lambda tags: str(set(tags)),
        lambda tags: str(tuple(tags)),
        lambda tags: f"[{'; '.join(tags)}]",
        lambda tags: "{" + ",".join(tags) + "}",
    ],
)
def test_every_spelling_is_the_same_tags(prepare, as_cell):
    prepared = prepare({"v": [as_cell(each) for each in SETS]})
    (feature,) = prepared.features
    np.testing.assert_array_equal(feature.values[:, [feature.tags.index(tool) for tool in TOOLS]], TICKS)
    assert prepared.X.var(axis=0).sum() == pytest.approx(1)


@pytest.mark.parametrize("as_cell", [str, json.dumps, ", ".join])
def test_a_tag_may_hold_quotation_marks_and_bracketed_commas(prepare, as_cell):
    tags = ["café 😀", 'it\'s "new"', "other (tea, milk)"]
    cells = [as_cell([tags[row % 3], tags[(row + 1) % 3]]) for row in range(30)]
    assert sorted(prepare({"v": cells}).features[0].tags) == tags


@pytest.mark.parametrize("as_cell", [str, lambda tags: ",".join(f'"{tag}"' for tag in tags)])
def test_a_quoted_tag_may_hold_commas_and_square_brackets(prepare, as_cell):
    tags = ["bus", "car [own]", "tram, train"]
    cells = [as_cell([tags[row % 3], tags[(row + 1) % 3]]) for row in range(30)]
    assert sorted(prepare({"v": cells}).features[0].tags) == tags


def test_a_list_of_tags_is_read_alike_among_any_other_rows(fit):
    result = fit({"v": list(map(str, SETS))})
    for cells, label in zip(SETS[:3], result.labels, strict=False):
        assert result.predict({"v": [str(cells), "NA", "Go"]})[0] == label


def test_pairs_of_option_numbers_are_not_taken_for_decimals_in_silence(prepare):
    pairs = [f"{low},{high}" for high in range(2, 6) for low in range(1, high)]
    assert "types={'v': 'tags'}" in prepare({"v": [*pairs, "1", "4"] * 5}).notes[0]
    assert not prepare({"v": [*pairs, "4,1"] * 5}).notes


def test_tags_ignore_order_and_case_and_tell_of_new_ones(fit, told):
    result = fit({"v": [";".join(each) for each in SETS]})
    assert len(set(result.predict({"v": ["Python;R", "r; PYTHON"]}))) == 1
    assert "'Julia'" in told(result.predict, {"v": ["R;Julia"]})[0]
    named = [{tag["value"] for tag in each["traits"][0]["tags"][:2]} for each in result.to_dict()["clusters"]]
    assert sorted(map(sorted, named)) == [["C++", "Go"], ["Excel", "Power BI"], ["Python", "R"]]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["Paris, France", "Lyon, France", "Bonn, Germany"] * 20, "category"),
        (["Yes, often", "Yes, once", "No"] * 20, "category"),
        (["1,5", "2,5", "5,1"] * 20, "number"),
        (["1;3", "3;4", "1", "4;1"] * 15, "tags"),
    ],
)
def test_a_separator_alone_does_not_make_tags(kind_of, cells, kind):
    assert kind_of(cells) == kind


@pytest.mark.parametrize(
    "scale",
    [
        AGREE,
        ["Strongly disagree", "Disagree", "Agree", "Strongly agree"],
        ["Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Somewhat satisfied", "Very satisfied"],
        ["Extremely unlikely", "Unlikely", "Likely", "Extremely likely"],
        ["Not at all useful", "Slightly useful", "Moderately useful", "Very useful", "Extremely useful"],
        ["Not at all", "Slightly", "Moderately", "Very", "Extremely"],
        ["Never", "Rarely", "Sometimes", "Often", "Always"],
        ["Never", "Monthly", "Weekly", "Daily"],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
        ["LOW", "MEDIUM", "HIGH"],
        ["S", "M", "L", "XL"],
        ["1 - Not at all", "2", "3", "4", "5 - Very much"],
        ["1 = Poor", "2 = Fair", "3 = Good"],
        ["Under 18", "18-24", "25 to 34", "35+"],
        ["Less than $25,000", "$25,000 - $49,999", "$50k-100k", "$100,000 or more"],
        ["strongly_disagree", "disagree", "neither_agree_or_disagree", "agree", "strongly_agree"],
        ["Poor (1)", "Fair (2)", "Good (3)"],
        ["-1 Disagree", "0 Neutral", "+1 Agree"],
        ["Dissatisfied (-1)", "Neutral (0)", "Satisfied (1)"],
        ["-1 = Cold", "0", "1 = Hot"],
        ["1 Never", "2 Sometimes", "3 Always"],
        ["1-Not at all", "2", "3-Very much"],
        ["0-6 months", "7-11 months", "1-2 years", "More than 2 years"],
        ["3-6 months", "7-11 months", "1-2 years"],
        ["500-1k", "500k-900k", "1-5m", "6-10m"],
        ["$100K-$500K", "$500K-$1M", "$1M-$5M"],
        ["0", "1-2", "3-5", "≥6"],
        ["0-10%", "10%-20%", "20%-50%"],
        ["(-0.001, 5.0]", "(5.0, 10.0]", "(10.0, inf]"],
    ],
    ids=lambda scale: scale[-1],
)
def test_ordered_answers_give_the_same_numbers_as_their_codes(prepare, scale):
    codes = rng.permutation(np.arange(60) % len(scale))
    prepared = prepare({"v": np.array(scale)[codes]})
    assert prepared.decisions[0].kind == "ordinal"
    np.testing.assert_allclose(prepared.X, prepare({"v": codes + 1}).X)


def test_an_order_may_be_typed_or_given(prepare):
    order, codes = ["wood", "bronze", "NA", "gold"], np.arange(40) % 4
    cells, right = [order[code] for code in codes], prepare({"v": codes + 1}).X
    for prepared in (
        prepare(pl.DataFrame({"v": pl.Series(cells, dtype=pl.Enum(order))})),
        prepare(pd.DataFrame({"v": pd.Categorical(cells, order, ordered=True)})),
        prepare({"v": cells}, orders={"V": order}),
        prepare({"v": cells}, orders={"v": "Wood, Bronze, NA, Gold"}),
    ):
        np.testing.assert_allclose(prepared.X, right)


@pytest.mark.parametrize(
    "cells",
    [
        ["low", "high", "red"],
        ["2-1", "1-0", "0-3"],
        ["1 - Oslo", "2 - Bonn", "3 - Rome"],
        ["1-2 km", "100-500 m", "600-900 m"],
        ["1-2 times a week", "3-4 times a month", "5-6 times a year"],
        ["1 dog", "2 cats", "3 fish"],
    ],
)
def test_other_words_keep_no_order(kind_of, cells):
    assert kind_of(cells * 20) == "category"


def test_no_answer_is_a_gap_and_an_unused_step_has_its_place(prepare):
    prepared = prepare({"v": [*AGREE, "Don't know"] * 10})
    assert np.isnan(prepared.features[0].values[5])
    new = prepared.for_rows(prepare({"v": [AGREE[2], "Somewhat agree", AGREE[3]] * 2}).table).X[:3, 0]
    assert new[0] < new[1] < new[2]


@pytest.mark.parametrize("declined", ["99 - Refused", "9: Don't know", "Don't know / Not sure"])
def test_no_answer_is_a_gap_whatever_its_code(prepare, declined):
    (feature,) = prepare({"v": ["1 - Poor", "2 - Fair", "3 - Good", declined] * 10}).features
    np.testing.assert_array_equal(feature.values[:4], [1, 2, 3, np.nan])


def test_ordered_answers_are_described_in_their_own_words(fit):
    result = fit({"q": [AGREE[0]] * 20 + [AGREE[2]] * 30 + [AGREE[4]] * 10})
    texts = [each["text"] for each in result.to_dict()["clusters"]]
    assert "q high, Strongly agree against Neither agree nor disagree overall" in texts


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"orders": {"v": ["a", "b"]}}, "Row 3 of the column 'v' is 'c', which is not among"),
        ({"orders": {"v": ["a", "A", "b"]}}, "two or more different answers"),
        ({"orders": {"v": "a,b,c"}, "types": {"v": "number"}}, "cannot be number"),
        ({"types": {"v": "ordinal"}}, "Give it, lowest first"),
    ],
)
def test_a_wrong_order_is_named(prepare, options, cause):
    with pytest.raises(InputError, match=cause):
        prepare({"v": list("abc") * 5}, **options)


@pytest.mark.parametrize("kind", ["category", "tags", "ordinal"])
def test_long_answers_that_begin_alike_differ_in_a_chart(kind):
    answers = [
        f"I would rather take the train than the car when it is {end}" for end in ("wet", "dark", "far")
    ]
    options = ColumnOptions(orders={"q": answers}) if kind == "ordinal" else ColumnOptions(types={"q": kind})
    (feature,) = prepare_table({"q": answers * 10}, options).features
    assert {name.split()[-1] for name in feature.histogram().axis["categories"]} == {"wet", "dark", "far"}


@pytest.mark.parametrize(
    "scale",
    [
        ["Not at all important", "Not important", "Neutral", "Important", "Very important"],
        ["Not useful", "Neutral", "Somewhat useful", "Moderately useful", "Fairly useful"],
        ["Never", "Rarely", "Seldom", "Often", "Frequently"],
        ["Very bad", "Very poor", "Average", "OK"],
        ["Completely disagree", "Extremely disagree", "Neutral", "Extremely agree", "Completely agree"],
        ["Moderately unlikely", "Somewhat unlikely", "Somewhat likely", "Moderately likely"],
    ],
    ids=lambda scale: scale[0],
)
def test_shades_of_one_step_are_two_ranks_where_both_are_used(read, scale):
    assert read(scale * 5).values[: len(scale)].tolist() == list(range(1, len(scale) + 1))


def test_two_spellings_of_one_step_are_one_rank(read):
    assert read(["Low", "Med", "Medium", "High"] * 5).values[:4].tolist() == [1, 2, 2, 3]


@pytest.mark.parametrize("stray", ["Agre", "depends on the day"])
def test_a_stray_answer_is_missing_and_leaves_the_scale_in_order(prepare, stray):
    prepared = prepare({"v": [*AGREE[:4] * 30, AGREE[4], stray], "w": np.arange(122) / 7})
    np.testing.assert_array_equal(prepared.features[0].values[-4:], [3, 4, 5, np.nan])
    assert any(stray in note for note in prepared.notes)


def test_a_common_answer_off_the_scale_makes_categories(kind_of):
    assert kind_of(AGREE * 30 + ["It depends"] * 10) == "category"
