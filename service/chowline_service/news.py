"""Tells the API's processes on one machine, at once, that a name may now serve another model."""

import mmap
import os
from pathlib import Path


class News:
    """A few bytes of shared memory, which each announcement changes."""

    def __init__(self, file: Path | None) -> None:
        if file is None:
            self._mark = mmap.mmap(-1, 8)
        else:
            with file.open("r+b") as shared:
                self._mark = mmap.mmap(shared.fileno(), 0)

    def announce(self) -> None:
        self._mark[:] = os.urandom(len(self._mark))

    def latest(self) -> bytes:
        return self._mark[:]
