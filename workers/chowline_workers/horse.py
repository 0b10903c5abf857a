"""A work horse: a process of its own for heavy work, so that its owner outlives whatever the work does.

Horses are forked from a server process that has imported the work's module and done nothing else. The owner cannot be
their parent: it uses the store, whose threads, like those of polars and OpenMP, do not survive a fork.
"""

import fcntl
import multiprocessing
import os
import signal
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import psutil

from chowline_workers.machine import volunteer_for_oom_kill

_context = multiprocessing.get_context("forkserver")


class HorseDiedError(Exception):
    """The process ended without a result."""


class Horse:
    """Runs `serve(pipe)` of the named module, which the owner need not import. An owner has one such module."""

    def __init__(self, module: str) -> None:
        _context.set_forkserver_preload([module])
        self._pipe, theirs = _context.Pipe()
        self._child = _context.Process(target=_main, args=(module, theirs), daemon=True)
        with theirs:
            self._child.start()
        self.pid, self.birth = self._child.pid, 0
        self._process: psutil.Process | None = None
        with suppress(psutil.Error):
            self._process = psutil.Process(self.pid)
            self.birth = round(self._process.create_time())

    def is_alive(self) -> bool:
        return not self._pipe.closed and self._child.is_alive()

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # `receive` reports the death
            self._pipe.send(message)

    def receive(self, timeout: float | None) -> Any:
        """None if nothing comes in time."""
        try:
            return self._pipe.recv() if self._pipe.poll(timeout) else None
        except (EOFError, OSError) as error:
            raise HorseDiedError from error

    def memory(self) -> int:
        with suppress(psutil.Error):
            return self._process.memory_info().rss if self._process else 0
        return 0

    def halt(self) -> None:
        """End the process, from any thread."""
        # By psutil, as multiprocessing takes a horse for dead when only the fork server is.
        with suppress(psutil.Error):
            if self._process:
                self._process.kill()

    def kill(self) -> None:
        self.halt()
        self._child.join(timeout=5)
        self._pipe.close()


def _main(module: str, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _die_with_owner()
    volunteer_for_oom_kill()
    with suppress(EOFError, ConnectionError):
        import_module(module).serve(pipe)


def _die_with_owner() -> None:
    """Have Linux end this process, whatever it is doing, when the owner's end of a pipe closes.

    Where SIGIO is ignored by default, as on macOS, an orphan ends at its next report of progress.
    """
    if owner := multiprocessing.parent_process():
        fcntl.fcntl(owner.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(owner.sentinel, fcntl.F_SETFL, os.O_ASYNC)
