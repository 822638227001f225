"""Names and rules are read back from their words, as a reader would, and checked against the table."""

import itertools
import json
import operator
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import haversine_distances

from formicary._columns.kinds.category import Category
from formicary._columns.kinds.number import Number
from formicary._columns.prepared import ColumnOptions, prepare_table
from formicary._explanation.clusters import describe_clusters, with_names

GRADES = ["never", "rarely", "sometimes", "often", "always"]
SIGNS = {"=": operator.eq, "!=": operator.ne, ">=": operator.ge, "<=": operator.le}


def mixed_table(seed, n):
    rng = np.random.default_rng(seed)
    k = rng.integers(2, 8)
    y = rng.choice(k, n, p=rng.dirichlet(np.full(k, 3)))

    def leaning():
        return rng.normal(0, rng.choice([0.5, 1, 3]), k)[y] + rng.normal(size=n)

    minutes = (leaning() * 120).astype(int) % 1440
    columns = {
        "spend": np.exp(leaning() / 2 + rng.integers(-4, 10)),
        "kids": leaning().round().clip(0, 4),
        "plan": np.array(["basic", "plus", "pro", "max"])[leaning().round().astype(int) % 4],
        "use": np.array(GRADES)[(leaning() + 2).round().clip(0, 4).astype(int)],
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta((leaning() * 40).round(), "D"),
        "at": [f"{each // 60:02}:{each % 60:02}" for each in minutes],
    }
    table = pd.DataFrame(columns)[rng.choice(list(columns), rng.integers(1, 5), replace=False)]
    table = table.mask(rng.random(table.shape) < rng.choice([0, 0.05]))
    return table, np.where(rng.random(n) < 0.02, -1, y)


def described(table, labels, **options):
    weights = dict.fromkeys(table.keys(), 1)
    return describe_clusters(prepare_table(table, ColumnOptions(weights=weights, **options)).features, labels)


def comparable(table, name, *words):
    """A column and some of its values, as things that compare in the column's order."""
    column, words = table[name], [each.strip('"') for each in words]
    if name == "use":
        return column.map(dict(zip(GRADES, range(5), strict=True))), *map(GRADES.index, words)
    read = {"spend": float, "kids": float, "joined": pd.Timestamp}.get(name, str)
    return column, *(read(each.replace(",", "")) for each in words)


def between(table, name, low, high):
    column, low, high = comparable(table, name, low, high)
    return (column >= low) & (column <= high) if low <= high else (column >= low) | (column <= high)


def compared(table, name, sign, word):
    column, value = comparable(table, name, word)
    return SIGNS[sign](column, value) & column.notna()


def meets_condition(table, text):
    if found := re.fullmatch(r"\((.*) or (.*)\)", text):
        return meets_condition(table, found[1]) | meets_condition(table, found[2])
    if found := re.fullmatch(r"(\w+) is (missing|present)", text):
        return table[found[1]].isna() == (found[2] == "missing")
    if found := re.fullmatch(r"(\w+) in \((.*)\)", text):
        return table[found[1]].isin(json.loads(f"[{found[2]}]"))
    if found := re.fullmatch(r"(.+) <= (\w+) <= (.+)", text):
        return between(table, found[2], found[1], found[3])
    if found := re.fullmatch(r"(\w+) from (.+) to (.+)", text):
        return between(table, *found.groups())
    return compared(table, *text.split(" ", 2))


def meets_term(table, text):
    first, rest = text.split(" ", 1)
    if first in ("high", "late", "low", "early"):
        (column,) = comparable(table, rest)
        return column > column.median() if first in ("high", "late") else column < column.median()
    name = first.removesuffix(":")
    if rest in ("missing", "present"):
        return table[name].isna() == (rest == "missing")
    if name == "plan":
        return table[name].isin(rest.split(" or "))
    if found := re.fullmatch(r"(up to .+?) or (?!more|above)(.+)", rest):
        return meets_term(table, f"{name} {found[1]}") | meets_term(table, f"{name} {found[2]}")
    if found := re.fullmatch(r"from (.+)|(.+) or (?:more|above)", rest):
        return compared(table, name, ">=", found[1] or found[2])
    if rest.startswith("up to "):
        return compared(table, name, "<=", rest[6:])
    return between(table, name, *(rest.split(" to ") * 2)[:2])


@pytest.mark.parametrize(
    ("seed", "n"), [*((seed, 60 + 20 * seed) for seed in range(30)), (30, 20_000), (31, 20_000)]
)
def test_names_hold_for_four_fifths_and_rules_have_their_figures(seed, n):
    table, labels = mixed_table(seed, n)
    found = described(table, labels)
    for each in found:
        own = labels == each.cluster
        if each.name != f"group {each.cluster}":
            meets = np.all([meets_term(table, term) for term in each.name.split(", ")], axis=0)
            assert meets[own].mean() >= 0.8, each.name
        if each.rule:
            conditions = each.rule.text.split(" and ")
            assert len(conditions) <= 3
            meets = np.all([meets_condition(table, text) for text in conditions], axis=0)
            assert each.rule[1:] == pytest.approx((own[meets].mean(), meets[own].mean()), abs=1e-4), each.rule
    for one, other in itertools.permutations([each.name for each in found], 2):
        assert not f"{other} ".replace(",", " ").startswith(f"{one} ".replace(",", " "))


def test_groups_on_one_column_are_told_apart_by_their_ranges():
    items = Number("items", 10.0 * np.arange(5).repeat(5) + np.tile([-2, -1, 0, 1, 2], 5))
    found = describe_clusters([items], np.arange(5).repeat(5))
    assert [each.name for each in found] == [
        "items up to 2",
        "items 8 to 12",
        "items 18 to 22",
        "items 28 to 32",
        "items 38 or more",
    ]
    assert found[3].as_json()["rule"] == {"text": "28 <= items <= 32", "precision": 1, "recall": 1}


def test_a_rule_finds_the_corner_that_no_single_column_does():
    X = np.random.default_rng(0).integers(0, 10, (3, 2000)).astype(float)
    labels = ((X[0] >= 4) & (X[2] <= 5)).astype(int)
    features = [Number(name, values) for name, values in zip("abc", X, strict=True)]
    rule = describe_clusters(features, labels)[1].rule
    assert (set(rule.text.split(" and ")), *rule[1:]) == ({"a >= 4", "c <= 5"}, 1, 1)


def test_the_rows_of_a_sample_count_for_those_that_they_stand_for():
    plan = Category("plan", np.repeat([0, 0, 1], [50, 5, 45]), ("a", "b"))
    labels = np.repeat([0, 1], 50)
    rule = describe_clusters([plan], labels, stands_for=np.where(labels, 10.0, 1))[0].rule
    assert rule == ('plan = "a"', 0.5, 1)


def test_a_long_name_is_whole_and_gives_way_to_the_users():
    question, answer = "How did you first come to hear of the shop? " * 3, "From a friend or a neighbour " * 3
    labels = np.repeat([0, 1], 50)
    asked = Category(question, labels, (answer, "Online"))
    assert describe_clusters([asked], labels)[0].name == f"{question.strip()}: {answer.strip()}"
    found = describe_clusters([Number("mass", np.r_[0:50, 100:150].astype(float))], labels)
    assert [each.name for each in found] == ["low mass", "high mass"]
    assert [each.name for each in with_names(found, {1: "Low mass"})] == ["mass up to 50", "Low mass"]


def test_keywords_that_few_of_the_texts_have_are_not_claimed_for_all():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 200)
    varied = [f"{a}{b}{c}word" for a, b, c in itertools.product("bcdf", "aeiou", "lm")]
    texts = [f"refund {rng.choice(['invoice', 'money'])} case{n}" for n in range(200)]
    texts += [f"{rng.choice(varied)} thing{n}" for n in range(200)]
    alike, mixed = described({"body": texts}, labels, types={"body": "text"})
    assert alike.name.startswith("refund, ")
    assert mixed.name.startswith("mixed: ")


def signed(words):
    return [float(value) * (-1 if side in "SW" else 1) for value, side in re.findall(r"([\d.]+)°(\w)", words)]


def lies_in(words, places):
    if found := re.search(r"within ([\d.,]+) (k?m)", words):
        km = 6371.0088 * haversine_distances(np.radians(places), np.radians([signed(words)]))[:, 0]
        assert km.min() < km.mean() / 2
        return km <= float(found[1].replace(",", "")) / (1000 if found[2] == "m" else 1) + 1e-6
    south, north, west, east = signed(words)
    return (
        (south <= places[:, 0])
        & (places[:, 0] <= north)
        & ((places[:, 1] - west) % 360 <= (east - west) % 360)
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_place_is_told_where_its_rows_are(seed):
    rng = np.random.default_rng(seed)
    size, angles = 17 / 10.0 ** (seed % 3), rng.uniform(0, 1.6 * np.pi, 300)
    arc = size * np.c_[np.sin(angles), np.cos(angles)] + [5, 180 * (seed > 2)]
    towns = np.repeat([[-50, 60], [-50, 80]], 150, axis=0)
    places = np.r_[arc, towns, np.full((300, 2), 55)] + rng.normal(0, size / 50, (900, 2))
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    found = described({"lat": places[:, 0], "lon": places[:, 1]}, np.arange(3).repeat(300))
    assert [each.traits[0].kind for each in found] == ["extent", "extent", "near"]
    for each, own in zip(found, np.split(places, 3), strict=True):
        assert lies_in(each.text, own).mean() >= 0.9, each.text
        assert lies_in(each.name, own).mean() >= 0.8, each.name


def test_an_earlier_name_is_kept_only_while_it_is_true():
    features = [Number("mass", np.r_[0:50, 100:150].astype(float))]
    found = describe_clusters(features, np.repeat([0, 1], 50), earlier={0: "mass up to 50", 1: "low mass"})
    assert [each.name for each in found] == ["mass up to 50", "high mass"]


def test_tags_and_directions_are_named_by_what_their_rows_have():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], 100)
    uses = [";".join(rng.permutation(["SQL", ["R", "Python", "Python"][each]])) for each in labels]
    wind = (np.array([90, 0, 180])[labels] + rng.integers(-20, 21, 300)) % 360
    assert described({"uses": uses}, labels.clip(max=1))[0].rule == ('uses has "R"', 1, 1)
    north = described({"wind_dir": wind}, labels)[1]
    start, end = map(float, re.fullmatch(r"wind_dir (\d+)° to (\d+)°", north.name).groups())
    assert ((wind >= start) | (wind <= end)).tolist() == (labels == 1).tolist()


def test_among_many_clusters_each_is_still_told_from_its_neighbours():
    labels = np.arange(49).repeat(12)
    noise = np.random.default_rng(0).uniform(1, 4, (2, len(labels)))
    table = pd.DataFrame({"spend": 10 * (labels // 7) + noise[0], "kids": 10 * (labels % 7) + noise[1]})
    for each in described(table, labels):
        meets = np.all([meets_term(table, term) for term in each.name.split(", ")], axis=0)
        assert set(labels[meets]) == {each.cluster}
        assert each.rule[1:] == (1, 1)
