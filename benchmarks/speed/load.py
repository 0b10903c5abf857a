"""Load from wrk."""

import json
import signal
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

_SCRIPT = Path(__file__).with_name("post.lua")


@dataclass(frozen=True)
class Load:
    requests: int
    p99_ms: float
    worst_ms: float


def load_for(seconds: int, url: str, body: Path, connections: int) -> Load:
    return _result(_start(seconds, url, body, connections))


def load_during(work: Callable[[], object], url: str, body: Path, connections: int) -> Load:
    wrk = _start(3600, url, body, connections)
    try:
        work()
    finally:
        wrk.send_signal(signal.SIGINT)
    return _result(wrk)


def _start(seconds: int, url: str, body: Path, connections: int) -> subprocess.Popen:
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", _SCRIPT]
    return subprocess.Popen(["wrk", *options, url, "--", body], stdout=subprocess.PIPE, text=True)


def _result(wrk: subprocess.Popen) -> Load:
    output = wrk.communicate()[0]
    counted = json.loads(output.splitlines()[-1])
    if counted.pop("errors") or not counted["requests"]:
        raise RuntimeError(f"Some requests were not answered with success:\n{output}")
    return Load(**counted)
