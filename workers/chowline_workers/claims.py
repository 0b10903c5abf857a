"""Shares the budget among the fits and helpers of one machine or container, by what they really hold.

Each has an empty file whose name gives its age, its process and what it expects to need. Work starts when that fits
beside older work. If together they grow too large all the same, the younger gives way, and starts again when there is
room. So the oldest always finishes, and work is refused only if it does not fit alone.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil

from chowline_workers.horse import Horse
from chowline_workers.machine import process_space
from chowline_workers.storage.ids import digest
from chowline_workers.storage.store import SCRATCH_PREFIX, translated

LOOK_SECONDS = 0.02  # a process can take some tens of megabytes in this time
LOOKS_A_CENSUS = 5


class Claim:
    """One piece of work, over all its starts. It may hold `most` bytes, and with older work `room`."""

    def __init__(self, scratch: Path, expected: int, most: int, room: int) -> None:
        self._scratch, self._room, self.most = scratch, room, most
        self._prefix = f"{SCRATCH_PREFIX}claim-{digest(process_space())[:16]}-"
        self._age = f"{self._prefix}{time.time_ns():020d}"
        self.expected = min(expected, most)
        self.too_large = self.gave_way = False

    def fits(self) -> bool:
        return sum(map(max, self._older())) + self.expected <= self._room

    @contextmanager
    def on(self, horse: Horse) -> Iterator[bool]:
        """Gives whether there is room. If so, the horse is killed should it take too much before the block ends."""
        self.gave_way = False
        entry = self._scratch / f"{self._age}-{horse.pid}-{horse.birth}-{self.expected}"
        with translated():
            entry.touch()  # first, so that younger work sees it
        done = threading.Event()
        # A thread, because the owner may be waiting for the store.
        watcher = threading.Thread(target=self._watch, args=(horse, entry, done), daemon=True)
        try:
            if fits := self.fits():
                watcher.start()
            yield fits
        finally:
            done.set()
            if watcher.is_alive():
                watcher.join()
            entry.unlink(missing_ok=True)

    def _watch(self, horse: Horse, entry: Path, done: threading.Event) -> None:
        older = 0
        for look in count():
            if look % LOOKS_A_CENSUS == 0:
                with suppress(OSError):
                    entry.touch()  # the sweeper spares what is in use
                    older = sum(held for held, _ in self._older())
            held = horse.memory()
            if held > self.most or older + held > self._room:
                self.too_large, self.gave_way = held > self.most, held <= self.most
                self.expected = min(max(2 * held, self.expected), self.most)
                horse.halt()
                return
            if done.wait(LOOK_SECONDS):
                return

    def _older(self) -> Iterator[tuple[int, int]]:
        """What each holds, and what it expects to."""
        for entry in self._scratch.glob(f"{self._prefix}*"):
            if entry.name < self._age:
                with suppress(psutil.Error, ValueError):  # its owner was killed
                    pid, birth, expected = map(int, entry.name.split("-")[-3:])
                    process = psutil.Process(pid)
                    if round(process.create_time()) == birth and (held := process.memory_info().rss):
                        yield held, expected
