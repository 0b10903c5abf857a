"""Bytes under keys, in a directory or in S3-compatible storage. Every write is whole or absent."""

import logging
import os
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from obstore.exceptions import AlreadyExistsError, BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import LocalStore, S3Store

from chowline_schemas.settings import Settings
from chowline_workers.errors import DISK_FULL, SetupError, StoreRefusedError, UnavailableError, is_disk_full
from chowline_workers.logs import log
from chowline_workers.storage.ids import new_id

if TYPE_CHECKING:
    from obstore import ObjectMeta

STAGING = "staging"
SCRATCH_PREFIX = "chowline-"


class Store:
    """obstore's threads do not survive a fork: a process that has used a store must not fork and use one again."""

    def __init__(self, settings: Settings) -> None:
        data_dir = settings.data_dir.absolute()
        self.scratch = data_dir / "tmp"
        self.directory = None if settings.store_url else data_dir / "store"
        self.location = (settings.store_url or str(self.directory)).rstrip("/")
        self._objects: LocalStore | S3Store
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.scratch.mkdir(mode=0o700, exist_ok=True)
            if self.directory:
                self.directory.mkdir(mode=0o700, exist_ok=True)
                self._objects = LocalStore(self.directory)
            else:
                self._objects = _bucket(self.location, answer=timedelta(seconds=30), retry=timedelta(seconds=5))
        except (OSError, BaseError) as error:
            raise SetupError(f"The store at {self.location} cannot be opened: {_first_line(error)}") from error

    def check(self) -> None:
        """Raise `UnavailableError` unless the store answers."""
        self.names("readiness")  # a listing, because reading cannot tell a missing bucket from a missing key

    def check_writes(self) -> None:
        """Raise `UnavailableError` unless the store takes writes, and `SetupError` if two writers can both win."""
        key = f"{STAGING}/{new_id('part')}"
        try:
            with translated(), self.workspace():
                self.write(key, b"first")
                kept = self.create(key, b"second")
                self.delete(key)
        except (BaseError, OSError) as error:
            raise UnavailableError(DISK_FULL if is_disk_full(error) else _unusable(error)) from error
        if kept != b"first":
            raise SetupError(
                f"The store at {self.location} ignores conditional writes (`If-None-Match`), so a job could end twice "
                "and two models could get one version. Use a server that supports them."
            )

    def read(self, key: str) -> bytes | None:
        with translated(), suppress(FileNotFoundError):
            # obstore hands a local read to another thread, which takes ten times as long as the read.
            return (self.directory / key).read_bytes() if self.directory else bytes(self._objects.get(key).bytes())
        return None

    def read_all(self, keys: Iterable[str]) -> Iterator[bytes | None]:
        if self.directory:
            yield from map(self.read, keys)
            return
        with ThreadPoolExecutor(16) as readers:  # a bucket answers each read slowly, but many at once
            yield from readers.map(self.read, keys)

    def exists(self, key: str) -> bool:
        with translated(), suppress(FileNotFoundError):
            return bool((self.directory / key).stat() if self.directory else self._objects.head(key))
        return False

    def write(self, key: str, content: bytes | Path) -> None:
        with translated():
            self._put(key, content, overwrite=True)

    def create(self, key: str, content: bytes) -> bytes:
        """Write unless the key is taken. Returns what the key holds: among rivals, the first one's content."""
        while True:
            with translated(), suppress(AlreadyExistsError):
                self._put(key, content, overwrite=False)
                return content
            if (existing := self.read(key)) is not None:
                return existing

    def delete(self, key: str) -> None:
        with translated(), suppress(FileNotFoundError):
            (self.directory / key).unlink() if self.directory else self._objects.delete(key)
        if not self.directory:
            self._copy_of(key, self.scratch).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        for name in self.names(folder):
            self.delete(f"{folder}/{name}")
        if self.directory:
            with suppress(OSError):
                (self.directory / folder).rmdir()

    def modified(self, folder: str) -> dict[str, datetime]:
        """When each key under `folder` was written, by the rest of its name."""
        if not self.directory:
            return {name: entry["last_modified"] for name, entry in self._listed(folder).items()}
        statuses = _statuses(self.directory / folder)
        return {name: datetime.fromtimestamp(status.st_mtime, UTC) for name, status in statuses.items()}

    def stamps(self, folder: str) -> dict[str, object]:
        """For each key under `folder`, a value that differs once it has been written again."""
        if not self.directory:
            return {name: entry["e_tag"] for name, entry in self._listed(folder).items()}
        return {name: (each.st_ino, each.st_mtime_ns) for name, each in _statuses(self.directory / folder).items()}

    def names(self, folder: str, after: str = "") -> list[str]:
        """The rest of each key under `folder`, in order. The whole store is the folder ``."""
        if not self.directory:
            return sorted(self._listed(folder, after))
        with translated():
            return sorted(name for name in _walk(self.directory / folder) if name > after)

    def file(self, key: str, copies: Path | None = None) -> Path:
        """A local path to content that never changes. A bucket's is downloaded once, into `copies` or the scratch."""
        if self.directory:
            with translated():
                (self.directory / key).stat()
            return self.directory / key
        path = self._copy_of(key, copies or self.scratch)
        with suppress(FileNotFoundError):
            os.utime(path)  # the sweeper spares what is in use
            return path
        with self.workspace() as workspace, translated():
            with (workspace / "part").open("wb") as part:
                part.writelines(self._objects.get(key).stream())
            return (workspace / "part").replace(path)

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """An empty local directory for the length of a `with` block."""
        with translated():
            made = tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=self.scratch, ignore_cleanup_errors=True)
        with made as directory:
            yield Path(directory)

    def _copy_of(self, key: str, copies: Path) -> Path:
        return copies / (SCRATCH_PREFIX + key.replace("/", "-"))

    def _listed(self, folder: str, after: str = "") -> "dict[str, ObjectMeta]":
        with translated():
            offset = f"{folder}/{after}" if after else None
            listed = self._objects.list(folder or None, offset=offset, chunk_size=1000).collect()
        return {entry["path"].removeprefix(f"{folder}/"): entry for entry in listed}

    def _put(self, key: str, content: bytes | Path, overwrite: bool) -> None:
        if not self.directory:
            objects = self._objects
            if isinstance(content, Path):
                # The wait for an answer includes the sending, of twelve 5 MiB parts at once: this allows 1 Mbit/s.
                objects = _bucket(self.location, answer=timedelta(minutes=10), retry=timedelta(minutes=1))
            objects.put(key, content, mode="overwrite" if overwrite else "create")
            return
        # obstore does not flush local files, so after a power cut a key could be there with no content.
        staged = f"{STAGING}/{new_id('part')}"
        try:
            self._objects.put(staged, content)
            _flush(self.directory / staged)
            self._objects.rename(staged, key, overwrite=overwrite)
        finally:
            self.delete(staged)
        for folder in Path(key).parents:
            with suppress(FileNotFoundError):
                _flush(self.directory / folder)


def check_at_start(store: Store) -> None:
    """Refuse a store that is unsafe. One that is out of reach or read-only may recover, and is only logged."""
    try:
        store.check_writes()
    except UnavailableError as error:
        log("store.unavailable", logging.ERROR, cause=str(error))


def _bucket(url: str, answer: timedelta, retry: timedelta) -> S3Store:
    """The endpoint's own scheme decides on TLS. A large table may take long, but must keep coming."""
    return S3Store.from_url(
        url,
        client_options={"allow_http": True, "timeout": "1h", "read_timeout": answer},
        retry_config={"max_retries": 10, "retry_timeout": retry},
    )


def _walk(folder: Path) -> Iterator[str]:
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                yield from (f"{entry.name}/{name}" for name in _walk(folder / entry.name))
            else:
                yield entry.name


def _statuses(folder: Path) -> dict[str, os.stat_result]:
    statuses = {}
    with translated():
        for name in _walk(folder):
            with suppress(FileNotFoundError):
                statuses[name] = (folder / name).stat()
    return statuses


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def translated() -> Iterator[None]:
    """Turns the store's failures into `UnavailableError`, but for a full disk and a missing key."""
    try:
        yield
    except (PermissionDeniedError, UnauthenticatedError, PermissionError) as error:
        raise StoreRefusedError(f"The store refuses access: {_first_line(error)}") from error
    except (BaseError, OSError) as error:
        if is_disk_full(error) or isinstance(error, FileNotFoundError):
            raise
        raise UnavailableError(_unusable(error)) from error


def _unusable(error: BaseException) -> str:
    return f"The store cannot be used: {_first_line(error)}"


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
