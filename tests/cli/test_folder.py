"""A results folder keeps what the user has put into it, and is read again as it was read for the fit."""

import datetime as dt
import json
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

from formicary import cluster_table, load
from formicary._files.form import Form
from formicary._files.frames import frame_table
from formicary._files.table import Table
from formicary._files.writing import write_csv
from formicary._pipeline import editing, reopening
from formicary._pipeline.folder import Folder

FIXTURES = Path(__file__).parents[1] / "pipeline" / "fixtures"


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    """They take most of a small run's time."""
    monkeypatch.setattr("formicary._pipeline.findings.Findings.picture", lambda _: b"map")


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("edit", "lost"), [("--name 0=Regulars", "names"), ("--merge 0,1", "merges"), ("--split 0", "splits")]
)
def test_a_rerun_that_would_lose_an_edit_is_refused_with_the_ways_on(formicary, edit, lost):
    assert [formicary("cluster points.csv --out out").status for _ in range(2)] == [0, 0]
    formicary(f"edit out {edit}")
    before, ended = files_in("out"), formicary("cluster points.csv --out out")
    assert (ended.status, files_in("out")) == (2, before)
    assert all(words in ended.err for words in (f"holds edits ({lost})", "--like out", "--overwrite"))
    assert formicary("cluster points.csv --out out --like out").status == 0
    assert pl.read_csv("out/labels.csv")["cluster"].equals(pl.read_csv(before["labels.csv"])["cluster"])
    assert formicary("cluster points.csv --out out --overwrite").status == 0
    assert formicary("cluster points.csv --out out").status == 0


def test_a_result_replaces_only_the_edits_that_it_came_from(formicary):
    first = cluster_table("points.csv")
    (named := first.rename({0: "A"})).save("out")
    named.rename({0: "B"}).save("out")
    with pytest.raises(ValueError, match="overwrite=True"):
        first.save("out")
    first.save("out", overwrite=True)
    assert "cluster_name" not in Path("out/labels.csv").read_text()


@pytest.mark.parametrize("name", ["labels.csv", "profile.csv", "labels.parquet"])
def test_one_cell_changed_by_hand_stops_an_edit_and_a_rerun(formicary, name):
    Path("parts").mkdir()
    pl.read_csv("points.csv").write_parquet("parts/0.parquet")
    line = f"cluster {'parts' if name == 'labels.parquet' else 'points.csv'} --out out"
    formicary(line)
    if (path := Path("out", name)).suffix == ".csv":
        path.write_text(path.read_text().replace("1", "7", 1))
    else:
        (rows := pl.read_parquet(path))[77, "kind"] = "z"
        rows.write_parquet(path)
    before = files_in("out")
    for ended in (formicary("edit out --name 0=A"), formicary(line), formicary(f"{line} --like out")):
        assert (ended.status, f"{name} was changed" in ended.err, files_in("out")) == (2, True, before)
    assert formicary("edit out --name 0=A --overwrite").status == 0


def test_a_file_that_no_run_wrote_is_kept(formicary):
    Path("labels.csv").write_text("mine")
    assert formicary("cluster points.csv --out .").status == 2
    assert Path("labels.csv").read_text() == "mine"


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_released_folder_takes_every_edit_and_is_guarded(formicary, version):
    Path("old").mkdir()
    shutil.copy(FIXTURES / f"{version}.formicary", "old/model.formicary")
    rows = pl.read_csv(FIXTURES / f"{version}-placed.csv", infer_schema=False)
    rows.with_columns(pl.col("cluster").reverse()).write_csv("old/labels.csv")
    assert "was changed" in formicary("cluster points.csv --out old").err
    rows.write_csv("old/labels.csv")
    with pytest.raises(ValueError, match="before models had a tree"):
        load("old").recut(2)
    count = len(set(rows["cluster"]) - {"-1"})
    for edits, wanted in {"--split 0=3 --merge 0,1 --name 0=Both": count + 1, "--clusters 2": 2}.items():
        ended = formicary(f"edit old {edits} --out {wanted} --json")
        assert json.loads(ended.out)["n_clusters"] == wanted
        assert (
            load(str(wanted)).predict(rows).tolist()
            == pl.read_csv(f"{wanted}/labels.csv")["cluster"].to_list()
        )


def test_a_second_edit_waits_and_starts_from_the_first(formicary):
    formicary("cluster points.csv --out out")

    def name(number, text, meanwhile=lambda: None):
        def change(result, _):
            meanwhile()
            return editing.rename(result, {number: text})

        reopening.edit(Path("out"), Folder(Path("out")), change, print)

    second = threading.Thread(target=name, args=(1, "South"))
    name(0, "North", second.start)
    second.join()
    assert {"North", "South"} <= set(pl.read_csv("out/labels.csv")["cluster_name"])
    assert len(os.listdir("out")) == 5


def test_vectors_are_listed_and_none_is_left_stale(formicary):
    pytest.importorskip("wordllama")
    topics = ["refund of my invoice", "password for my account", "parcel that the courier lost"]
    texts = [f"Please help with the {topics[row % 3]}, case {row}" for row in range(60)]
    pl.DataFrame({"body": texts}).write_csv("texts.csv")
    ended = formicary("cluster texts.csv --embedder wordllama --out out --json")
    assert Path(json.loads(ended.out)["files"]["text-vectors"]).is_file()
    assert "overwrite the input" in formicary("cluster out/text-vectors.npy --out out").err
    assert formicary("cluster points.csv --out out").status == 0
    assert not Path("out/text-vectors.npy").exists()


def test_typed_cells_come_back_from_csv(tmp_path):
    moment = dt.datetime(2024, 3, 31, 1, 2, 3, 450000)
    cells = pl.DataFrame(
        {
            "id": pl.Series([2**63 + 1, None], dtype=pl.UInt64),
            "x": pl.Series([0.1, float("nan")], dtype=pl.Float32),
            "yes": [True, None],
            "day": [moment.date(), None],
            "at": [moment.time(), None],
            "when": [moment, None],
            "zoned": pl.Series([moment, None]).dt.replace_time_zone("Europe/Paris"),
            "long": [dt.timedelta(seconds=1.5), None],
            "region": pl.Series(["NA", "1"], dtype=pl.Categorical),
            "size": pl.Series(["M", "S"], dtype=pl.Enum(["S", "M"])),
        }
    )
    write_csv([cells], tmp_path / "rows.csv")
    form = Form.from_json(json.loads(json.dumps(Form.of(frame_table(cells))._asdict())))
    back = form.given_to(
        Table("", pl.read_csv(tmp_path / "rows.csv", infer_schema=False), np.arange(2))
    ).cells
    assert (back.schema, back.equals(cells)) == (cells.schema, True)


@pytest.mark.parametrize("source", ["typed.parquet", "nested.jsonl", "survey.csv", "parts"])
def test_an_edit_and_predict_see_the_table_of_the_fit(formicary, source):
    points = pl.read_csv("points.csv").drop("id")
    region = pl.col("kind").replace({"a": "NA", "b": "=EU", "c": "AS"}).cast(pl.Categorical)
    store = (pl.int_range(120) % 3 * 10).cast(pl.String).cast(pl.Categorical)
    points.with_columns(region=region, store=store).write_parquet("typed.parquet")
    (nested := points.select("kind", at=pl.struct("x", "y"))).write_ndjson("nested.jsonl")
    Path("parts").mkdir()
    nested.write_parquet("parts/0.parquet")
    head = "StartDate,EndDate,Duration (in seconds),Q1,Q2\n"
    head += "Start Date,End Date,Duration (in seconds),How far?,How high?\n"
    head += ",".join(
        f'"{{""ImportId"":""{each}""}}"' for each in ("startDate", "endDate", "duration", "QID1", "QID2")
    )
    lines = (
        f"\n2024-01-13,2024-01-{14 + n % 9},{n * 37 % 500},{x},{y}"
        for n, (x, y, _) in enumerate(points.rows())
    )
    Path("survey.csv").write_text(head + "".join(lines))

    first = json.loads(formicary(f"cluster {source} --out out --json").out)
    profile, labels = Path("out/profile.csv").read_text(), first["files"]["labels"]
    assert ("How far?" in profile) == (source == "survey.csv")
    assert json.loads(formicary("edit out --name 0=A --json").out)["columns"] == first["columns"]
    assert Path("out/profile.csv").read_text().splitlines()[1:] == profile.splitlines()[1:]
    placed = load("out").label(labels)
    assert placed["cluster_2"].to_list() == placed["cluster"].cast(int).to_list()


def test_a_refit_and_predict_remember_how_the_file_was_read(formicary):
    points = pl.read_csv("points.csv").drop("id")
    days = [f"{1 + row % 12:02}/{1 + row % 11:02}/2024" for row in range(120)]
    kind = pl.col("kind").replace({"a": "Łódź", "b": "Gdańsk", "c": "Poznań"})
    table = points.with_columns(kind, pl.col("x").replace(points["x"][3], -7.77), joined=pl.Series(days))
    Path("old.csv").write_bytes(table.write_csv().encode("cp1250"))
    table.write_csv("unicode.csv")
    told = "--encoding cp1250 --dates day-first --missing=-7.77 --weight kind=1"
    assert formicary(f"cluster old.csv {told} --out out").status == 0
    wanted = pl.read_csv("out/labels.csv").drop("outlier_reason")
    for name in ("old", "unicode"):
        assert pl.read_csv(formicary(f"predict out {name}.csv").out.encode()).equals(wanted)
        assert formicary(f"cluster {name}.csv --like out --out {name}").status == 0
        assert pl.read_csv(f"{name}/profile.csv").equals(pl.read_csv("out/profile.csv"))


def test_a_sheet_is_remembered_where_the_new_file_has_it(formicary):
    points, book = pl.read_csv("points.csv"), openpyxl.Workbook()
    for sheet, rows in ((book.active, points[:60]), (book.create_sheet("Data"), points)):
        for row in [rows.columns, *rows.rows()]:
            sheet.append(row)
    book.save("book.xlsx")
    model = cluster_table("book.xlsx", sheet="Data").model
    assert [len(model.predict(name)) for name in ("book.xlsx", "points.csv")] == [120, 120]


@pytest.mark.parametrize("source", ["points.csv", "parts"])
def test_every_way_to_a_number_of_clusters_gives_one_partition(formicary, source):
    Path("parts").mkdir()
    for number, part in enumerate(pl.read_csv("points.csv").iter_slices(50)):
        part.write_parquet(f"parts/{number}.parquet")
    (free := cluster_table(source, columns=["x", "y"])).save("out")
    for k in (2, 5):
        assert formicary(f"edit out --clusters {k} --out {k}").status == 0
        edited = (pl.read_parquet if source == "parts" else pl.read_csv)(next(Path(str(k)).glob("labels.*")))
        asked, recut = cluster_table(source, columns=["x", "y"], n_clusters=k).labels, free.recut(k).labels
        assert recut.tolist() == edited["cluster"].to_list() == load("out").recut(k).predict(source).tolist()
        assert len(set(zip(asked, recut, strict=True))) == len(set(asked)) == len(set(recut))
        assert len(set(asked) - {-1}) == k
