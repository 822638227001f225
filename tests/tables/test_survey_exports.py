"""Survey tools' exports and statistics packages' files: wording, bookkeeping and codes."""

import csv
import io
import json
import lzma
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

from formicary import cluster_table
from formicary._columns.prepared import ColumnOptions, prepare_table
from formicary._core.errors import InputError
from formicary._files.reading import read_table

CAMPS = np.tile([0, 1], 30)
RNG = np.random.default_rng(0)
ANSWERS = (1 + 3 * CAMPS[:, None] + RNG.integers(0, 2, (60, 3))).tolist()
WORDING = [
    "How is the price?",
    "Welcome.\n\nIt is short.\n\nYou may stop.\n\nIs it <b>tasty</b>?",
    "And the size?",
]
LABELS = [" ".join(each.split()) for each in WORDING]
# Days that may be months, and a duration and a place with groups of their own.
OWN = {
    "when": [f"{1 + n % 11}/{1 + n % 7}/2025 10:{n:02}" for n in range(60)],
    "took": [100 + 900 * (n // 30) + n % 7 for n in range(60)],
    "north": [41.5 + 10 * (n // 30) + n / 100 for n in range(60)],
    "id": [f"R_{n * 7919:08}" for n in range(60)],
    "mail": ["anonymous"] * 60,
}
QUALTRICS = ["StartDate", "Duration (in seconds)", "LocationLatitude", "ResponseId", "RecipientEmail"]
SPELT_OUT = ["Start Date", "Duration (in seconds)", "Location Latitude", "Response ID", "Recipient Email"]
CODES = ["Q1", "Q2", "Q3"]
EXPORTS = {
    "Qualtrics": (
        OWN,
        [QUALTRICS + CODES, SPELT_OUT + WORDING, [json.dumps({"ImportId": n}) for n in range(8)]],
    ),
    "Qualtrics, two rows": (OWN, [QUALTRICS + CODES, SPELT_OUT + WORDING]),
    "Qualtrics, old": (OWN, [["V1", "V2", "V3", "V4", "V5", *CODES], QUALTRICS + WORDING]),
    "Google Forms": (["when", "mail"], [["Timestamp", "Email Address", *WORDING]]),
    "Microsoft Forms": (
        ["took", "when", "when", "mail"],
        [["ID", "Start time", "Completion time", "Email", *WORDING]],
    ),
    "SurveyMonkey": (
        ["id", "took", "when"],
        [["Respondent ID", "Collector ID", "Start Date", *WORDING], ["", "", "", *["Response"] * 3]],
    ),
}


def export(tool):
    own, headings = EXPORTS[tool]
    rows = [[*(OWN[name][n] for name in own), *answers] for n, answers in enumerate(ANSWERS)]
    csv.writer(file := io.StringIO()).writerows(headings + rows)
    return file.getvalue()


@pytest.mark.parametrize("tool", EXPORTS)
def test_only_the_answers_count(read, values_of, tool):
    prepared = read(export(tool))
    questions = prepared.table.cells.columns[-3:]
    assert sorted(prepared.encoder.sources) == sorted(questions)
    assert np.transpose([values_of(prepared)[name] for name in questions]).tolist() == ANSWERS
    for decision, label in zip(prepared.decisions[-3:], LABELS, strict=True):
        assert getattr(decision, "label", decision.name).startswith(label)


def test_bookkeeping_describes_unless_it_is_asked_for(table_of):
    table, name = table_of(export("Qualtrics")), "Duration (in seconds)"
    prepared = prepare_table(table)
    assert (name in [each.name for each in prepared.features], prepared.notes) == (True, ())
    assert "Qualtrics" in prepared.decisions[1].note
    for options in (ColumnOptions(weights={name: 1}), ColumnOptions(columns=[name, "Q1"])):
        assert name in prepare_table(table, options).encoder.sources


@pytest.mark.parametrize(
    "names", [("Timestamp", "Pressure [hPa]"), ("Start time", "Completion time"), ("StartDate", "EndDate")]
)
def test_other_tables_have_no_bookkeeping(names):
    prepared = prepare_table(dict.fromkeys(names, 10.5 * CAMPS + RNG.normal(size=60)))
    assert sorted(prepared.encoder.sources) == sorted(names)


def test_the_wording_is_in_the_profile_and_the_report(tmp_path):
    (path := tmp_path / "survey.csv").write_text(export("Qualtrics"))
    result = cluster_table(path, method="kmeans", n_clusters=2)
    assert result.profile.filter(column="Q2")["label"].unique().to_list() == [LABELS[1]]
    assert result.to_dict()["columns"][-1]["label"] == LABELS[2]
    page = result._repr_html_()
    assert ("Q1: How is the price?" in page, "<b>tasty" in page or "&lt;b&gt;tasty" in page) == (True, False)
    assert result.predict(path).tolist() == result.labels.tolist()


CODED = pd.DataFrame(
    {
        "mood": [1, 2, 3, 8, 2] * 8,
        "town": [10, 30, 20, 10, 40] * 8,
        "score": [1, 7, 4, 2, 7] * 8,
        "age": [20.5, 999, 31, 44, 98] * 8,
        "lane": [3, 1, 2, 1, 3] * 8,
        "day": pd.to_datetime(["2024-01-31"] * 40).date,
    }
)
VALUE_LABELS = {
    "mood": {1: "glum", 2: "so-so", 3: "merry", 8: "Don't know"},
    "town": {10: "Ayr", 20: "Bude", 30: "Cork", 40: "Derry"},
    "score": {1: "not at all", 7: "very"},
    "age": {98: "Refused"},
}


def spss(frame, path, **options):
    measures = {"mood": "ordinal", "town": "nominal", "score": "ordinal", "age": "scale", "lane": "nominal"}
    options |= {"variable_measure": measures, "missing_ranges": {"age": [999]}}
    pyreadstat.write_sav(
        frame, path, column_labels={"mood": "How are you?"}, variable_value_labels=VALUE_LABELS, **options
    )
    return read_table(path)


@pytest.mark.parametrize("compress", [False, True])
def test_spss_declares_labels_codes_and_levels(tmp_path, compress):
    table = spss(CODED, tmp_path / "t", compress=compress)
    assert table.cells[:5, :5].to_dict(as_series=False) == {
        "mood": ["glum", "so-so", "merry", None, "so-so"],
        "town": ["Ayr", "Cork", "Bude", "Ayr", "Derry"],
        "score": [1, 7, 4, 2, 7],
        "age": [20.5, None, 31, 44, None],
        "lane": ["3", "1", "2", "1", "3"],
    }
    assert (table.schema["mood"], table.schema["day"]) == (pl.Enum(["glum", "so-so", "merry"]), pl.Date)
    kinds = [each.kind for each in prepare_table(table).decisions[:5]]
    assert kinds == ["ordinal", "category", "number", "number", "category"]
    assert (table.labels, "'Refused'" in table.notes[0]) == ({"mood": "How are you?"}, True)


def test_any_one_row_is_encoded_as_in_the_whole_file(tmp_path):
    prepared = prepare_table(
        spss(CODED, tmp_path / "t"), ColumnOptions(weights=dict.fromkeys(list(CODED)[:5], 1))
    )
    for row in range(5):
        alone = prepared.for_rows(spss(CODED[row : row + 1], tmp_path / "t"))
        np.testing.assert_allclose(alone.X, prepared.X[row : row + 1])


@pytest.mark.parametrize("version", [114, 118])
def test_stata(tmp_path, version):
    frame = CODED[["town", "score", "age"]]
    labels = {name: VALUE_LABELS[name] for name in frame}
    frame.to_stata(
        tmp_path / "t",
        write_index=False,
        version=version,
        value_labels=labels,
        variable_labels={"age": "Years"},
    )
    table = read_table(tmp_path / "t")
    assert (table.cells[3:5].rows(), table.labels) == ([("Ayr", 2, 44), ("Derry", 7, None)], {"age": "Years"})


@pytest.mark.parametrize("writer", ["write_xport", "write_por"])
def test_transport_files(tmp_path, writer):
    getattr(pyreadstat, writer)(
        pd.DataFrame({"AGE": [20.5, np.nan]}), tmp_path / "t", column_labels=["Years"]
    )
    table = read_table(tmp_path / "t")
    assert (table.cells["AGE"].to_list(), table.labels) == ([20.5, None], {"AGE": "Years"})


def test_a_file_that_cannot_be_read_is_refused_by_name(tmp_path, table_of, monkeypatch):
    spss(CODED, tmp_path / "t")
    with pytest.raises(InputError, match="cannot be read in the format of SPSS"):
        table_of((tmp_path / "t").read_bytes()[:300])
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r'SPSS.*pip install "\.\[spss\]"'):
        read_table(tmp_path / "t")


def test_sas_takes_the_labels_of_values_from_a_catalog_beside_it(tmp_path):
    """Both files were written with the ReadStat library. The second age is the missing code .A."""
    for packed in Path(__file__).with_name("fixtures").glob("*.sas7b*.xz"):
        (tmp_path / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    table = read_table(tmp_path / "towns.sas7bdat")
    assert (table.cells.rows(), table.labels) == (
        [("Ayr", 20.5), ("Bude", None), ("Ayr", 22.5)],
        {"age": "Years"},
    )


@pytest.mark.parametrize("second", ["", ",,Response,Response\n"])
def test_any_tool_in_any_language_records_when_a_form_was_filled_in(read, second):
    head = "Beginn,Ende,How do you like our shop?,Would you come back?\n" + second
    row = "13.01.2024 {0}:05:00,13.01.2024 {0}:25:00,{1},{1}\n"
    rows = (row.format(10 + n % 12, ("Agree", "Neutral", "Disagree")[n % 12 // 4]) for n in range(36))
    prepared = read(head + "".join(rows))
    assert len(prepared.X) == 36
    assert ["tool keeps" in each.note for each in prepared.decisions] == [True, True, False, False]
