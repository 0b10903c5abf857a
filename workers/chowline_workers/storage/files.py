"""Tables, models and reports. Each has a checksum beside it, since Parquet has none and garbled cells still read."""

import threading
import zipfile
import zlib
from pathlib import Path

from cachetools import LRUCache

from chowline_workers.errors import DamagedError
from chowline_workers.storage.records import damaged
from chowline_workers.storage.store import Store

CHECKSUM = ".crc32"
_PARQUET_END = b"PAR1"


class Files:
    def __init__(self, store: Store, noun: str) -> None:
        self._store, self._noun = store, noun
        self._verified: LRUCache[tuple[object, ...], bool] = LRUCache(4096)
        self._lock = threading.Lock()

    def put(self, key: str, file: Path) -> None:
        self._store.write(key, file)
        self._store.write(key + CHECKSUM, _checksum(file))

    def replace(self, key: str, file: Path) -> None:
        """Only for erasure. The old checksum goes first, so that a crash leaves a file that can be read."""
        self._store.delete(key + CHECKSUM)
        self.put(key, file)

    def get(self, key: str, copies: Path | None = None) -> Path:
        """A local path to the file, which is verified the first time that this process uses it."""
        path = self._store.file(key, copies)
        status = path.stat()
        # A bucket's copy is touched at each use, and is never written in place.
        state = key, status.st_ino, status.st_size, self._store.directory and status.st_mtime_ns
        with self._lock:
            if self._verified.get(state):
                return path
        expected = self._store.read(key + CHECKSUM)
        if not (_has_its_end(path) if expected is None else _checksum(path) == expected):
            if not self._store.directory:
                path.unlink(missing_ok=True)
            raise self.damaged(key)
        with self._lock:
            self._verified[state] = True
        return path

    def has_checksum(self, key: str) -> bool:
        return self._store.exists(key + CHECKSUM)

    def delete(self, key: str) -> None:
        self._store.delete(key)
        self._store.delete(key + CHECKSUM)

    def damaged(self, key: str) -> DamagedError:
        return damaged(
            key, f"file of this {self._noun}", f"Delete the {self._noun}, or restore the file from a backup."
        )


def _checksum(path: Path) -> bytes:
    value = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            value = zlib.crc32(block, value)
    return b"%08x" % value


def _has_its_end(path: Path) -> bool:
    """All that can be told quickly of a file from version 0.1, which has no checksum."""
    with path.open("rb") as file:
        if path.suffix != ".parquet":
            return zipfile.is_zipfile(file)
        file.seek(max(path.stat().st_size - len(_PARQUET_END), 0))
        return file.read() == _PARQUET_END
