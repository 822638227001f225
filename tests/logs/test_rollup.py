"""The table that a log becomes, against figures worked by hand or by a plain loop."""

import json
from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from formicary._columns.prepared import ColumnOptions
from formicary._files.reading import read_table
from formicary._files.table import ReadOptions
from formicary._parts.table import Parts, taken
from formicary._rollup.plan import Rollup
from formicary._rollup.rolling import for_entities, planned, roll_up, roll_up_new
from formicary._tasks.workers import Here

SHOP = """customer,day,amount,aisle,town
b,2024-01-01,10.10,Food,Leeds
 b ,2024-01-11,30.20,food ,Leeds
b,2024-01-31,-10.10,Food,
a,2024-01-05,5,Toys,York
a,2024-01-21,n/a,Food,York
a,2024-01-13,7,,York
,2024-03-01,99,Toys,Hull
N/A,2024-01-02,99,Toys,Hull
c,2024-01-03,8,Home,Bath
d,2024-01-04,-8,Home,Bath
"""


def rolled(source, per, **options):
    parts = Parts.of(read_table(source))
    plan = planned(parts, Here(1), ColumnOptions(per=per, **options))
    return roll_up(parts, Here(1), plan, (), ReadOptions())


def test_a_log_worked_by_hand(tmp_path):
    (tmp_path / "shop.csv").write_text(SHOP)
    table, plan = rolled(tmp_path / "shop.csv", "Customer", types={"aisle": "category"})
    assert table.cells.to_dict(as_series=False) == {
        "customer": ["a", "b", "c", "d"],
        "events": [3, 2, 1, 0],
        "days_since_last": [0, 10, 18, None],
        "days_active": [16, 10, 0, None],
        "total_amount": [12, 30.2, 8, -8],
        "average_amount": [6, 20.15, 8, None],
        "refund_share": [0, 0.333333, 0, 1],
        "aisle_food_share": [0.5, 1, 0, None],
        "aisle_toys_share": [0.5, 0, 0, None],
        "aisle_home_share": [0, 0, 1, None],
        "town": ["York", "Leeds", "Bath", "Bath"],
    }
    assert (plan.census, plan.refunds, plan.period.days) == ((10, 2, 2), "amount", 20)
    assert table.notes == ("Left out 2 rows of 10, with no 'customer'.",)
    assert Rollup.from_json(json.loads(json.dumps(plan.as_json()))) == plan


def test_any_order_and_any_batches_agree_with_a_plain_loop(purchases):
    log = purchases(60)
    table, plan = rolled(log, "customer_id")
    own = defaultdict(list)
    for who, *row in log.iter_rows():
        own[who].append(row)
    for row in table.cells.iter_rows(named=True):
        days, aisles, amounts = zip(*own[row["customer_id"]], strict=True)
        assert row["events"] == len(days)
        assert row["days_since_last"] == (log["day"].max() - max(days)).days
        assert row["total_amount"] == pytest.approx(sum(amounts))
        assert row["aisle_toys_share"] == pytest.approx(aisles.count("Toys") / len(days), abs=1e-6)
    shuffled = read_table(log.sample(fraction=1, shuffle=True, seed=1))
    batches = (taken(shuffled, rows) for rows in np.array_split(np.arange(log.height), 7))
    assert_frame_equal(roll_up_new(batches, plan, (), ReadOptions()).cells, table.cells, check_exact=True)


def test_a_long_european_file_gives_the_table_of_the_typed_frame(purchases, tmp_path):
    log = purchases(500)
    log.write_csv(tmp_path / "log.csv", separator=";", decimal_comma=True, date_format="%d/%m/%Y")
    table, _ = rolled(tmp_path / "log.csv", "customer_id")
    assert log.height > 10_000
    assert_frame_equal(table.cells.cast({"customer_id": pl.Int64}), rolled(log, "customer_id")[0].cells)


def test_lines_of_orders_give_orders_and_money():
    rng = np.random.default_rng(0)
    order = np.repeat(np.arange(60), 4)
    lines = {
        "line_id": np.arange(240),
        "user": order % 20,
        "order_id": order + 500,
        "ordered": np.datetime64("2024-01-01") + order,
        "shipped": np.datetime64("2024-01-03") + order,
        "Quantity": rng.integers(1, 9, 240),
        "UnitPrice": rng.uniform(1, 9, 240).round(2),
        "gift": rng.choice(["yes", "no"], 240),
        "events": rng.normal(2, 1.5, 240),
    }
    table, plan = rolled(lines, "user")
    first, own = table.cells.row(0, named=True), lines["user"] == 0
    assert (first["events_2"], first["order_id_count"], plan.clock) == (12, 3, "ordered")
    assert first["total_UnitPrice_x_Quantity"] == pytest.approx(
        lines["Quantity"][own] @ lines["UnitPrice"][own]
    )
    assert first["gift_share"] == pytest.approx(np.mean(lines["gift"][own] == "yes"), abs=1e-6)
    assert "total_UnitPrice" not in first
    assert plan.left_out.keys() == {"line_id", "shipped"}
    assert plan.refunds is None  # Some of `events` are below zero, as any measurement's may be.


def test_a_column_that_seldom_changes_is_kept_and_reported(purchases):
    log = purchases().with_columns(age=20 + pl.col("customer_id") % 50)
    log[0, "age"] = 99
    table, _ = rolled(log, "customer_id")
    assert table.cells["age"][log[0, "customer_id"]] == 99
    assert "'age' is taken as constant for each 'customer_id', but differs for 1 of 150" in table.notes[0]


def test_a_mix_or_an_average_of_noise_only_describes(purchases):
    log, rng = purchases(), np.random.default_rng(0)
    log = log.with_columns(till=rng.choice(["a", "b", "c"], log.height), wait=rng.exponential(9, log.height))
    table, _ = rolled(log, "customer_id")
    counting = set(table.cells.columns[1:]) - table.describing.keys()
    shares = {f"aisle_{each}_share" for each in ("food", "home", "toys")}
    assert counting == {"events", "days_since_last", "total_amount", *shares}


def test_cells_of_any_type_are_rolled_up():
    who = pl.int_range(40) % 4
    constants = {
        "none": pl.lit(None),
        "flag": who > 1,
        "money": who.cast(pl.Decimal(6, 2)),
        "word": pl.when(pl.int_range(40) > 3).then(who.cast(pl.String) + "x").cast(pl.Categorical),
        "born": pl.date(1990, 1, who + 1),
    }
    log = pl.select(who=who, stay=pl.duration(seconds=pl.int_range(40) * 30), **constants)
    table, _ = rolled(log, "who")
    assert_frame_equal(table.cells.select(*constants), log[4:8].select(*constants))
    assert table.cells["total_stay"].to_list() == [5400, 5700, 6000, 6300]


def test_an_option_about_a_column_of_the_log_reaches_those_made_from_it(purchases):
    options = ColumnOptions(per="customer_id", ignore=["aisle", "events"], weights={"Amount": 2})
    plan = planned(Parts.of(read_table(purchases(30))), Here(1), options)
    meant = for_entities(options, plan)
    assert not [each for each in plan.measures if each.source == "aisle"]
    assert (meant.ignore, meant.weights) == (["events"], {"total_amount": 2})
    with pytest.raises(ValueError, match="'amount' must have one value for each 'customer_id'"):
        for_entities(replace(options, truth="amount"), plan)


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([1, 2, 3], "nothing to roll up.*key='id'"),
        ([None] * 3, "No row .* has a value"),
        ([[1]] * 3, "not ids"),
    ],
)
def test_ids_that_make_no_log_are_refused(ids, message):
    with pytest.raises(ValueError, match=message):
        rolled(pl.DataFrame({"id": ids, "x": [1.5, 2, 4]}), "id")
