"""s3:// addresses, against a real server on loopback."""

import errno
import json
import os
import shutil
import socket
import sys
import tempfile
import traceback
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster
from fsspec.asyn import sync_wrapper
from polars.testing import assert_frame_equal

from formicary import cluster_table, load
from formicary._core.buckets import Address, Upload
from formicary._core.places import place_of
from formicary._parts.folder import folder_parts
from formicary._pipeline import outputs

from . import seaweed

pytestmark = pytest.mark.skipif(
    not (shutil.which("weed") or os.environ.get("CI")), reason="needs SeaweedFS's weed on the PATH"
)
QUICK = "--method kmeans --clusters 3 --ignore kind"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with seaweed.serving(tmp_path_factory.mktemp("storage")) as storage:
        yield storage


@pytest.fixture
def lake(server, parts, tmp_path):
    """A prefix of this test's own, which holds the parts."""
    root = f"s3://lake/{tmp_path.name}"
    server.put(str(parts), f"{root}/parts", recursive=True)
    return root


def objects(server, prefix):
    return {
        name.split(prefix.removeprefix("s3://"))[1]: server.cat_file(name) for name in server.find(prefix)
    }


def files(folder):
    return {f"/{path.name}": path.read_bytes() for path in Path(folder).iterdir()}


def unfinished_uploads(server):
    return server.call_s3("list_multipart_uploads", Bucket="lake").get("Uploads", [])


def read(source):
    return pl.concat(piece.load().cells for piece in folder_parts(source).pieces)


def test_workers_that_share_no_folder_give_the_results_of_the_same_run_on_disk(
    server, lake, command, small_samples, tmp_path, tmp_path_factory, monkeypatch
):
    def keep_apart(ours, theirs):
        def refuse(event, arguments):
            if event == "open" and str(arguments[0]).startswith(ours):
                raise PermissionError(arguments[0])

        os.chdir(own := tempfile.mkdtemp(dir=theirs))
        tempfile.tempdir = own
        sys.addaudithook(refuse)

    on_disk = json.loads(command(f"cluster parts {QUICK} --out disk --json").out)
    shutil.rmtree("parts")
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.run(keep_apart, str(tmp_path), tmp_path_factory.mktemp("workers"))
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        line = f"cluster {lake}/parts/ {QUICK} --out {lake}/out --json --scheduler "
        line += cluster.scheduler_address
        ended = command(line)
        client.run(
            lambda: os.environ.update(AWS_SECRET_ACCESS_KEY="wrong"), workers=list(client.nthreads())[:1]
        )
        refused = command(line)
    facts, written = json.loads(ended.out), objects(server, f"{lake}/out")
    assert {key for key in facts if facts[key] != on_disk[key]} == {"source", "files"}
    assert facts["files"]["labels"] == f"{lake}/out/labels.parquet"
    assert written.keys() == files("disk").keys()
    assert_frame_equal(pl.read_parquet(written["/labels.parquet"]), pl.read_parquet("disk/labels.parquet"))
    assert (os.listdir(), unfinished_uploads(server)) == (["disk"], [])
    assert (refused.status, "The worker" in refused.err, "access is denied" in refused.err) == (2, True, True)
    everything = b"".join([*written.values(), *(each.encode() for each in (*ended[1:], *refused[1:]))])
    for name in ("AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID"):
        assert os.environ[name].encode() not in everything


def test_models_and_single_files(server, lake, command, groups):
    server.pipe(f"{lake}/rows.csv", groups[::10].write_csv().encode())
    result = cluster_table(f"{lake}/rows.csv", method="kmeans", n_clusters=3, ignore="kind")
    result.model.save(f"{lake}/kept")
    assert load(f"{lake}/kept").predict(groups[::10]).tolist() == result.labels.tolist()
    assert command(f"cluster {lake}/rows.csv --like {lake}/kept --out {lake}/out").status == 0
    assert command(f"edit {lake}/out --name 0=Most").status == 0
    assert command(f"predict {lake}/out {lake}/parts --out {lake}/placed.csv.gz").status == 0
    placed = pl.read_csv(server.cat_file(f"{lake}/placed.csv.gz"))
    assert placed["cluster"][::10].to_list() == result.labels.tolist()
    assert placed["cluster_name"][2000] == "Most"
    assert os.listdir() == ["parts"]


def test_parts_are_edited_in_place_and_results_among_them_are_passed_over(server, lake, command, groups):
    assert command(f"cluster {lake}/parts --out {lake}/parts/out {QUICK}").status == 0
    assert command(f"edit {lake}/parts/out --merge 1,2").status == 0
    written = pl.read_parquet(server.cat_file(f"{lake}/parts/out/labels.parquet"))
    assert written["cluster"][[0, 500, 1500]].to_list() == [1, 1, 0]
    assert_frame_equal(read(f"{lake}/parts"), groups)


def test_a_folder_is_the_same_table_in_a_bucket(server, tmp_path, small_samples):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=9000), "list": list(rng.normal(size=(9000, 2)))})
    frame["size"] = pd.Categorical.from_codes(np.arange(9000) // 3000, ["S", "M", "L"], ordered=True)
    frame["at"] = pd.date_range("2024-01-01T00:00Z", periods=9000, freq="h")
    for name, part in {
        "year=2024/a b[1]*.parquet": frame.set_axis(frame.index**2),
        "year=None/000000_0": frame.assign(x=np.nan, at=frame["at"].dt.tz_convert("+05:30")),
        "_temporary/0.parquet": frame,
    }.items():
        (tmp_path / name).parent.mkdir()
        part.to_parquet(tmp_path / name, row_group_size=1000)
    (tmp_path / "notes.txt").touch()
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        server.pipe_file(f"lake/odd/{path.relative_to(tmp_path)}", path.read_bytes())
    server.pipe_file("lake/odd-one/0.parquet", b"")
    there, here = folder_parts("s3://lake/odd"), folder_parts(tmp_path)
    assert (there.spans, there.n_rows, "'notes.txt'" in there.notes[0]) == (here.spans, 18000, True)
    for at in (0, 1, 15, 16, -1):
        assert_frame_equal(there.pieces[at].load().cells, here.pieces[at].load().cells)
    with pytest.raises(ValueError, match=r"s3://lake/odd-one/0\.parquet is a damaged"):
        folder_parts("s3://lake/odd-one")


def test_a_piece_fetches_only_its_row_groups(server, tmp_path, small_samples, monkeypatch):
    frame = pl.DataFrame({"x": np.random.default_rng(0).normal(size=320_000)})
    frame.write_parquet(tmp_path / "long", row_group_size=10_000)
    server.put_file(str(tmp_path / "long"), "lake/long/0.parquet")
    piece, fetched, fetch = folder_parts("s3://lake/long").pieces[20], [], Address.read
    monkeypatch.setattr(Address, "read", lambda *span: fetched.append(fetch(*span)) or fetched[-1])
    monkeypatch.delattr(Address, "download")
    assert_frame_equal(piece.load().cells, frame[200_000:210_000])
    assert sum(map(len, fetched)) < (tmp_path / "long").stat().st_size / 10


def test_a_listing_goes_on_past_its_first_page(server, lake, groups, monkeypatch):
    for name in (".gone", "part-3"):
        server.pipe_file(f"{lake}/parts/{name}/piece", b"staged")
        server.rm_file(f"{lake}/parts/{name}/piece")
    for number in range(9):
        server.pipe_file(f"{lake}/parts/_logs/{number // 4}/{number}", b"log")
    short_pages(monkeypatch, server)
    assert_frame_equal(read(f"{lake}/parts"), groups)
    assert len(place_of(f"{lake}/parts").below()) == 13 + 9


def short_pages(monkeypatch, server, changed=None):
    call = type(server)._call_s3

    async def asking(storage, method, *given, **asked):
        if method != "list_objects_v2":
            return await call(storage, method, *given, **asked)
        page = await call(storage, method, *given, **(changed(asked) if changed else asked) | {"MaxKeys": 4})
        if changed and page.get("Contents"):  # Such a store has tokens that work.
            page["NextContinuationToken"] = page["Contents"][-1]["Key"]
        return page

    monkeypatch.setattr(type(server), "_call_s3", asking)
    monkeypatch.setattr(type(server), "call_s3", sync_wrapper(asking))


@pytest.mark.parametrize("refuses", [True, False])
def test_a_store_may_refuse_or_ignore_a_key_to_start_after(server, lake, groups, monkeypatch, refuses):
    def changed(asked):
        if asked.pop("StartAfter", None) and refuses:
            raise OSError(errno.ENOSYS, "NotImplemented")
        token = asked.pop("ContinuationToken", None)
        return asked | ({"StartAfter": token} if token else {})

    short_pages(monkeypatch, server, changed)
    assert_frame_equal(read(f"{lake}/parts"), groups)


def test_keys_for_one_prefix(server, parts, command, groups, monkeypatch):
    """Amazon denies such keys a HEAD of a missing object. SeaweedFS does so for the prefix itself."""
    server.put(str(parts), "lake/team", recursive=True)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", seaweed.TEAM)
    with pytest.raises(ValueError, match="access is denied"):
        place_of("s3://lake/team").size()
    assert_frame_equal(read("s3://lake/team"), groups)


def test_a_partition_of_a_delta_table_in_a_bucket(server, lake):
    server.pipe_file(f"{lake}/_delta_log/0.json", b"{}")
    for source in (lake, f"{lake}/parts"):
        with pytest.raises(ValueError, match="Delta"):
            folder_parts(source)


def test_a_folder_is_found_behind_the_traces_of_removed_ones(server, lake):
    for number in range(3):
        server.pipe_file(f"{lake}/parts/.gone-{number}/piece", b"staged")
        server.rm_file(f"{lake}/parts/.gone-{number}/piece")
    assert place_of(f"{lake}/parts").is_dir()


@pytest.mark.parametrize("when", ["writing", "sending"])
def test_a_failed_run_leaves_the_earlier_outputs(server, lake, command, monkeypatch, when):
    def full_disk(model, path):
        raise OSError(28, "No space left on device")

    def expired(upload, data, write=Upload.write):
        if upload.target.name == "model.formicary":
            upload.file.fs = type(server)(key="old", secret="old", endpoint_url=server.endpoint_url)
        return write(upload, data)

    earlier = {"/labels.parquet": b"earlier", "/model.formicary": b"earlier"}
    server.pipe({f"{lake}/out{name}": data for name, data in earlier.items()})
    monkeypatch.setattr(
        *((outputs, "write_model", full_disk) if when == "writing" else (Upload, "write", expired))
    )
    ended = command(f"cluster {lake}/parts --out {lake}/out --overwrite {QUICK}")
    assert (ended.status, f"{lake}/out/model.formicary" in ended.err) == (1, True)
    assert (objects(server, f"{lake}/out"), unfinished_uploads(server)) == (earlier, [])


def test_refusals_come_before_the_work_and_leave_nothing(server, lake, command):
    before = objects(server, lake)
    for line, message in {
        "cluster s3://pond/parts": "there is no bucket named pond",
        "cluster parts --out s3://pond/out": "there is no bucket named pond",
        "predict s3://pond/model parts": "there is no bucket named pond",
        f"cluster {lake}/part": f"There is no file named {lake}/part.",
        f"predict {lake}/parts parts": f"There is no model file named {lake}/parts/model.formicary",
        f"cluster {lake}/parts --out {lake}/parts": "among the parts",
        f"predict m {lake}/parts --out {lake}/parts/new.parquet": "among the parts",
        f"predict m parts --out {lake}/parts": "it is a folder",
        f"predict m {lake}/parts/part-0.parquet --out {lake}/parts/part-0.parquet": "overwrite the input",
    }.items():
        ended = command(line)
        assert (ended.status, message in ended.err) == (2, True), ended.err
    assert (objects(server, lake), server.ls(""), os.listdir()) == (before, ["lake"], ["parts"])


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("AWS_SECRET_ACCESS_KEY", "hush", "access is denied"),
        ("AWS_ACCESS_KEY_ID", "hush", "access is denied"),
        ("AWS_ACCESS_KEY_ID", "hush\nhush", "AWS_"),
        ("AWS_ENDPOINT_URL", "http://me:hush@127.0.0.1:{port}", "does not answer"),
    ],
)
def test_wrong_settings_are_told_and_never_repeated(
    server, command, parts, monkeypatch, name, value, message
):
    monkeypatch.setattr(type(server), "retries", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv(name, value.format(port=deaf.getsockname()[1]))
        ended = command("cluster parts --out s3://lake/out")
        with pytest.raises(ValueError, match=f"Cannot read s3://lake/parts: .*{message}") as refused:
            cluster_table("s3://lake/parts")
    assert (ended.status, message in ended.err) == (2, True)
    assert "hush" not in ended.err + "".join(traceback.format_exception(refused.value))


def test_keys_that_only_read(lake, command, groups, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", seaweed.READER)
    assert_frame_equal(read(f"{lake}/parts"), groups)
    ended = command(f"cluster {lake}/parts --out {lake}/out")
    assert (ended.status, f"Cannot write {lake}/out/labels.parquet: access is denied" in ended.err) == (
        2,
        True,
    )


def test_only_an_address_needs_the_extra(server, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    ended = command("cluster s3://lake/parts")
    assert (ended.status, 'pip install ".[s3]"' in ended.err) == (2, True)
