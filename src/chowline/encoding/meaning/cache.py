"""The vectors of the texts that were trained on, so that a retrain does not compute them again."""

import hashlib
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from chowline.encoding.meaning.runner import Vectors

MOST_EARLIER_BYTES = 128 * 2**20  # for tables before the last one, whose own vectors are all kept
KEY_BYTES = 16
ENTRY_BYTES = 150  # what Python adds to each vector


def key_of(digest: str, text: str) -> bytes:
    """The cache holds no text."""
    return hashlib.blake2b(f"{digest}{text}".encode(), digest_size=KEY_BYTES).digest()


class VectorCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        self._current: dict[bytes, bytes] = {}
        self._earlier: dict[bytes, bytes] = {}  # the oldest first

    def get(self, key: bytes) -> Vectors | None:
        held = self._current.get(key) or self._earlier.get(key)
        return None if held is None else np.frombuffer(held, np.float16)

    def put(self, keys: Sequence[bytes], vectors: Iterable[Vectors]) -> None:
        with self._lock:
            for key, vector in zip(keys, vectors, strict=True):
                self._current[key] = vector.tobytes()
                self._earlier.pop(key, None)

    def next_table(self) -> None:
        """The last table's vectors all stay for one more, and older ones while there is room."""
        with self._lock:
            room, kept = MOST_EARLIER_BYTES, []
            for key, held in reversed(self._earlier.items()):
                if (room := room - len(held) - ENTRY_BYTES) < 0:
                    break
                kept.append((key, held))
            self._earlier, self._current = dict(reversed(kept)) | self._current, {}

    def save(self, path: Path) -> bool:
        """Write the present table's vectors, if it has any: the size of a record, and then the records."""
        if not self._current:
            return False
        with self._lock, path.open("wb") as file:
            file.write((KEY_BYTES + len(next(iter(self._current.values())))).to_bytes(4))
            file.writelines(key + held for key, held in self._current.items())
        return True

    def load(self, path: Path) -> None:
        """Add what `save` wrote, for the next table to draw on."""
        with self._lock, path.open("rb") as file:
            size = int.from_bytes(file.read(4))
            while size > KEY_BYTES and len(record := file.read(size)) == size:
                self._current[record[:KEY_BYTES]] = record[KEY_BYTES:]


VECTORS = VectorCache()
