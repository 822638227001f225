"""Codes for no answer, blanks that mean something, and whole numbers that are codes."""

import numpy as np
import polars as pl
import pytest

N = 300
rng = np.random.default_rng(0)
Y = np.arange(N) % 3
RATING, AGE = rng.integers(1, 6, N), rng.integers(18, 71, N)
LEVEL, WARMTH = rng.lognormal(5, 0.6, N).round(1), rng.normal(5, 8, N).round(1)
NOISE = rng.normal(size=N)
SOME = np.arange(N) % 13 == 0


def coded(values, *codes):
    return np.where(SOME, np.resize(codes, N), values)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        *((RATING, codes) for codes in ([99], [-99], [-9], [97, 98, 99], [-9, -8], [77, 999], [-99, 99])),
        *((AGE, codes) for codes in ([999], [-1], [-9], [998, 999])),
        *((LEVEL, codes) for codes in ([-200], [-999.25], [99999], [-32768])),
        (WARMTH, [-9999]),
        (WARMTH, [999.9]),
        (RATING % 2, [99]),
    ],
)
def test_a_plain_code_is_missing_in_the_fit_and_in_new_rows(prepare, encode, values, codes):
    prepared = prepare({"v": coded(values, *codes)})
    np.testing.assert_array_equal(prepared.features[0].values, coded(values, np.nan))
    assert all(
        any(f"'v', {code} lies apart" in note and "was taken" in note for note in prepared.notes)
        for code in codes
    )
    new = encode(prepared, {"v": [str(codes[0]), str(values[1])]})
    assert (new.missing.blank.tolist(), new.X[1]) == ([0], prepared.X[1])
    assert not encode(prepared, {"v": [codes[0]]}, cells=False).missing.blank.size


@pytest.mark.parametrize(
    ("values", "code"),
    [(coded(RATING, 9), 9), (coded(AGE, 99), 99), (coded(RATING, -1), -1), (np.where(SOME, AGE, 999), 999)],
)
def test_a_doubtful_code_is_used_and_named(prepare, values, code):
    prepared = prepare({"v": values})
    np.testing.assert_array_equal(prepared.features[0].values, values)
    assert "'v'" in prepared.notes[0]
    assert f"missing=['{code}']" in prepared.notes[0]


@pytest.mark.parametrize(
    "values",
    [
        *(
            rng.integers(low, high, N)
            for low, high in ((0, 100), (1, 10), (-3, 4), (-1, 2), (-9, 30), (-1, 40))
        ),
        rng.choice([-2, -1, 1, 2], N),
        rng.choice([-1, 1], N),
        rng.choice([0, 99], N),
        rng.choice([29, 49, 99], N),
        np.r_[rng.poisson(1, N - 1), 9],
        np.minimum(AGE + 40, 99),
    ],
)
def test_a_value_that_belongs_to_its_column_is_no_code(prepare, values):
    prepared = prepare({"v": values})
    assert (prepared.features[0].values.tolist(), prepared.notes) == (values.tolist(), ())


def test_other_columns_settle_a_doubtful_code(prepare):
    nines = prepare({f"q{at}": coded(rng.permutation(RATING), 9) for at in range(3)})
    beside = prepare({"q": coded(RATING, 99), "age": coded(AGE, 99)})
    for prepared in (nines, beside):
        assert all((np.isnan(each.values) == SOME).all() for each in prepared.features)


def test_a_declared_number_keeps_its_code(prepare):
    assert prepare({"v": coded(RATING, 99)}, types={"v": "number"}).features[0].values[0] == 99


def test_a_wide_array_of_new_rows_has_its_codes_taken_out(prepare, encode):
    X = rng.normal(size=(60, 50)) * np.arange(1, 51) + 500
    X[:5, 0] = -9999
    prepared = prepare(X)
    np.testing.assert_allclose(encode(prepared, X).X, prepared.X)
    assert np.isnan(prepared.features[0].values[:5]).all()


@pytest.mark.parametrize("declined", ["99 - Missing", "99", "-9", "9 - Entfällt", "Not provided"])
@pytest.mark.parametrize("scale", [["1 - Poor", "2 - Fair", "3 - Good"], ["Poor", "Fair", "Good"]])
def test_a_code_is_no_rank(prepare, encode, scale, declined):
    prepared = prepare({"v": [*scale, declined] * 10})
    np.testing.assert_array_equal(prepared.features[0].values[:4], [1, 2, 3, np.nan])
    assert ("v", "unseen") not in encode(prepared, {"v": [declined]}).notes


def test_nine_is_a_rank_on_a_scale_that_reaches_it(read):
    scale = ["1 - Not at all", *"2345678", "9 - Very much"]
    assert read(scale * 5).values[:9].tolist() == list(range(1, 10))


@pytest.mark.parametrize("absent", ["Not Provided", "[deleted]", "(not set)", "99 - Missing"])
def test_a_stand_in_is_no_category(prepare, encode, absent):
    for answers, kind in ((["red", "blue", "deleted"], "category"), (["yes", "no", "no"], "boolean")):
        prepared = prepare({"v": [absent, *answers] * 5})
        assert (prepared.decisions[0].kind, (prepared.features[0].values[:4] < 0).tolist()) == (
            kind,
            [1, 0, 0, 0],
        )
        np.testing.assert_array_equal(encode(prepared, {"v": [absent, *answers]}).X, prepared.X[:4])


def test_no_answer_may_be_what_became_of_a_call(read):
    assert len(read(["Answered", "Busy", "No answer"] * 5).categories) == 3


def baskets(often, seldom, width=9):
    return rng.random((N, width)) < np.where(np.arange(width) * 3 // width == Y[:, None], often, seldom)


def table_of(matrix, **others):
    return {f"c{at}": column for at, column in enumerate(matrix.T)} | others


@pytest.mark.parametrize(
    "full",
    [
        baskets(0.9, 0.03) * rng.integers(3, 20, (N, 9)),
        baskets(0.9, 0.3) * rng.lognormal(4, 0.7, (N, 9)).round(2),
        baskets(0.15, 0.15) * rng.integers(1, 30, (N, 9)),
    ],
    ids=["counts", "amounts", "sparse"],
)
def test_the_blanks_of_a_pivot_are_zeros(prepare, encode, full):
    age = np.where(rng.random(N) < 0.12, np.nan, AGE)
    table = table_of(np.where(full > 0, full, np.nan), age=age)
    prepared, clean = prepare(table), prepare(table_of(full, age=age))
    np.testing.assert_array_equal(prepared.X, clean.X)
    np.testing.assert_array_equal(encode(prepared, table).X, clean.X)
    assert "a blank was taken as zero" in prepared.notes[0]


def test_a_total_shows_that_blanks_are_zeros_but_not_that_named_gaps_are(prepare):
    full = (rng.random((N, 3)) < 0.9) * rng.normal(100, 5, (N, 3)).round(2)
    table = table_of(np.where(full > 0, full.astype(str), ""), Total=full.sum(axis=1), x=NOISE)
    table["c0"][0] = "lost"
    table["Total"][1:6] += 50  # A few slips do not undo it.
    values = np.column_stack([each.values for each in prepare(table, missing=["lost"]).features[:3]])
    np.testing.assert_array_equal(values.ravel(), [np.nan, *full.ravel()[1:]])


def test_a_total_shows_nothing_of_rows_that_lack_it_too_or_of_ratings(prepare):
    scores = np.where(SOME[:, None], np.nan, rng.normal(100, 5, (N, 3)).round(2))
    ratings = np.where(rng.random((N, 3)) < 0.1, np.nan, rng.integers(1, 6, (N, 3)))
    for parts, total in ((scores, scores.sum(axis=1)), (ratings, np.nansum(ratings, axis=1))):
        np.testing.assert_array_equal(prepare(table_of(parts, Total=total)).features[0].values, parts[:, 0])


@pytest.mark.parametrize(
    ("values", "known", "is_told"),
    [
        (rng.lognormal(3, 1, (N, 6)), rng.random((N, 6)) < 0.85, False),
        (rng.normal(170, 8, (N, 6)), baskets(0.9, 0.1, 6), False),
        (rng.integers(0, 30, (N, 6)), baskets(0.9, 0.3, 6), False),
        (rng.lognormal(3, 1, (N, 6)), rng.random((N, 6)) < 0.6, True),
        (rng.lognormal(3, 1, (N, 6)), baskets(1, 0, 6), True),
        (rng.integers(1, 6, (N, 6)), baskets(0.9, 0.1, 6), True),
    ],
    ids=["few", "heights", "has zeros", "by chance", "three sources", "ratings"],
)
def test_other_blanks_stay_unknown(prepare, values, known, is_told):
    prepared = prepare(table_of(np.where(known, values, np.nan)))
    assert [np.isnan(each.values).tolist() for each in prepared.features] == (~known).T.tolist()
    assert any("If a blank means zero" in note for note in prepared.notes) == is_told


@pytest.mark.parametrize(
    "witness",
    [np.where(Y > 0, AGE, 0), np.where(Y > 0, "yes", "no"), np.array(["none", "car", "van"])[Y], 1 + (Y > 0)],
    ids=["count", "boolean", "category", "code"],
)
@pytest.mark.parametrize(
    "answers",
    [
        LEVEL,
        np.array(["Poor", "Fair", "Good"])[RATING % 3],
        np.array(["red", "blue", "green"])[RATING % 3],
        np.array(["yes", "no"])[RATING % 2],
        (np.datetime64("2024-01-01") + AGE).astype(str),
    ],
    ids=["number", "ordinal", "category", "boolean", "date"],
)
def test_a_blank_that_does_not_apply_is_a_value_of_its_own(prepare, encode, witness, answers):
    table = pl.DataFrame({"v": pl.Series(answers).scatter(np.flatnonzero(Y == 0), None), "w": witness})
    prepared = prepare(table, weights={"v": 1, "w": 0})
    (apart,), others = np.unique(prepared.X[Y == 0], axis=0), prepared.X[Y > 0]
    assert np.linalg.norm(others - apart, axis=1).min() > 0.3
    assert not prepared.missing.blank.size
    assert "as 'w' shows" in prepared.decisions[0].note
    np.testing.assert_allclose(encode(prepared, table.select("v")).X, prepared.X)


def test_only_a_column_in_use_bears_a_blank_out(prepare):
    table = {"v": np.where(Y > 0, WARMTH, np.nan), "x": NOISE, "w": np.array(["a", "b", "c"])[Y]}
    for prepared in (prepare(table, truth="w"), prepare(table | {"w": rng.permutation(table["w"])})):
        assert "filled from similar rows" in prepared.decisions[0].note


CATALOGUE = rng.choice(rng.integers(21_000, 90_000, 80), N)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        *(
            (name, CATALOGUE, "id")
            for name in ("SKU", "PLZ", "Item", "Account No", "product code", "store_id")
        ),
        ("What is your zip code?", CATALOGUE, "id"),
        ("Phone 2", CATALOGUE + 5_550_000_000, "id"),
        ("store_id", RATING, "id"),
        ("store_id", [f"STORE-{each}" for each in RATING], "id"),
        ("region_code", RATING, "category"),
        ("Store Number", 100 * RATING + 1, "category"),
        ("phone", np.array(["iPhone 15", "Pixel", "Galaxy"])[Y], "category"),
        ("Do you pay with your phone?", np.array(["Yes", "No", "No"])[Y], "boolean"),
        ("Which apps are on your phone?", np.array(["maps;mail", "mail;chess", "chess;maps"])[Y], "tags"),
        (
            "What would you change in your phone?",
            [f"I would like it {n} grams lighter" for n in range(N)],
            "text",
        ),
        *((name, AGE, "id") for name in ("bill_to_id", "created_by_id", "point_of_sale_id")),
        ("has_id", RATING % 2, "boolean"),
        *((name, RATING, "number") for name in ("phone", "How often do you show your ID?", "id_checks")),
        *(
            (name, CATALOGUE, "number")
            for name in ("seconds_on_phone", "median income by zip", "lines of code")
        ),
        ("chromosome number", AGE, "number"),
        ("item", AGE, "number"),
    ],
)
def test_a_name_and_the_values_together_make_a_code(kind_of, name, cells, kind):
    assert kind_of(cells, name) == kind


def test_long_numbers_that_recur_under_another_name_get_a_warning(prepare):
    assert f"'Ware' has {len(set(CATALOGUE))} long whole numbers" in prepare({"Ware": CATALOGUE}).notes[0]
    assert not prepare({"price": CATALOGUE, "v": CATALOGUE // 100 * 100}).notes
