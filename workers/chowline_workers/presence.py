"""A worker among others: it shows that it is alive, and takes its share of the machine's cores."""

import uuid
from contextlib import suppress

from chowline_schemas.settings import Settings
from chowline_workers.errors import UnavailableError
from chowline_workers.machine import machine_id, usable_cores
from chowline_workers.queue import Queue


class Presence:
    def __init__(self, settings: Settings, queue: Queue) -> None:
        self._queue, self._heartbeat_file = queue, settings.heartbeat_file
        self._machine = machine_id()
        self._name = f"{self._machine}:{uuid.uuid4().hex}"

    def announce(self, busy: bool) -> None:
        self._queue.announce(self._name, busy)
        if self._heartbeat_file:
            with suppress(OSError):
                self._heartbeat_file.touch()

    def threads(self) -> int:
        try:
            census = self._queue.census()
        except UnavailableError:
            return 1
        return share_of_cores(usable_cores(), self._here(census.workers), self._here(census.busy), census.deliveries)

    def _here(self, workers: list[str]) -> int:
        return sum(name.startswith(f"{self._machine}:") for name in workers)


def share_of_cores(cores: int, workers: int, busy: int, waiting: int) -> int:
    """All of them for a lone job; otherwise an equal part, counting the jobs that idle workers are about to take."""
    return max(1, round(cores / max(1, min(workers, busy + waiting))))
