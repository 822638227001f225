import errno
import os
from pathlib import Path

import polars as pl
import pytest

from formicary._core.buckets import Address
from formicary._core.errors import InputError
from formicary._core.files import written_together
from formicary._core.places import place_of
from formicary._files.writing import write_parquet


@pytest.mark.parametrize("names_the_draft", [False, True])
def test_a_failed_write_names_the_file_that_the_user_asked_for(tmp_path, names_the_draft):
    def write():
        with written_together() as draft_of:
            draft_of(tmp_path / "first").write_text("whole")
            draft = draft_of(tmp_path / "second")
            raise OSError(errno.ENOSPC, "No space left on device", str(draft) if names_the_draft else None)

    with pytest.raises(OSError, match="No space left") as failed:
        write()
    assert (failed.value.errno, failed.value.filename) == (errno.ENOSPC, str(tmp_path / "second"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", [str, Path])
def test_addresses_and_paths_are_told_apart(form):
    assert place_of(form("S3://lake/a b/year=2024/")) == Address("lake", "a b/year=2024")
    for path in ("s3", "data/s3:/x", "C:/data", "12:30.csv", "notes:", "/s3:/x"):
        assert place_of(form(path)) == Path(path)


@pytest.mark.parametrize("form", [str, Path])
@pytest.mark.parametrize(
    "given",
    [
        "gs://lake/out",
        "https://me:hush@example.invalid/a.csv",
        "simplecache::s3://lake/a",
        "file:///data",
        "s3://",
        "s3a://lake/a",
        "s3://me:hush@lake/a",
        "s3://me:hu/sh@lake/a",
        "s3://lake/a?X-Amz-Signature=hush",
    ],
)
def test_other_addresses_are_refused_and_not_repeated(given, form):
    with pytest.raises(InputError, match="s3://") as refused:
        place_of(form(given))
    assert "hush" not in str(refused.value)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o666])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, mode):
    (target := tmp_path / "labels.parquet").touch()
    target.chmod(mode)
    os.utime(target, (0, 0))
    with written_together() as draft_of:
        write_parquet([pl.DataFrame({"x": [1]})], draft := draft_of(target))
        draft_of(tmp_path / "new").touch()
        assert draft.stat().st_mode & 0o777 == 0o600
    (tmp_path / "plain").touch()
    assert (target.stat().st_mode & 0o777, target.stat().st_mtime > 0) == (mode, True)
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode
