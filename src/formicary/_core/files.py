"""Files written whole or not at all, never over an input, and refused before the work, not after it."""

import os
import secrets
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from formicary._core.buckets import Address, Upload
from formicary._core.errors import InputError
from formicary._core.places import Place, is_place, place_of
from formicary._core.threads import blocks

Identity = os.stat_result | Address | None
_BLOCK_BYTES = 2**24


class Drafts:
    """Call it with a target, and write the draft at once: a local path with the same suffix.

    A draft that is to replace a file is private until it is whole, and then gets that file's permissions.
    """

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._paths: dict[Place, Path] = {}
        self._uploads: list[Upload] = []
        self.in_hand: Place | None = None

    def __call__(self, target: Place) -> Path:
        self.in_hand = target = place_of(target)
        if isinstance(target, Address):
            draft = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()), f"draft{target.suffix}")
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".{target.stem[:60]}.{secrets.token_hex(4)}.partial{target.suffix}")
            self._cleanup.callback(draft.unlink, missing_ok=True)
            if target.is_file():
                draft.touch(0o600, exist_ok=False)
        self._paths[target] = draft
        return draft

    def holds(self, path: Path) -> bool:
        return path in self._paths.values()

    def sink(self, target: Place) -> Any:
        """Return a draft as a path or, so that a large file needs no room here, as a stream to its bucket."""
        self.in_hand = target = place_of(target)
        if not isinstance(target, Address):
            return self(target)
        self._uploads.append(upload := Upload(target))
        self._cleanup.callback(upload.discard)
        return upload

    def checksum(self, target: Place) -> int:
        """Return that of a finished draft."""
        if (target := place_of(target)) in self._paths:
            return checksum(self._paths[target])
        return next(upload.checksum for upload in self._uploads if upload.target == target)

    def publish(self) -> None:
        """Finish every draft before the first target is replaced."""
        for target, draft in self._paths.items():
            self.in_hand = target
            if isinstance(target, Address):
                with draft.open("rb") as file:
                    shutil.copyfileobj(file, self.sink(target))
            else:
                synced(draft)
                if target.is_file():
                    _copy_access(target, draft)
        for upload in self._uploads:
            with upload.target.storage("write", OSError):
                upload.file.close()
        for upload in self._uploads:
            with upload.target.storage("write", OSError):
                upload.file.commit()
            upload.file.mpu = None  # Nothing is left to discard.
        for target, draft in self._paths.items():
            if isinstance(target, Path):
                self.in_hand = target
                draft.replace(target)


@contextmanager
def written_together() -> Iterator[Drafts]:
    """Yield the drafts, which replace their targets only once the whole block has succeeded."""
    with ExitStack() as cleanup:
        drafts = Drafts(cleanup)
        try:
            yield drafts
            drafts.publish()
        except OSError as error:
            is_ours = error.filename is None or drafts.holds(Path(error.filename))
            if drafts.in_hand is None or not is_ours:
                raise
            raise naming(error, drafts.in_hand) from error


def _copy_access(old: Path, new: Path) -> None:
    """Copy the owner, the mode and any access list. What the old group might do, no other group may."""
    was, now = old.stat(), new.stat()
    for owner in ((-1, was.st_gid), (was.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(new, *owner)
    with suppress(PermissionError):  # Some file systems have no modes.
        shutil.copystat(old, new)
        os.utime(new, ns=(now.st_atime_ns, now.st_mtime_ns))
        if new.stat().st_gid != was.st_gid:
            new.chmod(was.st_mode & 0o707)


def checksum(file: Place) -> int:
    """Return the CRC-32 of a file, which any slip or change by hand alters."""
    found = 0
    if isinstance(file, Address):
        for part in blocks(file.size() or 0, _BLOCK_BYTES):
            found = zlib.crc32(file.read(part.start, part.stop), found)
        return found
    with file.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            found = zlib.crc32(block, found)
    return found


def synced(path: Path) -> None:
    """Wait until a file is on the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def naming(error: OSError, target: Place) -> OSError:
    """Return a failed write's error with the file that the user knows, unless it names an address."""
    if "s3://" in str(error):
        return OSError(*error.args)
    return OSError(error.errno, error.strerror or str(error), str(target))


def identity_of(source: object) -> Identity:
    """Return what identifies the file behind a path or redirected standard input, under any of its names."""
    if not is_place(source):
        return None
    if isinstance(place := place_of(source), Address):
        return place
    with suppress(OSError, ValueError):
        return os.stat(0 if str(source) == "-" else place)
    return None


def check_targets(targets: Iterable[Place], inputs: Iterable[Identity]) -> None:
    """Refuse files that cannot be written, or that are one of the inputs."""
    sources = list(inputs)
    for target in map(place_of, targets):
        existing = identity_of(target.absolute())
        if any(is_same(existing, source) for source in sources):
            raise InputError(f"Writing {target} would overwrite the input. Write somewhere else.")
        if isinstance(target, Address):
            target.check_writable()
            continue
        nearest = next(folder for folder in target.absolute().parents if os.path.lexists(folder))
        if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)):
            raise InputError(
                f"Cannot write {target}: {nearest} is not a writable folder. Write somewhere else."
            )
        if existing is not None and not target.is_file():
            raise InputError(f"Cannot write {target}: it is a folder or a device. Write somewhere else.")


def is_same(one: Identity, other: Identity) -> bool:
    if isinstance(one, os.stat_result) and isinstance(other, os.stat_result):
        return os.path.samestat(one, other)
    return one is not None and one == other
