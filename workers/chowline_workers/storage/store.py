"""Bytes under keys, in a directory or in S3-compatible storage. Every write is whole or absent."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, S3Store

from chowline_schemas.settings import Settings
from chowline_workers.errors import SetupError, UnavailableError, is_disk_full
from chowline_workers.storage.ids import new_id

STAGING = "staging"
SCRATCH_PREFIX = "chowline-"


class Store:
    """obstore's threads do not survive a fork: a process that has used a store must not fork and use one again."""

    def __init__(self, settings: Settings) -> None:
        data_dir = settings.data_dir.absolute()
        self.scratch = data_dir / "tmp"
        self._directory = None if settings.store_url else data_dir / "store"
        self.location = (settings.store_url or str(self._directory)).rstrip("/")
        self._objects: LocalStore | S3Store
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.scratch.mkdir(mode=0o700, exist_ok=True)
            if self._directory:
                self._directory.mkdir(mode=0o700, exist_ok=True)
                self._objects = LocalStore(self._directory)
            else:
                # The endpoint's own scheme decides on TLS. A large table may take long, but must keep coming.
                self._objects = S3Store.from_url(
                    self.location,
                    client_options={"allow_http": True, "timeout": "1h", "read_timeout": "30s"},
                    retry_config={"max_retries": 3, "retry_timeout": timedelta(minutes=1)},
                )
        except (OSError, BaseError) as error:
            raise SetupError(f"The store at {self.location} cannot be opened: {_first_line(error)}") from error

    def check(self) -> None:
        """Raise `UnavailableError` unless the store answers."""
        self.names("readiness")  # a listing, because reading cannot tell a missing bucket from a missing key

    def read(self, key: str) -> bytes | None:
        with _translated(), suppress(FileNotFoundError):
            return bytes(self._objects.get(key).bytes())
        return None

    def read_all(self, keys: Iterable[str]) -> list[bytes | None]:
        if self._directory:  # obstore hands each read to another thread, which takes ten times as long as the read
            with _translated():
                return [_content(self._directory / key) for key in keys]
        with ThreadPoolExecutor(16) as readers:  # a bucket answers each read slowly, but many at once
            return list(readers.map(self.read, keys))

    def exists(self, key: str) -> bool:
        with _translated(), suppress(FileNotFoundError):
            self._objects.head(key)
            return True
        return False

    def write(self, key: str, content: bytes | Path) -> None:
        with _translated():
            self._put(key, content, overwrite=True)

    def create(self, key: str, content: bytes) -> bytes:
        """Write unless the key is taken. Returns what the key holds: among rivals, the first one's content."""
        while True:
            with _translated(), suppress(AlreadyExistsError):
                self._put(key, content, overwrite=False)
                return content
            if (existing := self.read(key)) is not None:
                return existing

    def delete(self, key: str) -> None:
        with _translated(), suppress(FileNotFoundError):
            self._objects.delete(key)

    def delete_folder(self, folder: str) -> None:
        for name in self.names(folder):
            self.delete(f"{folder}/{name}")
        if self._directory:
            with suppress(OSError):
                (self._directory / folder).rmdir()

    def modified(self, folder: str) -> dict[str, datetime]:
        """When each key under `folder` was written, by the rest of its name."""
        with _translated():
            listed = self._objects.list(folder, chunk_size=1000).collect()
        return {entry["path"][len(folder) + 1 :]: entry["last_modified"] for entry in listed}

    def names(self, folder: str) -> list[str]:
        return sorted(self.modified(folder))

    def file(self, key: str, copies: Path | None = None) -> Path:
        """A local path to content that never changes. A bucket's is downloaded once, into `copies` or the scratch."""
        if self._directory:
            path = self._directory / key
            path.stat()
            return path
        path = (copies or self.scratch) / (SCRATCH_PREFIX + key.replace("/", "-"))
        with suppress(FileNotFoundError):
            os.utime(path)  # the sweeper spares what is in use
            return path
        with self.workspace() as workspace, _translated():
            with (workspace / "part").open("wb") as part:
                part.writelines(self._objects.get(key).stream())
            return (workspace / "part").replace(path)

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """An empty local directory for the length of a `with` block."""
        with tempfile.TemporaryDirectory(
            prefix=SCRATCH_PREFIX, dir=self.scratch, ignore_cleanup_errors=True
        ) as directory:
            yield Path(directory)

    def _put(self, key: str, content: bytes | Path, overwrite: bool) -> None:
        if not self._directory:
            self._objects.put(key, content, mode="overwrite" if overwrite else "create")
            return
        # obstore does not flush local files, so after a power cut a key could be there with no content.
        staged = f"{STAGING}/{new_id('part')}"
        try:
            self._objects.put(staged, content)
            _flush(self._directory / staged)
            self._objects.rename(staged, key, overwrite=overwrite)
        finally:
            self.delete(staged)
        for folder in Path(key).parents:
            with suppress(FileNotFoundError):
                _flush(self._directory / folder)


def _content(path: Path) -> bytes | None:
    with suppress(FileNotFoundError):
        return path.read_bytes()
    return None


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        if is_disk_full(error) or isinstance(error, FileNotFoundError):
            raise
        raise UnavailableError(f"The store cannot be used: {_first_line(error)}") from error


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
