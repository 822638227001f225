"""Which files of a folder, on disk or in a bucket, are its parts, and the columns that their paths hold."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from formicary._core.buckets import REQUESTS, Address, StorageError
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._core.places import Place
from formicary._core.threads import in_threads
from formicary._files.table import counted, some

Keys = dict[str, str | int | None]

_SUFFIXES = (".parquet", ".parq", ".pq")
_MODEL = "model.formicary"
# In these formats, only a log says which of the files and rows are the table's.
_LOGS = {
    "Delta": "_delta_log",
    "Iceberg": r"metadata/(v\d+|\d+-[-\w]+)(\.gz)?\.metadata\.json(\.gz)?",
    "Hudi": r"\.hoodie",
}
# What writers that make the folders' names themselves put for missing. Among words, these are words.
_MISSING = ("", "none", "null", "nan", "<na>")


def listed_parts(root: Place, name: str) -> tuple[dict[Place, Keys], tuple[str, ...]]:
    """Return the Parquet files, with part-2 before part-10, and notes on the files that were left out."""
    if not root.exists():
        raise InputError(f"There is no folder named {name}.")
    if is_folder := root.is_dir():
        found = dict(_objects(root) if isinstance(root, Address) else _walked(root, {root.resolve()}))
        _refuse_tables_with_a_log([*found, *_logs_above(root.resolve())], name)
        found = {path: file for path, file in found.items() if not any(map(_is_hidden, path.split("/")))}
    else:
        found = {root.name: root}
    paths = sorted(found, key=_in_natural_order)
    verdicts = in_threads(_is_part, map(found.__getitem__, paths), REQUESTS)
    parts = {path: _keys_in(path) for path, is_part in zip(paths, verdicts, strict=True) if is_part}
    if not parts and is_folder:
        raise InputError(f"{name} is a folder with no Parquet parts. Name a file in it, or another folder.")
    if not parts:
        raise InputError(
            f"{option('scheduler')} is for a folder of Parquet parts, and {name} is not Parquet."
        )
    _read_numbers(list(parts.values()))
    others = [path for path in paths if path not in parts]
    note = f"Skipped {counted(len(others), 'file')} with no Parquet in {name}: {some(others, 5)}."
    return {found[path]: keys for path, keys in parts.items()}, (note,) if others else ()


def _refuse_tables_with_a_log(paths: list[str], name: str) -> None:
    for kind, log in _LOGS.items():
        if any(map(re.compile(rf"(^|/){log}(/|$)").search, paths)):
            raise InputError(
                f"The files in {name} belong to a table in the {kind} format, and may include rows that "
                "were deleted or replaced. Export the table as plain Parquet, outside its own folder."
            )


def _logs_above(folder: Place) -> Iterator[str]:
    """A partition lies below its table's log. The user may not be allowed to look there."""
    while folder != (folder := folder.parent):
        with suppress(OSError, StorageError):
            yield from (log for log in ("_delta_log", ".hoodie") if (folder / log).is_dir())
        with suppress(OSError, StorageError):
            log = folder / "metadata"
            files = log.below() if isinstance(log, Address) else log.iterdir()
            yield from (f"metadata/{file.name}" for file in files)


def _is_hidden(name: str) -> bool:
    """Writers keep such files beside the data: _SUCCESS, .crc files, and marks for a bucket's folders."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name) or name.endswith("_$folder$")


def _walked(folder: Path, seen: set[Path], prefix: str = "") -> Iterator[tuple[str, Place]]:
    """Yield the files and hidden folders by their paths from the root, leaving out our own results."""
    for path in folder.iterdir():
        if _is_hidden(path.name) or not path.is_dir():
            yield prefix + path.name, path
        elif not (path / _MODEL).exists():
            if (real := path.resolve()) in seen:
                raise InputError(
                    f"A link leads to {real} a second time, so its rows would count twice. "
                    "Remove the link, or name a folder without it."
                )
            seen.add(real)
            yield from _walked(path, seen, f"{prefix}{path.name}/")


def _objects(root: Address) -> Iterator[tuple[str, Place]]:
    """As `_walked`."""
    found = {each.key.removeprefix(root.key).lstrip("/"): each for each in root.below()}
    results = tuple(path.removesuffix(_MODEL) for path in found if path.endswith(f"/{_MODEL}"))
    for path, address in found.items():
        if not path.startswith(results):
            yield path, address


def _is_part(file: Place) -> bool:
    """A file named as Parquet is a part even if it is damaged, so that its rows are never lost in silence."""
    if file.suffix.lower() in _SUFFIXES:
        return True
    if isinstance(file, Address):
        start = file.read(0, 8) if file.size() else b""
    elif file.is_file():
        with file.open("rb") as opened:
            start = opened.read(8)
    else:
        return False
    return start.startswith(b"PAR1") and not start.decode("latin-1").isprintable()


def _in_natural_order(path: str) -> tuple[list[str | int], str]:
    words = re.split(r"(\d+)", path)
    return [int(word) if place % 2 else word for place, word in enumerate(words)], path


def _keys_in(path: str) -> Keys:
    """Read the columns of a Hive-style layout, as in year=2024/."""
    pairs = [map(unquote, each.split("=", 1)) for each in path.split("/")[:-1] if "=" in each]
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def _read_numbers(every_part: list[Keys]) -> None:
    """A column with only whole numbers and missing cells holds numbers."""
    for key in {key for keys in every_part for key in keys}:
        texts = {str(keys.get(key)) for keys in every_part}
        values = {text for text in texts if text.lower() not in _MISSING}
        if values and all(re.fullmatch(r"0|-?[1-9]\d{0,17}", value) for value in values):
            for keys in every_part:
                if key in keys:
                    keys[key] = int(str(keys[key])) if keys[key] in values else None
