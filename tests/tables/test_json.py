"""JSON documents, and records within records or cells."""

import io
import json

import pandas as pd
import polars as pl
import pytest

from formicary._columns.prepared import prepare_table
from formicary._core.errors import InputError
from formicary._files import decoding, limits, nested
from formicary._files.reading import read_batches, read_table
from formicary._files.table import ReadOptions

COLUMNS = {"x": [1.5, 2.5, None, 4.0, 9.0, 7.5], "id": [2**62 + n for n in range(6)], "t": list("abcabc")}
FRAME = pd.DataFrame(COLUMNS)
RECORDS = pl.DataFrame(COLUMNS).to_dicts()
DOCUMENTS = {
    "records": json.dumps(RECORDS),
    "indented": json.dumps(RECORDS, indent=2),
    "under a key": json.dumps({"count": 6, "errors": [], "tags": ["a"], "results": RECORDS}),
    "under two keys": json.dumps({"hits": {"total": {"value": 6}, "hits": RECORDS}}, indent=1),
    "after a heading": json.dumps([{"page": 1}, RECORDS]),
    "one after another": "\n".join(json.dumps(each, indent=1) for each in RECORDS),
    "fenced": f"// Exported\n```json\n{json.dumps(RECORDS, indent=1)}\n```\n",
    "columns and rows": json.dumps(
        {"columns": [{"name": each} for each in COLUMNS], "rows": [list(each.values()) for each in RECORDS]}
    ),
    "by column": json.dumps(COLUMNS),
    "rows below names": json.dumps([list(COLUMNS), *(list(each.values()) for each in RECORDS)]),
    "split with no index": FRAME.to_json(orient="split", index=False),
    "table": FRAME.to_json(orient="table", index=False),
    **{orient: FRAME.to_json(orient=orient) for orient in ("columns", "index", "split")},
}


@pytest.mark.parametrize("form", DOCUMENTS)
def test_each_document_is_the_same_table(table_of, form):
    table = table_of(DOCUMENTS[form])
    assert (table.cells.to_dict(as_series=False), table.notes) == (COLUMNS, ())


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
@pytest.mark.parametrize("index", [[7], [7, 3], ["ann", "bo", "cy", "di"]])
def test_pandas_index_is_kept_and_a_few_rows_are_rows(table_of, orient, index):
    frame = pd.DataFrame({"x": 1.5, "y": 2.5, "z": 4}, index=index)
    table = table_of(frame.to_json(orient=orient))
    assert table.cells.drop(table.saved_index).to_dict(as_series=False) == frame.to_dict("list")
    keys = [table.cells[name].cast(pl.String).to_list() for name in table.saved_index]
    assert keys == [list(map(str, index))] * (orient != "records")


def test_bare_values(table_of):
    assert table_of("[[1, 2.5], [3, null]]").cells.rows() == [(1, 2.5), (3, None)]
    assert table_of('["a, b", "c"]').cells.rows() == [("a, b",), ("c",)]
    assert table_of('{"x": 1, "v": [1, 2], "a": {"b": 3}}').cells.rows() == [(1, [1, 2], 3)]


def test_two_lists_are_named(table_of):
    document = json.dumps({"data": {"shops": RECORDS[:4]}, "people": RECORDS})
    with pytest.raises(InputError, match=r"'people' \(6 rows\), 'data.shops' \(4 rows\).*--sheet"):
        table_of(document)
    assert table_of(document, sheet="data.shops").cells.height == 4
    table = table_of(json.dumps({"links": [{"next": 2}], "people": RECORDS}))
    assert (table.cells.height, "'links'" in table.notes[0]) == (6, True)


USAGE = [
    {"calls": 3, "data": {"gb": 1.125}},
    None,
    {"calls": 5, "sms": "no"},
    {"data": {"gb": 2.25}, "calls": 4},
]
NESTED = [{"age": age, "usage": each} for age, each in zip([30, 41, 25, 62], USAGE, strict=True)]


def in_cells(spelt):
    return pd.DataFrame(NESTED).assign(usage=[each and spelt(each) for each in USAGE]).to_csv(index=False)


def in_parquet():
    pl.DataFrame(NESTED).write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "source",
    [
        json.dumps(NESTED),
        "\n".join(map(json.dumps, NESTED)),
        in_cells(json.dumps),
        in_cells(str),
        in_cells(lambda each: str(each).replace("3", "np.int64(3)")),
        in_cells(lambda each: json.dumps(each, indent=1)),
        in_parquet(),
        NESTED,
        pd.DataFrame(NESTED),
    ],
    ids=range(9),
)
def test_nested_members_are_columns_with_dotted_names(read, values_of, source):
    prepared = read(source) if isinstance(source, str | bytes) else prepare_table(source)
    assert values_of(prepared) == {
        "age": [30, 41, 25, 62],
        "usage.calls": [3, None, 5, 4],
        "usage.data.gb": [1.125, None, None, 2.25],
    }
    assert prepared.table.cells["usage.sms"].to_list() == [None, None, "no", None]


def test_cells_are_kept_and_their_members_are_added_once(table_of):
    table = table_of(in_cells(json.dumps))
    assert table.cells.columns == ["age", "usage", "usage.calls", "usage.data.gb", "usage.sms"]
    assert json.loads(table.cells["usage"][0]) == USAGE[0]
    assert table_of(table.cells.write_csv()).cells.equals(table.cells)


def test_a_late_key_and_a_broken_cell(tmp_path, monkeypatch):
    cells = [json.dumps({"a": n}) for n in range(400)] + ['{"a": 1, "cut', '{"late": 7}']
    pl.DataFrame({"n": range(402), "p": cells}).write_csv(tmp_path / "t")
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 2000)
    *others, last = read_batches(tmp_path / "t", ReadOptions())
    assert {tuple(batch.schema) for batch in others} == {("n", "p", "p.a", "p.late")}
    assert last.cells[-3:, 2:].rows() == [("399", None), (None, None), (None, "7")]
    assert "Row 402 of the column 'p' is not whole JSON" in last.notes[0]


def test_records_keyed_by_ids_give_their_commonest_members(monkeypatch):
    monkeypatch.setattr(nested, "MOST_MEMBERS", 1)
    table = read_table({"p": [json.dumps({f"id{n}": 1, "all": n}) for n in range(9)]})
    assert (table.cells.columns, "10 different members" in table.notes[0]) == (["p", "p.all"], True)


@pytest.mark.parametrize(
    "form",
    ["[{}]", '{{"a": {0}}}\n{{"a": {0}}}', lambda each: pl.DataFrame({"n": 1, "p": [each] * 3}).write_csv()],
)
def test_nesting_has_a_limit(table_of, form):
    def nest(depth):
        text = '{"k[{":' * depth + "1" + "}" * depth
        return table_of(form(text) if callable(form) else form.format(text))

    assert nest(limits.MAX_NESTING - 1).cells.columns[-1].count("k") == limits.MAX_NESTING - 1
    for depth in (limits.MAX_NESTING + 1, 20_000):
        with pytest.raises(InputError, match="deeper than the limit of 20"):
            nest(depth)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"x": 1},\n {"x": }]', "not whole JSON.* line 2"),
        ("[]", "no rows"),
        (" " * 99 + "[{}]", "JSON Lines"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(table_of, monkeypatch, content, cause):
    monkeypatch.setattr(limits, "MAX_JSON_LENGTH", 100)
    with pytest.raises(InputError, match=cause):
        table_of(content)


PAIRS = [[n, n / 2] for n in range(30)]
FLAT = [{"a": a, "b": b} for a, b in PAIRS]


@pytest.mark.parametrize(
    "document",
    [
        [{"page": 1, "items": FLAT[:15]}, {"page": 2, "items": FLAT[15:]}],
        [FLAT[:15], FLAT[15:]],
        [{"type": "header"}, {"type": "table", "data": FLAT}],
        {"fields": ["a", "b"], "data": PAIRS},
        {"meta": {"view": {"columns": [{"name": "a"}, {"name": "b"}]}}, "data": PAIRS},
        {"title": "run", "a": [a for a, _ in PAIRS], "b": [b for _, b in PAIRS]},
    ],
)
def test_pages_and_names_that_lie_elsewhere(table_of, document):
    assert table_of(json.dumps(document)).cells.to_dicts() == FLAT


def test_customers_are_not_pages_of_their_orders(table_of):
    assert table_of(json.dumps([{"age": n, "orders": FLAT[:6]} for n in range(20)])).cells.height == 20
