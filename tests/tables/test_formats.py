"""Packed files, Arrow, JSON Lines, ARFF, and the encodings of text."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from formicary._columns.prepared import ColumnOptions, prepare_table
from formicary._core.errors import InputError
from formicary._files import decoding, delimited, limits
from formicary._files.reading import read_batches, read_table
from formicary._files.table import ReadOptions

CSV = "größe,y\n1.5,20\n2.5,31\n".encode()
ARFF = """% Made up, for a test
@RELATION 'two words'

@attribute 'body mass' REAL
@ATTRIBUTE legs\tinteger [0,8] % A range, as KEEL writes it
@attribute region{NA, 'far, east'}
@attribute "note" string
@data
"""
DATED = '@relation r\n@attribute day date "{}"\n@data\n"{}"\n?\n'


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda data: zipped({"d/": b"", "d/t.csv": data, "__MACOSX/d/._t.csv": b"\0\5"}),
}


@pytest.mark.parametrize("kind", PACKERS)
def test_packed_text(table_of, kind):
    assert table_of(PACKERS[kind](CSV)).cells.equals(table_of(CSV).cells)
    with pytest.raises(InputError, match="damaged"):
        table_of(PACKERS[kind](CSV)[:-12])


def test_a_zip_of_several_files_names_them(table_of):
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv'"):
        table_of(zipped({"a.csv": CSV, "b.csv": CSV}))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("utf-8-sig", "✓ ✗"), ("utf-8", "✓ ✗"), ("utf-16", "✓ ✗"), ("cp1252", "Ü18 U18"), ("cp1252", "5€ ±°")],
)
def test_symbols_keep_their_spelling(table_of, encoding, words):
    rows = [(str(n), *[words.split()[n % 2]] * 3) for n in range(50)]
    table = table_of(("n,a,b,c\n" + "".join(",".join(row) + "\n" for row in rows)).encode(encoding))
    assert (table.cells.columns, table.cells.rows()) == (list("nabc"), rows)


def test_json_lines_have_one_schema_in_every_batch(tmp_path, monkeypatch):
    rows = [{"x": n, "v": [n, 1]} for n in range(40)] + [{"x": float("nan"), "v": [0.5, 1], "late": "NaN"}]
    rows.append({"x": 2.5})
    (tmp_path / "rows").write_text("# Exported\n" + "\n".join(map(json.dumps, rows)))
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 200)
    batches = list(read_batches(tmp_path / "rows", ReadOptions()))
    assert len(batches) > 3
    for batch in batches:
        assert batch.cells.schema == {"x": pl.Float64, "v": pl.List(pl.Float64), "late": pl.String}
    table = read_table(tmp_path / "rows")
    assert table.cells.tail(3).rows() == [(39, [39, 1], None), (None, [0.5, 1], "NaN"), (2.5, None, None)]
    assert table.rows.tolist() == list(range(2, 44))


def test_json_values_of_two_types_are_kept_as_text(table_of):
    assert table_of('{"x": 1.5}\n{"x": "n/a"}\n{"x": 2}\n').cells["x"].to_list() == ["1.5", "n/a", "2"]


def test_arff(table_of):
    table = table_of(
        ARFF + "3.750, 4, NA, 'it\\'s 5%'\n% Skipped\n?,2,'far, east','?' % Why\n{1 6, 3 \"a, b\"}\n{}"
    )
    assert table.cells.columns == ["body mass", "legs", "region", "note"]
    assert table.cells.rows() == [
        ("3.750", "4", "NA", "it's 5%"),
        (None, "2", "far, east", "?"),
        ("0", "6", "NA", "a, b"),
        ("0", "0", "NA", None),
    ]
    assert table.cells["region"].dtype == pl.Categorical
    assert (table.stored_numbers, table.rows.tolist()) == ({"body mass", "legs"}, [9, 11, 12, 13])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ARFF, "no rows of data"),
        (ARFF + "1,2,NA", "Row 9 .* 3 values, but the ARFF header declares 4"),
        (ARFF + "1,2,NA,a, {5}", "ARFF instance weight"),
        (ARFF + "{4 1}", "attribute 4"),
        (ARFF.replace("string", "relational"), "Row 7 .* ARFF attribute"),
        (ARFF.replace("@data", ""), "ARFF.*@data"),
        ('{"x": 1}\n{"x": \n', "JSON Lines"),
        (DATED.format("dd/MM/yyyy", "31/02/2024"), "Row 4 .* '31/02/2024' .* format"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(table_of, content, cause):
    with pytest.raises(InputError, match=cause):
        table_of(content)


@pytest.mark.parametrize("pack", [bytes, *PACKERS.values()])
def test_too_many_cells_are_refused_before_any_is_parsed(table_of, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    monkeypatch.delattr(delimited, "_batches")
    with pytest.raises(InputError, match="limit of 100 cells"):
        table_of(pack(b"x,y\n" + b"1.5,2\n" * 51))


@pytest.mark.parametrize(
    ("head", "row"),
    [("x,y,z,t\n", '1,2,3,"a\nb"\n\n,,,\n'), (ARFF, "1,2,NA,a\n\n"), ("", '{"x":1,"y":2,"z":3,"t":4}\n\n')],
)
def test_only_rows_count_towards_the_limit(table_of, monkeypatch, head, row):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    assert table_of(head + row * 25).cells.shape == (25, 4)
    with pytest.raises(InputError, match="limit of 100 cells"):
        table_of(head + row * 26)


def arrow_stream(frame, file):
    with pa.ipc.new_stream(file, (table := pa.table(frame)).schema) as writer:
        writer.write_table(table, max_chunksize=1)


SAVERS = {
    "parquet": pd.DataFrame.to_parquet,
    "xlsx": lambda frame, file: frame.to_excel(file, index=False),
    "npy": lambda frame, file: np.save(file, frame.to_records(index=False)),
    "feather": pd.DataFrame.to_feather,
    "arrow stream": arrow_stream,
    "polars' arrow": lambda frame, file: pl.from_pandas(frame).write_ipc(file),
}


@pytest.mark.parametrize("kind", SAVERS)
def test_each_binary_format_packed_or_not(read, values_of, kind):
    columns = {"x": [1.5, 2.5, 7], "y": [9, 4, 5]}
    SAVERS[kind](pd.DataFrame(columns), file := io.BytesIO())
    for pack in (bytes, *PACKERS.values()):
        assert values_of(read(pack(file.getvalue()))) == columns


def test_a_packed_file_is_not_unpacked_past_the_limit(table_of, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 10_000)
    np.save(file := io.BytesIO(), np.zeros(10_000))
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        table_of(gzip.compress(file.getvalue()))


def test_an_arrow_file_keeps_its_order_and_index_in_every_batch(tmp_path, monkeypatch):
    sizes = pd.Categorical(list("MSLM") * 5, list("SML"), ordered=True)
    frame = pd.DataFrame({"size": sizes}, index=pd.Index(np.arange(20) ** 2, name="key"))
    frame.to_feather(tmp_path / "t", chunksize=2)
    monkeypatch.setattr(limits, "BATCH_CELLS", 6)
    batches = list(read_batches(tmp_path / "t", ReadOptions()))
    assert [row for batch in batches for row in batch.rows] == list(range(1, 21))
    assert [(b.schema["size"], b.saved_index) for b in batches] == [(pl.Enum(list("SML")), {"key"})] * 5


def test_an_opendocument_sheet(table_of):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = "".join(f"<table:table-row>{cell.format(n)}{cell.format(n / 2)}</table:table-row>" for n in (7, 3))
    files = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<m/>"}
    book = zipped(files | {"content.xml": f'<o><table:table table:name="s">{rows}</table:table></o>'})
    assert table_of(book).cells.rows() == [("7", "3.5"), ("3", "1.5")]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "年龄 消费 地区 华东 华南"),
        ("big5", "年齡 消費 地區 台北 高雄"),
        ("cp949", "나이 금액 지역 서울 부산"),
        ("cp932", "年齢 金額 地域 東京 ほっかいどう"),
        ("cp1251", "возраст доход город Москва Омск"),
        ("cp1252", "café País £ José ñ"),
        ("cp1252", "Größe año £ Zürich 5°"),
    ],
)
def test_other_encodings_are_read_and_named(table_of, encoding, words):
    *names, one, other = words.split()
    text = ",".join(names) + f"\n1,2,{one}\n3,4,{other}" * 20
    table = table_of(text.encode(encoding))
    assert (table.cells.columns, table.cells[:2, 2].to_list()) == (names, [one, other])
    assert [f"'{names[0]}'" in note and "encoding" in note for note in table.notes] == [True]
    assert table_of(text.encode(encoding), encoding=encoding).notes == table_of(text).notes == ()


@pytest.mark.parametrize(
    ("ids", "dtype"), [([2**62 + 1, 7], pl.Int64), ([2**64 - 1, 7], pl.UInt64), ([2**64 - 1, -7], pl.String)]
)
def test_long_ids_in_json_lines_are_whole(table_of, ids, dtype):
    column = table_of("\n".join(json.dumps({"a": {"id": each}}) for each in [*ids, None])).cells["a.id"]
    assert (column.dtype, column.cast(pl.String).to_list()) == (dtype, [*map(str, ids), None])


def test_infinity_in_json_lines(table_of):
    rows = [{"x": x, "t": "to Infinity"} for x in (1.5, np.inf, -np.inf)]
    assert table_of("\n".join(map(json.dumps, rows))).cells.to_dicts() == rows


@pytest.mark.parametrize(
    ("pattern", "cell", "right"),
    [
        ("dd/MM/yyyy", "01/02/2024", datetime(2024, 2, 1)),
        ("M/d/yy h:mm a", "1/2/24 3:04 PM", datetime(2024, 1, 2, 15, 4)),
        ("yyyy-dd-MM'T'HH:mm:ss.SSS", "2024-01-02T03:04:05.600", datetime(2024, 2, 1, 3, 4, 5, 600_000)),
        ("yyyyMM", "202402", datetime(2024, 2, 1)),
        ("d MMM yyyy HH Z", "1 Feb 2024 03 +0200", datetime(2024, 2, 1, 1, tzinfo=UTC)),
        ("HH:mm", "12:30", "12:30"),
    ],
)
def test_arff_dates_follow_the_declared_format(table_of, pattern, cell, right):
    assert table_of(DATED.format(pattern, cell)).cells["day"].to_list() == [right, None]


@pytest.mark.parametrize("head", ["@relation r\n@attribute x real\n@attribute c {+,-}\n@data\n", "x,c\n"])
def test_a_class_named_minus_is_a_class(table_of, head):
    table = table_of(head + "1.5,+\n2.5,+\n7,-\n9,?\n")
    assert prepare_table(table, ColumnOptions(truth="c")).truth.tolist() == [0, 0, 1, -1]


def test_a_wrong_guess_of_the_encoding_shows_itself(table_of):
    data = "długość,y\n1.5,2\n2.5,7\n".encode("cp1250")
    assert f"'{table_of(data).cells.columns[0]}'. If that is wrong" in table_of(data).notes[0]
    assert table_of(data, encoding="cp1250").cells.columns == ["długość", "y"]
