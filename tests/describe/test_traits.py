import json

import numpy as np
import pytest

from formicary._columns.kinds.category import Category
from formicary._columns.kinds.date import Date
from formicary._columns.kinds.number import Number
from formicary._columns.prepared import prepare_table
from formicary._explanation.clusters import describe_clusters
from formicary._explanation.profile import profile

HALVES, THIRDS = np.repeat([0, 1], 50), np.repeat([0, 1, 2], 50)
STEPS = np.arange(50.0)


def number(name, *parts):
    return Number(name, np.concatenate(parts).astype(float))


def category(names, codes, counts):
    return Category("island", np.repeat(codes, counts), tuple(names))


def texts(features, labels):
    return [each.text for each in describe_clusters(features, labels)]


def test_numbers_are_low_mid_range_or_high_in_their_own_units():
    assert texts([number("mass", STEPS, 100 + STEPS, 200 + STEPS)], THIRDS) == [
        "mass low, 5 to 44 against 124 overall",
        "mass mid-range, 105 to 144",
        "mass high, 205 to 244 against 124 overall",
    ]


def test_a_large_cluster_is_not_compared_with_its_own_median():
    mass = number("mass", np.tile([1, 2], 40), np.full(20, 9))
    assert texts([mass], np.repeat([0, 1], [80, 20])) == [
        "mass low, up to 2 in 100% against 80% overall",
        "mass high, 9 against 2 overall",
    ]


def test_a_cluster_on_both_sides_of_another_is_extreme():
    x = number("x", np.tile([-9, 9], 25), np.linspace(-1, 1, 50))
    assert texts([x], HALVES)[0] == "x extreme, -9 or 9 in 100% against 50% overall"


def test_a_value_that_most_rows_have_is_told_by_its_share():
    calls = number("calls", np.zeros(50), np.zeros(26), np.arange(1, 25))
    assert texts([calls], HALVES) == [
        "calls low, 0 in 100% against 76% overall",
        "calls high, from 1 on in 48% against 24% overall",
    ]


def test_a_column_that_only_describes_is_told_though_another_parts_the_clusters():
    features = [number("mass", STEPS.repeat(10), 100 + STEPS.repeat(10))]
    features.append(category(["stayed", "left"], [0, 1, 0, 1], [450, 50, 350, 150]))
    features.append(number("noise", np.tile(STEPS, 20)))
    found = describe_clusters(features, HALVES.repeat(10), weights={"mass": 1})[1]
    assert [trait.column for trait in found.traits] == ["mass", "island"]
    assert found.traits[1].text == "island left 30% against 20% overall"


def test_the_outliers_of_a_sample_are_profiled_by_a_fair_choice_of_them():
    mass, labels = number("mass", [1, 2, 3, 10, 20, 900, 999]), np.repeat([0, -1], [3, 4])
    assert profile([mass], labels, outliers=np.array([3, 4])).lines[1].values[1] == 15


def test_a_lone_cluster_has_no_stability():
    (found,) = describe_clusters([number("x", STEPS)], np.zeros(50, int), np.ones(1))
    assert (found.stability, found.name) == (None, "all rows")


def test_categories_are_named_with_their_shares():
    island = category(["Biscoe", "Dream", "7"], [0, 1, 2, 0], [50, 25, 15, 10])
    assert texts([island], HALVES) == [
        "island Biscoe 100%",
        "island Dream 50%, 7 (30%) against 25%, 15% overall",
    ]


def test_dates_are_early_or_late():
    day = Date("laid", 86_400 * np.r_[STEPS, 365 + STEPS])
    assert texts([day], HALVES)[1] == "laid late, 1971-01-06 to 1971-02-14 against 1970-07-27 overall"


def test_missing_cells_can_be_what_sets_a_cluster_apart():
    assert texts([number("fee", STEPS * np.nan, STEPS)], HALVES) == [
        "fee missing in 100% against 50% overall",
        "fee present in 100% against 50% overall",
    ]


def test_only_the_column_that_differs_is_named_among_hundreds():
    X = np.random.default_rng(0).normal(size=(300, 100))
    X[123] += 6 * HALVES
    found = describe_clusters([number(f"x{at}", values) for at, values in enumerate(X)], HALVES)
    assert [[(trait.column, trait.kind) for trait in each.traits] for each in found] == [
        [("x123", "low")],
        [("x123", "high")],
    ]


def test_copies_of_one_column_do_not_crowd_out_the_one_that_tells_twins_apart():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(6), 100)
    size = 10 * (labels // 2) + rng.normal(size=600)
    features = [*(number(f"size{at}", size * at) for at in (1, 2, 3))]
    features.append(number("shade", 10 * (labels % 2) + rng.normal(size=600)))
    assert all("shade" in text and "size" in text for text in texts(features, labels))


def test_nothing_is_made_up_when_no_column_differs():
    same = [number("x", STEPS, STEPS)]
    assert texts(same, HALVES) == ["No single column sets it apart"] * 2
    assert texts(same, np.zeros(100, int)) == ["The table forms one group"]
    assert texts(same, np.full(100, -1)) == []


def test_sizes_count_outliers_in_the_whole_and_stability_goes_by_label():
    labels = np.r_[np.full(10, -1), HALVES[10:]]
    found = describe_clusters([number("x", STEPS, STEPS)], labels, np.array([0.9, 0.4]))
    assert [(each.size, each.share, each.stability) for each in found] == [(40, 0.4, 0.9), (50, 0.5, 0.4)]


def test_the_typical_row_is_central_has_the_usual_category_and_no_missing_cell():
    features = [number("x", [5, 1, 5, 9, 5, 4, 6]), number("y", [np.nan, 1, 5, 9, 5, 6, 4])]
    features.append(category("ab", [0, 1, 0], [2, 1, 4]))
    assert describe_clusters(features, np.zeros(7, int))[0].typical_rows[0] == 4


def test_a_rare_cluster_in_a_large_table_gets_exact_figures():
    labels = np.r_[np.zeros(200_000, int), np.ones(11, int)]
    x = number("x", np.arange(200_000), 1e6 + np.arange(11))
    common, rare = describe_clusters([x], labels)
    assert (common.traits[0].figures["low"], common.traits[0].figures["high"]) == (20_000, 179_999)
    assert rare.text == "x high, 1,000,001 to 1,000,009 against 100,005 overall"
    assert rare.typical_rows[0] == 200_005


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_figures_agree_with_numpy_and_fit_in_json(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(4, rng.integers(2, 300), p=[0.1, 0.65, 0.2, 0.05]) - 1
    values = (rng.normal(3 * labels, 1) * 10.0 ** rng.integers(-1, 9)).round()
    values[rng.random(len(labels)) < rng.random() ** 3] = np.nan
    codes = np.where(rng.random(len(labels)) < 0.7, labels, rng.integers(-1, 3, len(labels)))
    for each in describe_clusters([number("x", values), category("abc", codes, 1)], labels):
        inside = labels == each.cluster
        assert inside[list(each.typical_rows)].all()
        for trait in json.loads(json.dumps(each.as_json(), allow_nan=False))["traits"]:
            for name, rows in ("median", inside), ("overall_median", ...):
                assert name not in trait or trait[name] == np.nanmedian(values[rows])
            assert trait.get("share", 1) > trait.get("overall_share", 0)
            for named in trait.get("categories", []):
                held = codes == "abc".index(named["value"])
                assert (named["share"], named["overall_share"]) == (held[inside].mean(), held.mean())


def test_the_profile_of_a_time_of_day_goes_round_midnight():
    times = {"at": ["23:10", "23:50", "00:20", "00:40", "01:00", "11:00", "12:00", "13:00"]}
    (line,) = profile(prepare_table(times).features, np.repeat([0, 1], [5, 3])).lines
    assert line.values[1:] == ["00:20", "12:00"]
