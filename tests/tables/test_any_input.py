"""Seeded property tests: any file ends in a result or a clear error, and a sound one in the right result."""

import csv
import gzip
import io
import os

import numpy as np
import pandas as pd
import pytest

from formicary._core.errors import InputError

ROUNDS = int(os.environ.get("FORMICARY_FUZZ_ROUNDS", "40"))
PIECES = [
    *("1", "-2.5", "3,750", "1.200", "007", "1e308", "-1e140", "5e-324", "inf", "nan", "NA", "", " ", "?"),
    *("2024-01-31", "01/02/03", "31.12.99 23:59", "12:30", "5 kg", "$4", "(3)", "7%", "yes", "no", "\u0663"),
    *(
        "x",
        "id",
        "Total",
        "# ",
        "größe",
        "*",
        "^a$",
        '"',
        "'",
        "=1",
        "\0",
        "\ufeff",
        "\t",
        ";",
        ",",
        "\r",
        "\n",
    ),
]
FRAME = pd.DataFrame({"x": [1.5, 2.5, 7, 9], "t": list("abab"), "d": pd.date_range("2024", periods=4)})


def ends_well(read, content):
    try:
        prepared = read(content)
    except InputError as error:
        return len(str(error).split()) >= 3
    return np.isfinite(prepared.X).all() and len(prepared.X) == prepared.table.cells.height > 0


@pytest.mark.filterwarnings("error")
def test_any_text(read):
    for seed in range(3 * ROUNDS):
        rng = np.random.default_rng(seed)
        pools = [rng.choice(PIECES, rng.integers(1, 5)) for _ in range(rng.integers(1, 4))]
        separator = str(rng.choice(list(",;\t ")))
        rows = [separator.join(rng.choice(pool) for pool in pools) for _ in range(rng.integers(1, 14))]
        text = "\n".join([separator.join("abc"[: len(pools)])] * (seed % 2) + rows)
        assert ends_well(read, text), text


def saved_as(kind):
    file = io.BytesIO()
    if kind == "npy":
        np.save(file, np.arange(12.0).reshape(4, 3) ** 0.5)
    elif kind == "gzip":
        file.write(gzip.compress(FRAME.to_csv().encode("utf-16"), mtime=0))
    elif kind == "zip":
        FRAME.to_csv(file, compression={"method": "zip", "archive_name": "t.csv"})
    elif kind == "json":
        FRAME.to_json(file, orient="records", lines=True, date_format="iso")
    elif kind == "document":
        FRAME.to_json(file, orient="split", date_format="iso")
    elif kind == "cells":
        FRAME.assign(p=[{"a": n, "b": {"c": [n]}} for n in range(4)]).to_csv(file)
    elif kind == "stata":
        FRAME.astype({"t": "category"}).to_stata(file, time_stamp=FRAME["d"][0])
    elif kind == "market":
        file.write(b"%%MatrixMarket matrix coordinate real general\n3 2 3\n1 1 1.5\n2 2 4\n3 1 7\n")
    elif kind == "libsvm":
        file.write(b"1 1:2.5 3:4\n0 2:1.5\n1 1:7 2:3\n")
    elif kind == "feather":
        FRAME.to_feather(file)
    elif kind == "arff":
        file.write(b"@relation r\n@attribute 'x' real\n@attribute t {a,b}\n@data\n1,a\n?,'b'\n{0 3}\n")
    else:
        getattr(FRAME, f"to_{kind}")(file, index=False)
    return file.getvalue()


TEXT_KINDS = ["csv", "gzip", "zip", "json", "document", "cells", "arff", "market", "libsvm"]


@pytest.mark.parametrize("kind", [*TEXT_KINDS, "excel", "parquet", "feather", "npy", "stata"])
def test_any_damaged_file(read, kind):
    whole = saved_as(kind)
    for seed in range(ROUNDS // 4 if kind in ("document", "cells", "libsvm", "feather", "stata") else ROUNDS):
        rng = np.random.default_rng(seed)
        data = bytearray(whole[: rng.integers(1, len(whole))] if seed % 4 == 0 else whole)
        data[rng.integers(len(data))] = rng.integers(256)
        assert ends_well(read, bytes(data)), seed


def test_any_dialect_gives_the_numbers_that_were_written(read, values_of):
    for seed in range(ROUNDS):
        rng = np.random.default_rng(seed)
        numbers = (rng.normal(size=(12, 3)) * 10.0 ** rng.integers(0, 7, 3)).round(2)
        group, mark = [("", "."), (",", "."), (".", ","), ("", ","), (" ", ",")][rng.integers(5)]
        marks = str.maketrans({",": group, ".": mark})
        file = io.StringIO()
        quoting = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][rng.integers(2)]
        writer = csv.writer(file, delimiter=str(rng.choice(list(",;\t|"))), quoting=quoting)
        writer.writerows([[], [["Übersicht 2024"], []], [["Übersicht", "", ""]]][rng.integers(3)])
        writer.writerows(
            [["ä", "b c", "d"], *([f"{x:,.2f}".translate(marks) for x in row] for row in numbers)]
        )
        data = file.getvalue().encode(str(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
        assert values_of(read(data)) == dict(zip(["ä", "b c", "d"], numbers.T.tolist(), strict=True)), seed
