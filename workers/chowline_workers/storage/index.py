"""A folder's ids, kept in memory so that a page or a look-up does not list the whole folder again.

A directory's own time shows whether it has changed. A bucket has no such thing, so each writer leaves a note of the
name that it added or removed, and a reader lists only the latest notes.
"""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from chowline_workers.storage.ids import first_id_at, is_id, new_id
from chowline_workers.storage.store import Store, translated

NOTES = "changes"
# Two changes this close may leave a directory with one time. Some file systems keep only whole seconds.
CLOCK_STEP_SECONDS, COARSE_STEP_SECONDS = 0.05, 2.0
NOTE_DELAY_SECONDS = 120.0  # how late a note may come, through retries or a clock that is behind
RELIST_SECONDS = 600.0  # makes good a note that a crash lost


class Index:
    def __init__(self, store: Store, folder: str) -> None:
        self._store, self._folder = store, folder
        self._files: set[str] = set()
        self._lock = threading.Lock()
        self._names: list[str] = []
        self._directory_time: int | None = None
        self._notes: set[str] = set()
        self._listed_at = self._read_at = 0.0

    def names(self) -> list[str]:
        """In order, without `.json`. The list is shared, and is replaced when the folder changes."""
        with self._lock:
            if self._store.directory:
                self._follow_directory(self._store.directory / self._folder)
            else:
                self._follow_notes()
            return self._names

    def changed(self, name: str) -> None:
        """Call this after adding or removing a name."""
        if not self._store.directory:
            self._store.write(f"{NOTES}/{self._folder}/{new_id('note')}.{name}", b"")

    def _follow_directory(self, path: Path) -> None:
        changed = 0
        with translated(), suppress(FileNotFoundError):
            changed = path.stat().st_mtime_ns
        if changed != self._directory_time:
            settled = time.time() - changed / 1e9 > (CLOCK_STEP_SECONDS if changed % 10**9 else COARSE_STEP_SECONDS)
            with translated():
                self._update(set(os.listdir(path) if changed else ()))
            self._directory_time = changed if settled else None

    def _follow_notes(self) -> None:
        now = time.time()
        afresh = now - self._listed_at > RELIST_SECONDS
        since = first_id_at("note", (now if afresh else self._read_at) - NOTE_DELAY_SECONDS)
        notes = set(self._store.names(f"{NOTES}/{self._folder}", after=since))
        if afresh:
            self._update(set(self._store.names(self._folder)))
            self._listed_at = now
        elif touched := sorted({f"{note.partition('.')[2]}.json" for note in notes - self._notes}):
            contents = self._store.read_all(f"{self._folder}/{file}" for file in touched)
            present = [file for file, content in zip(touched, contents, strict=True) if content is not None]
            self._update(self._files.difference(touched).union(present))
        self._notes, self._read_at = notes, now

    def _update(self, files: set[str]) -> None:
        added, gone = _ids_in(files - self._files), _ids_in(self._files - files)
        if added or gone:
            kept = [name for name in self._names if name not in gone] if gone else self._names
            self._names = sorted([*kept, *added])
        self._files = files


def _ids_in(files: set[str]) -> set[str]:
    return set(filter(is_id, (file.removesuffix(".json") for file in files if file.endswith(".json"))))
