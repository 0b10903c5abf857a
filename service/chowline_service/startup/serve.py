"""`chowline serve`: the whole service on one machine."""

import fcntl
import os
import shlex
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from chowline_schemas.settings import Settings
from chowline_service.startup.embedded_redis import server_command
from chowline_service.startup.listening import api_key, listen, url_of
from chowline_service.startup.supervisor import Child, stop
from chowline_workers.budget import Budget, default_workers
from chowline_workers.errors import SetupError
from chowline_workers.storage.layout import KEY_FILE
from chowline_workers.storage.store import Store, check_at_start

_CHOWLINE = (sys.executable, "-m", "chowline_service")


def serve(settings: Settings, example: bool) -> int:
    stop_signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respects nohup
            signal.signal(number, lambda received, _: stop_signals.append(received))

    workers = default_workers(settings) if settings.workers is None else settings.workers
    budget, store = Budget.of(settings, workers), Store(settings)
    check_at_start(store)
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(listen(settings))
        key, url = api_key(settings, listener, store), url_of(listener)
        key_file = f"{store.location}/{KEY_FILE}" if key and not settings.api_key else None
        environment = {**os.environ, "CHOWLINE_WORK_MEMORY": str(budget.work)}

        # Only its owner can enter this directory.
        private = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="chowline-")))
        queue: list[Child] = []
        if settings.redis_url is None:
            cleanup.enter_context(_lock(settings.data_dir))
            command, environment["CHOWLINE_REDIS_URL"] = server_command(private)
            queue = [
                Child("redis", command, output=cleanup.enter_context((settings.data_dir / "redis.log").open("wb")))
            ]

        children = _apis(settings.api_processes, listener.fileno(), environment, private)
        children += [Child("worker", [*_CHOWLINE, "worker"], environment) for _ in range(workers)]
        if example:
            key_in_shell = (
                f"$(cat {shlex.quote(key_file)})" if key_file and not settings.store_url else "$CHOWLINE_API_KEY"
            )
            command = [sys.executable, "-m", "chowline_service.example.tour", url, key_in_shell]
            children.append(Child("example", command, {**environment, "CHOWLINE_API_KEY": key or ""}, restart=False))

        # The queue server stops last, so that workers can hand their jobs back.
        cleanup.callback(stop, queue)
        cleanup.callback(stop, children)
        for child in queue + children:
            child.start()
        print(f"Chowline is at {url} (API reference: {url}/docs), with its data in {store.location}", flush=True)
        if key_file:
            print(f"Requests need the header `Authorization: Bearer KEY`. The key is in {key_file}", flush=True)
        while not stop_signals:
            for child in queue + children:
                child.keep_alive()
            time.sleep(0.1)
    return 0


def _apis(count: int, socket: int, environment: dict[str, str], private: Path) -> list[Child]:
    """They take turns at one socket. If there are several, they share their counters and their news in `private`."""
    command = [*_CHOWLINE, "api", "--socket-fd", str(socket)]
    if count > 1:
        (private / "news").write_bytes(bytes(8))
        command += ["--news-file", str(private / "news")]
        environment = {**environment, "PROMETHEUS_MULTIPROC_DIR": str(private)}
    return [Child("api", command, environment, [socket]) for _ in range(count)]


def _lock(data_dir: Path) -> IO[str]:
    """Two queues over one store would each run every job."""
    file = (data_dir / "serve.lock").open("w")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise SetupError(
            f"Another `chowline serve` is using {data_dir}. Stop it, or choose another --data-dir."
        ) from None
    return file
