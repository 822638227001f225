"""Which files of a folder are read, in what order, and what is refused."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from formicary._core.errors import InputError
from formicary._parts.folder import folder_parts
from formicary._parts.staging import staging_for
from formicary._tasks.workers import Here


def read(folder):
    return pl.concat(piece.load().cells for piece in folder_parts(folder).pieces)


def test_pieces_span_the_files_in_natural_order(parts, groups, small_samples):
    assert [len(piece.load().rows) for piece in folder_parts(parts).pieces] == [400] * 7 + [202]
    assert_frame_equal(read(parts), groups)


def test_empty_parts_and_side_files_hold_no_rows(groups, write_parts):
    folder = write_parts([groups[:0], groups[:9], pl.DataFrame({"other": []}), groups[9:]])
    for name in ("_SUCCESS", ".part-1.parquet.crc"):
        (folder / name).touch()
    (folder / "README.txt").write_text("About the data")
    (folder / "part-1.parquet").rename(folder / "part-1")
    assert_frame_equal(read(folder), groups)
    assert "'README.txt'" in folder_parts(folder).notes[0]


def test_types_that_a_writer_chose_part_by_part_are_widened(write_parts):
    first = pl.DataFrame({"n": [1, 2], "word": [None, None]})
    second = pl.DataFrame({"word": pl.Series(["a"], dtype=pl.Categorical), "n": [2.5]})
    third = pl.DataFrame({"n": pl.Series([4], dtype=pl.Int8), "word": ["b"]})
    expected = pl.DataFrame({"n": [1.0, 2.0, 2.5, 4.0], "word": [None, None, "a", "b"]})
    assert_frame_equal(read(write_parts([first, second, third])), expected)


def test_hive_folders_give_columns(write_parts, tmp_path):
    for year, town in (("2024", "New%20York"), ("__HIVE_DEFAULT_PARTITION__", "007")):
        write_parts([pl.DataFrame({"x": [1.0]})], f"parts/year={year}/town={town}")
    assert read(tmp_path / "parts").rows() == [(1.0, 2024, "New York"), (1.0, None, "007")]


@pytest.mark.parametrize("gap", ["None", "nan", "null", "%3CNA%3E", ""])
def test_a_hive_gap_among_whole_numbers(write_parts, tmp_path, gap):
    for year, town in (("2024", "Oslo"), (gap, "None")):
        write_parts([pl.DataFrame({"x": [1.0]})], f"parts/town={town}/year={year}")
    assert read(tmp_path / "parts").rows() == [(1.0, "None", None), (1.0, "Oslo", 2024)]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"x": [1.0]}, "part-1.parquet lacks the column 'y'"),
        ({"x": [1.0], "y": [1], "z": [1]}, "part-0.parquet lacks the column 'z'"),
        ({"x": [1.0], "y": ["a"]}, "'y' is Int64 in .*part-0.parquet, but String in .*part-1.parquet"),
    ],
)
def test_parts_that_differ_are_refused(write_parts, second, message):
    with pytest.raises(InputError, match=message):
        folder_parts(write_parts([pl.DataFrame({"x": [1.0], "y": [2]}), pl.DataFrame(second)]))


@pytest.mark.parametrize("end", [-20, 0])
def test_a_part_that_is_cut_off_or_has_no_bytes_is_named(parts, end):
    (parts / "part-3.parquet").write_bytes((parts / "part-3.parquet").read_bytes()[:end])
    with pytest.raises(InputError, match=r"part-3\.parquet is a damaged"):
        folder_parts(parts)


def test_a_part_that_shrinks_during_the_run_is_noticed(parts, groups):
    found = folder_parts(parts)
    groups[:5].write_parquet(parts / "part-0.parquet")
    with pytest.raises(InputError, match="changed while"):
        found.pieces[0].load()


def test_folders_with_nothing_to_read(write_parts, groups):
    with pytest.raises(InputError, match="no Parquet parts"):
        folder_parts(write_parts([]))
    with pytest.raises(InputError, match="no rows"):
        folder_parts(write_parts([groups[:0]]))


@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Iceberg", "metadata/00001-9c12-4f.metadata.json"),
        ("Hudi", ".hoodie/x"),
    ],
)
def test_no_part_of_a_table_with_a_log_is_read(tmp_path, write_parts, groups, kind, log):
    partition = write_parts([groups], "lake/table/data/year=2024")
    (tmp_path / "link").symlink_to(partition)
    (tmp_path / "lake/table" / log).parent.mkdir()
    (tmp_path / "lake/table" / log).touch()
    for folder in (tmp_path / "link", partition, *partition.parents[:3]):
        with pytest.raises(InputError, match=kind):
            folder_parts(folder)


def test_staged_pieces_are_as_private_as_the_labels(parts, tmp_path):
    (out := tmp_path / "out").mkdir()
    with staging_for(folder_parts(parts), Here(1), out) as folder:
        assert folder.stat().st_mode == out.stat().st_mode
    (out / "labels.parquet").touch(0o600)
    with staging_for(folder_parts(parts), Here(1), out) as folder:
        assert folder.stat().st_mode & 0o777 == 0o700


def test_members_of_records_are_columns_of_every_piece(write_parts):
    frame = pl.DataFrame({"usage": [{"calls": 3}, None, {"calls": 5}]})
    found = folder_parts(write_parts([frame, frame]))
    assert list(found.schema) == ["usage", "usage.calls"]
    assert found.pieces[0].load().cells["usage.calls"].to_list() == [3, None, 5] * 2


@pytest.mark.parametrize("target", [".", "monday"])
def test_a_link_does_not_count_rows_twice(tmp_path, target):
    (tmp_path / "monday").mkdir()
    pl.DataFrame({"x": [1.5, 2]}).write_parquet(tmp_path / "monday" / "0.parquet")
    (tmp_path / "latest").symlink_to(target)
    with pytest.raises(InputError, match="count twice"):
        folder_parts(tmp_path)
