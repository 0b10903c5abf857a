"""The work horse: a process of its own for each fit, so that the worker outlives whatever the fit does.

Horses are forked from a server process that has imported the learners and done nothing else. The worker itself cannot
be their parent: it uses the store, whose threads, like those of polars and OpenMP, do not survive a fork.
"""

import fcntl
import multiprocessing
import os
import signal
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from chowline_workers.machine import volunteer_for_oom_kill
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.jobs import JobRecord

_context = multiprocessing.get_context("forkserver")


@dataclass(frozen=True)
class Assignment:
    catalog: Catalog
    job: JobRecord
    model_id: str
    workspace: Path
    threads: int


@dataclass(frozen=True)
class Progress:
    share: float
    step: str


@dataclass(frozen=True)
class Finished:
    """The model's draft is in the store, unless there is an error."""

    error: str | None = None
    trace: str | None = None  # for the log, if the error was not expected


class HorseDiedError(Exception):
    """The process ended without a result."""


class Horse:
    """Started ahead of its job. The worker sends it an `Assignment`, and later any new number of threads."""

    def __init__(self) -> None:
        _context.set_forkserver_preload(["chowline_workers.task"])
        self._pipe, theirs = _context.Pipe()
        self._child = _context.Process(target=_main, args=(theirs,))
        with theirs:
            self._child.start()
        self._process: psutil.Process | None = None
        with suppress(psutil.Error):
            self._process = psutil.Process(self._child.pid)

    @property
    def pid(self) -> int | None:
        return self._child.pid

    def is_alive(self) -> bool:
        return self._child.is_alive()

    def send(self, message: Assignment | int) -> None:
        with suppress(ConnectionError):  # `receive` reports the death
            self._pipe.send(message)

    def receive(self, timeout: float) -> Progress | Finished | None:
        try:
            return self._pipe.recv() if self._pipe.poll(timeout) else None
        except (EOFError, OSError) as error:
            raise HorseDiedError from error

    def memory(self) -> int:
        with suppress(psutil.Error):
            return self._process.memory_info().rss if self._process else 0
        return 0

    def kill(self) -> None:
        # By psutil, as multiprocessing takes a horse for dead when only the fork server is.
        with suppress(psutil.Error):
            if self._process:
                self._process.kill()
        self._child.join(timeout=5)
        self._pipe.close()


def _main(pipe: Connection) -> None:
    from chowline_workers import task  # already loaded here, and too heavy to load in the worker

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _die_with_worker()
    volunteer_for_oom_kill()
    with suppress(EOFError, ConnectionError):
        task.serve(pipe)


def _die_with_worker() -> None:
    """Have Linux end this process, whatever it is doing, when the worker's end of a pipe closes.

    Where SIGIO is ignored by default, as on macOS, an orphan ends at its next report of progress.
    """
    if worker := multiprocessing.parent_process():
        fcntl.fcntl(worker.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(worker.sentinel, fcntl.F_SETFL, os.O_ASYNC)
