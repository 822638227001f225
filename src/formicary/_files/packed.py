"""The bytes inside a gzip, bzip2, xz or zip file."""

import bz2
import errno
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import IO, Any

from formicary._core.errors import InputError
from formicary._files.table import some


@contextmanager
def unpacked(file: IO[bytes], start: bytes, name: str) -> Iterator[IO[bytes]]:
    """Open what a file that begins with `start` holds, or the file itself if it is not packed."""
    formats: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
        "gzip": (rb"\x1f\x8b", gzip.open),
        "bzip2": (rb"BZh\d(1AY&|\x17rE8)", bz2.open),
        "xz": (rb"\xfd7zXZ\0", lzma.open),
        "zip": (rb"PK\x03\x04", lambda file: _only_member(zipfile.ZipFile(file), name)),
    }
    kind = next((kind for kind, (magic, _) in formats.items() if re.match(magic, start)), None)
    if kind is None:
        yield file
        return
    try:
        with formats[kind][1](file) as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        raise InputError(f"{name} is a damaged or incomplete {kind} file.") from error


def _only_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """macOS adds hidden files to the archives that it makes."""
    members = [
        member.filename
        for member in archive.infolist()
        if member.file_size and not PurePath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        held = f"several files: {some(members, 5)}. Unpack it, and name one" if members else "no data"
        raise InputError(f"{name} holds {held}.")
    try:
        return archive.open(members[0])
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{name} is locked with a password, or packed in a rare way. Unpack it.") from error
