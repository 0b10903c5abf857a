"""Runs the real `chowline` command, for the tests and the fault run."""

import json
import os
import random
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from chowline_service.startup.embedded_redis import server_program

CHOWLINE = str(Path(sys.executable).with_name("chowline"))


def until(condition, what, seconds=60):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def small_table(rows=80, seed=0):
    """CSV in which `label` is `yes` just where `a` is greater than `b`, by a clear margin."""
    rng = random.Random(seed)
    lines = ["a,b,colour,label"]
    for row in range(rows):
        b = rng.gauss(0, 1)
        a = b + (1 if row % 2 else -1) * rng.uniform(0.5, 2.5)
        lines.append(f"{a:.3f},{b:.3f},{rng.choice(['red', 'green', 'blue'])},{'yes' if a > b else 'no'}")
    return "\n".join(lines) + "\n"


def environment(**settings):
    """This environment without the developer's own settings or cloud keys. Lower-case names become `CHOWLINE_*`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("CHOWLINE_", "AWS_"))}
    given = {name if name.isupper() else f"CHOWLINE_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | given


class Program:
    """A child process whose output goes to a file in `directory`. As a context manager, it runs for the block."""

    def __init__(self, directory, command, env=None, preexec_fn=None):
        self.directory, self.command, self._env, self._preexec_fn = Path(directory), command, env, preexec_fn
        self.directory.mkdir(parents=True, exist_ok=True)
        self._log = self.directory / "output.log"
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                self.command, cwd=self.directory, env=self._env, stdout=log, stderr=log, preexec_fn=self._preexec_fn
            )

    @property
    def output(self):
        """Since the last start."""
        return self._log.read_bytes()[self._log_start :].decode(errors="replace")

    def await_output(self, pattern):
        def found():
            assert self.process.poll() is None, f"{self.command} ended:\n{self.output}"
            return re.search(pattern, self.output, re.MULTILINE)

        return until(found, f"{pattern} in {self._log}")

    def events(self, name, **fields):
        whole_lines = self.output.split("\n")[:-1]
        events = (json.loads(line) for line in whole_lines if line.startswith('{"time"'))
        return [event for event in events if event["event"] == name and fields.items() <= event.items()]

    def family(self):
        """The process and all that descend from it."""
        if self.process is None or self.process.poll() is not None:
            return []
        head = psutil.Process(self.process.pid)
        return [head, *head.children(recursive=True)]

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(20)
            finally:
                self.kill()

    def kill(self):
        """The whole family at once, with no chance to tidy up."""
        for member in self.family():
            with suppress(psutil.NoSuchProcess):
                member.kill()
        if self.process:
            self.process.wait()


class RedisServer(Program):
    """On a free port, with an append-only file as under Compose."""

    def __init__(self, directory, host="127.0.0.1"):
        port = free_port()
        self.url = f"redis://{host}:{port}"
        options = ["--bind", host, "--protected-mode", "no", "--port", str(port), "--appendonly", "yes", "--save", ""]
        super().__init__(directory, [server_program(), *options])

    def start(self):
        super().start()
        self.await_output("Ready to accept connections")


class Worker(Program):
    def __init__(self, directory, **settings):
        super().__init__(directory, [CHOWLINE, "worker"], environment(**settings))


class Service(Program):
    """`chowline serve` or `chowline api` on a free port, with a client (`http`) and shortcuts for the usual calls."""

    def __init__(self, directory, *arguments, preexec_fn=None, **settings):
        self.data_dir = Path(directory) / "chowline-data"
        self.store = self.data_dir / "store"
        self.key = settings.get("api_key")
        settings = {"port": 0, "workers": 1, "data_dir": self.data_dir, **settings}
        super().__init__(directory, [CHOWLINE, *(arguments or ["serve"])], environment(**settings), preexec_fn)
        self.http = httpx.Client(
            headers={"Authorization": f"Bearer {self.key}"} if self.key else None, timeout=90, trust_env=False
        )

    def __exit__(self, *_):
        self.http.close()
        self.stop()

    def start(self):
        super().start()
        self.url = self.http.base_url = self.await_output(r"http://127\.0\.0\.1:\d+(?=\D)")[0]
        self.http.get("/health/live").raise_for_status()

    def child(self, role):
        """The process that `serve` started last in this role: `api`, `worker` or `redis`."""
        return psutil.Process(self.events("process.started", role=role)[-1]["pid"])

    def call(self, method, path, **request):
        """The JSON answer to a request that must succeed."""
        response = self.http.request(method, path, **request)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def upload(self, content=None):
        return self.call("POST", "/datasets", content=content or small_table())["id"]

    def submit(self, dataset_id, **spec):
        spec = {"dataset_id": dataset_id, "target": "label", "hypothesis": "linear", **spec}
        return self.call("POST", "/jobs", json=spec)["id"]

    def wait(self, job_id):
        return self.call("GET", f"/jobs/{job_id}", params={"wait": 80})

    def train(self, dataset_id, **spec):
        """The id of a model, linear and for the target `label` unless `spec` says otherwise."""
        job = self.wait(self.submit(dataset_id, **spec))
        assert job["status"] == "succeeded", job
        return job["model_id"]
