"""Objects in S3 and in servers that speak its protocol, through s3fs, which loads once an address is used.

Each process finds its own keys and endpoint, so an address holds no secret and can be sent to a worker.
"""

import errno
import io
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from typing import IO, Any

from formicary._core.errors import InputError

# Requests that wait on the network are made this many at a time.
REQUESTS = 8
KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"


class StorageError(InputError):
    """Object storage refused a request, or did not answer."""


@dataclass(frozen=True)
class Address:
    """An object or a prefix, with members of `Path`. Having no `__fspath__`, it never passes for a file."""

    bucket: str
    key: str = ""

    name = property(lambda self: PurePosixPath(self.bucket, self.key).name)
    stem = property(lambda self: PurePosixPath(self.name).stem)
    suffix = property(lambda self: PurePosixPath(self.name).suffix)
    parent = property(lambda self: Address(self.bucket, self.key.rpartition("/")[0]))

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}".removesuffix("/")

    def __truediv__(self, name: str) -> "Address":
        return Address(self.bucket, f"{self.key}/{name}" if self.key else name)

    def resolve(self) -> "Address":
        return self

    absolute = resolve

    def size(self) -> int | None:
        """Return the length of the object, or None if there is none."""
        if self.key:
            with suppress(FileNotFoundError), self.storage() as s3:
                return int(s3.call_s3("head_object", Bucket=self.bucket, Key=self.key)["ContentLength"])
        return None

    def is_file(self) -> bool:
        return self.size() is not None

    def is_dir(self) -> bool:
        """Keys that may list only some prefixes are denied, not told, when there is no such object."""
        with suppress(StorageError):
            if self.size():  # Some writers mark a folder with an empty object of its name.
                return False
        with self.storage() as s3:
            return bool(self._page(s3)) or not self.key

    def exists(self) -> bool:
        return self.is_dir() or self.is_file()

    def below(self) -> list["Address"]:
        """Return every object under this prefix.

        SeaweedFS 4.09 skips keys between the pages that s3fs asks for, and may end them early, without a
        word. So the keys are also listed from the last of each page, where the store takes that.
        """
        with self.storage() as s3:
            found = {path.partition("/")[2] for path in s3.find(str(self))}
            again, page = set[str](), self._page(s3)
            try:
                while not again.issuperset(page):
                    again.update(page)
                    page = self._page(s3, StartAfter=page[-1])
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOSYS):
                    raise
        return [Address(self.bucket, key) for key in found | again if key != self.key and key[-1] != "/"]

    def _page(self, s3: Any, **paging: str) -> list[str]:
        page = s3.call_s3("list_objects_v2", Bucket=self.bucket, Prefix=(self / "").key, **paging)
        return [each["Key"] for each in page.get("Contents", ())]

    def read(self, start: int, stop: int) -> bytes:
        with self.storage() as s3:
            return bytes(s3.cat_file(str(self), start=start, end=stop)) if start < stop else b""

    def download(self, file: IO[bytes]) -> None:
        with self.storage() as s3, s3.open(str(self), "rb", cache_type="none") as remote:
            shutil.copyfileobj(remote, file, 2**25)
        file.seek(0)

    def open(self, mode: str = "rb") -> IO[bytes]:
        """Return a local copy for reading, which is removed when it is closed."""
        self.download(file := tempfile.TemporaryFile())  # noqa: SIM115
        return file

    def write_bytes(self, data: bytes) -> None:
        with self.storage("write", OSError) as s3:
            s3.pipe_file(str(self), data)

    def unlink(self, missing_ok: bool = True) -> None:
        with self.storage("remove", OSError) as s3:
            s3.rm_file(str(self))

    def check_writable(self) -> None:
        """Begin an upload and drop it. The bucket is asked for first, since some servers would make it."""
        with self.storage("write") as s3:
            if self._page(s3) or not self.key:
                raise InputError(f"Cannot write {self}: it is a folder. Write somewhere else.")
            begun = s3.call_s3("create_multipart_upload", Bucket=self.bucket, Key=self.key)
            with suppress(OSError):
                s3.abort_mpu(self.bucket, self.key, begun["UploadId"])

    @contextmanager
    def storage(self, verb: str = "read", failure: type[Exception] = StorageError) -> Iterator[Any]:
        """Yield the file system. Its errors may quote a key or a password, so none is passed on."""
        try:
            import s3fs  # type: ignore[import-untyped]  # noqa: F401
        except ImportError as error:
            raise StorageError(f'{self} needs s3fs. In a clone of formicary: pip install ".[s3]"') from error
        try:
            yield _storage(os.getpid(), frozenset(e for e in os.environ.items() if e[0].startswith("AWS_")))
        except Exception as error:
            if isinstance(error, InputError) or getattr(error, "errno", None) == errno.ENOSPC:
                raise
            if (reason := _reason(error, self.bucket)) is None:
                raise FileNotFoundError(errno.ENOENT, "No such object", str(self)) from None
            raise failure(f"Cannot {verb} {self}: {reason}" + "." * (failure is StorageError)) from None


class Upload(io.BufferedIOBase):
    """s3fs's `file`, which is sent as it is written and replaces the object only when it is committed."""

    def __init__(self, target: Address) -> None:
        self.target, self.checksum = target, 0
        with target.storage("write", OSError) as s3:
            self.file = s3.open(str(target), "wb", autocommit=False)

    def write(self, data: Any) -> int:
        self.checksum = zlib.crc32(data, self.checksum)
        with self.target.storage("write", OSError):
            return int(self.file.write(data))

    def discard(self) -> None:
        """Drop what was sent, unless it has been committed."""
        with suppress(OSError), self.target.storage("write", OSError):
            self.file.closed = True
            self.file.discard()


@lru_cache(maxsize=1)
def _storage(process: int, settings: frozenset[tuple[str, str]]) -> Any:
    """A connection serves one process, and lasts until its keys or its endpoint are changed."""
    from s3fs import S3FileSystem

    return S3FileSystem(skip_instance_cache=True, use_listings_cache=False, fixed_upload_size=True)


def _reason(error: Exception, bucket: str) -> str | None:
    """Say what went wrong and what to do. None means that only the object is missing."""
    from botocore import exceptions  # type: ignore[import-untyped]

    code = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
    if isinstance(error, FileNotFoundError):
        return f"there is no bucket named {bucket}" if code == "NoSuchBucket" else None
    if isinstance(error, PermissionError):
        return f"access is denied. Check {KEYS}, and what those keys may do in the bucket"
    if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
        return f"no keys were found. Set {KEYS}"
    if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
        return "the storage does not answer. Check the network and AWS_ENDPOINT_URL"
    return f"the request failed with {code or type(error).__name__}. Check the address and the AWS_ settings"
