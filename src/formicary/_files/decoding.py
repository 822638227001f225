"""From bytes to blocks of whole lines, in constant memory."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Self

import chardet
import numpy as np

from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files import limits
from formicary._files.table import quoted

BLOCK_BYTES = 2**22
_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949")
# The first is none of the signs that Western tables put side by side, such as £, ° and a hard space.
_TWO_HIGH_BYTES = re.compile(rb"[^\0-\x80\x96\xa0\xa3\xb0\xb1].?[\x80-\xff]")


@dataclass(frozen=True)
class Text:
    """A text file that can be read more than once. `whole` means that the caller will hold all its cells."""

    stream: IO[bytes]
    name: str
    encoding: str
    n_lines: int
    whole: bool
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, stream: IO[bytes], name: str, encoding: str | None, whole: bool, likely: str | None = None
    ) -> Self:
        """Measure the file. The first block that is not ASCII shows its encoding."""
        sample, n_lines = b"", 0
        while block := stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES):
            n_lines += occurrences(block, "\n") or occurrences(block, "\r")
            if not sample and (not block.isascii() or b"\0" in block):
                sample = block
            if whole:
                limits.check_text_bytes(stream.tell(), name)
        found = (
            encoding
            or chardet.detect(
                sample if b"\0" in sample else _telling_words(sample),
                include_encodings=_CANDIDATES,
                empty_input_encoding="cp1252" if sample else "utf-8",
                max_bytes=2 * BLOCK_BYTES,
            )["encoding"]
        )
        if likely and not encoding and not str(found).lower().startswith(("utf", "ascii")):
            found = likely
        if found is None:
            raise _undecodable(name, "any of the usual encodings")
        notes = () if encoding or found.lower().startswith("utf") else (_guessed(name, found, sample),)
        return cls(stream, name, found, n_lines, whole, notes)

    def start(self) -> str:
        """Return the first few megabytes, which tell the format."""
        with self._reader() as reader:
            return (reader.read(BLOCK_BYTES) + reader.readline(limits.MAX_ROW_LENGTH)).lstrip("\ufeff")

    def read(self, length: int) -> str:
        """Return the text up to this length, however long its lines are."""
        with self._reader() as reader:
            return reader.read(length).lstrip("\ufeff").rstrip("\x1a\0")

    def blocks(self) -> Iterator[str]:
        """Yield the text from its start, in blocks that each end a line. Blank lines at its end are none."""
        with self._reader() as reader:
            blank = ""
            while block := reader.read(BLOCK_BYTES):
                rest = reader.readline(limits.MAX_ROW_LENGTH)
                limits.check_line(len(block) - block.rfind("\n") + len(rest), self.name)
                if block := (block + rest).lstrip("\ufeff").rstrip("\x1a\0"):
                    block, blank = blank + block + "\n" * (block[-1] != "\n"), ""
                    if block.endswith("\n\n") or block == "\n":
                        end = len(block.rstrip("\n"))
                        block, blank = block[: end and end + 1], block[end and end + 1 :]
                    if block:
                        yield block

    @contextmanager
    def _reader(self) -> Iterator[IO[str]]:
        self.stream.seek(0)
        try:
            reader = io.TextIOWrapper(self.stream, self.encoding)
        except (LookupError, ValueError) as error:
            raise InputError(
                f"{option('encoding')}: there is no text encoding named {self.encoding!r}."
            ) from error
        try:
            yield reader
        except UnicodeError as error:
            raise _undecodable(self.name, self.encoding) from error
        finally:
            if not reader.closed:
                reader.detach()  # Or it would close the stream.


def occurrences(data: bytes, character: str) -> int:
    """Count a character in UTF-8. NumPy does that several times faster than `bytes.count`."""
    if len(mark := character.encode()) > 1:
        return data.count(mark)
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == mark[0]))


def _telling_words(block: bytes) -> bytes:
    """ASCII shows no encoding. Nor does a lone accent or sign, which chardet often takes for Cyrillic."""
    words = dict.fromkeys(block.replace(b",", b" ").replace(b";", b" ").split())
    return b"".join(word + b" " for word in words if not word.isascii() and _TWO_HIGH_BYTES.search(word))


def _guessed(name: str, encoding: str, sample: bytes) -> str:
    """No guess is always right, so show the user a word by which to judge it."""
    word = re.search(r"\w{0,20}[^\0-\x7f]+\w*", sample.decode(encoding, "replace"))
    shown = f", in which it has {quoted(word[0])}" if word else ""
    advice = f"If that is wrong, give another {option('encoding')}, such as cp1250."
    return f"{name} was read in the encoding {encoding}{shown}. {advice}"


def _undecodable(name: str, encoding: str) -> InputError:
    return InputError(
        f"{name} is not text in {encoding}. If it is a text table, name its encoding with "
        f"{option('encoding')}, such "
        "as cp1250, shift_jis or utf-16-le. If it is packed, unpack it."
    )
