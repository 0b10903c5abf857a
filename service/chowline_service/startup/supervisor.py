"""Keeps child processes running, and takes them along when it ends."""

import ctypes
import logging
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO

from chowline_workers.logs import log

RESTART_SECONDS = 1.0  # the least time between two starts of one child
RETRY_SECONDS = 10.0  # the same, for a child that gave up by itself and may well do so again
STOP_SECONDS = 10.0
_PR_SET_PDEATHSIG = 1
_libc = ctypes.CDLL(None)


@dataclass
class Child:
    role: str
    command: Sequence[str]
    environment: Mapping[str, str] | None = None
    descriptors: Sequence[int] = ()
    output: IO[bytes] | None = None
    restart: bool = True
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    _started: float = field(default=0.0, init=False)

    def start(self) -> None:
        # In a session of its own, Ctrl-C reaches only the supervisor, which stops its children in order.
        self._process = subprocess.Popen(
            self.command,
            env=self.environment,
            pass_fds=self.descriptors,
            stdin=subprocess.DEVNULL,
            stdout=self.output,
            start_new_session=True,
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        )
        self._started = time.monotonic()
        log("process.started", role=self.role, pid=self._process.pid)

    def keep_alive(self) -> None:
        if not self.restart or self._process is None or (code := self._process.poll()) is None:
            return
        if time.monotonic() - self._started > (RETRY_SECONDS if code > 0 else RESTART_SECONDS):
            log("process.died", logging.WARNING, role=self.role, exit_code=code)
            self.start()

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def wait(self, deadline: float) -> None:
        if self._process:
            try:
                self._process.wait(max(0.0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()


def stop(children: Sequence[Child]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        child.ask_to_stop()
    for child in children:
        child.wait(deadline)


def _end_with_parent() -> None:
    """Even if the parent is killed outright."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
