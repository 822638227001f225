"""Where a file or a folder lies: at a local path, or at an s3:// address."""

import os
import re
from pathlib import Path
from typing import TypeGuard

from formicary._core.buckets import KEYS, Address
from formicary._core.errors import InputError
from formicary._core.servers import is_server

Place = Path | Address
Given = str | os.PathLike[str] | Address

_ADDRESS = re.compile(r"(s3|[a-z][\w+.:-]+(?=:/)):/*(.*)", re.IGNORECASE | re.DOTALL)
_QUERY = re.compile(r"\?(x-amz-|versionid=|.*(secret|signature))", re.IGNORECASE)


def place_of(given: Given) -> Place:
    """Return the path or the address that the user means. `Path` leaves one slash of an address's two.

    >>> place_of("s3://lake/events/"), place_of(Path("s3://lake"))
    (Address(bucket='lake', key='events'), Address(bucket='lake', key=''))
    """
    if isinstance(given, Address):
        return given
    if found := _ADDRESS.fullmatch(Path(given).as_posix()):
        # What follows the scheme may hold a password or a signature, and is not repeated.
        scheme, (bucket, _, key) = found[1], found[2].partition("/")
        if scheme.lower() == "s3":
            if not re.fullmatch(r"[\w.-]+", bucket) or _QUERY.search(key):
                raise InputError(f"An address is s3://BUCKET/PATH, and no more. Give the keys in {KEYS}.")
            return Address(bucket, key)
        if "://" in os.fspath(given) or not os.path.isdir(f"{scheme}:"):
            raise InputError(f"{scheme}:// addresses cannot be used. Give a local path, or an s3:// address.")
    return Path(os.path.expanduser(given))


def is_place(source: object) -> TypeGuard[Given]:
    return isinstance(source, str | os.PathLike | Address) and not is_server(source)


def is_folder(place: Place) -> bool:
    """A local path that cannot be examined is none; opening it says why."""
    return place.is_dir() if isinstance(place, Address) else os.path.isdir(place)


def lies_in(place: Place, folder: Place) -> bool:
    """Whether it is the folder or below it, by whatever links."""
    return Path(str(place.resolve())).is_relative_to(str(folder.resolve()))


def as_given(source: Given) -> str:
    """Return a path as it was typed, or an address in full."""
    if isinstance(source, Address) or isinstance(place_of(source), Address):
        return str(place_of(source))
    return os.fspath(source)


def name_of(source: Given) -> str:
    """Return a path or an address as text that a message can hold."""
    return os.fsencode(as_given(source)).decode(errors="replace")
