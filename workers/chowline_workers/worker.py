"""The rq worker. It takes deliveries, and between them looks for jobs that were lost."""

import logging
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

import rq
from redis import RedisError
from rq.exceptions import StopRequested
from rq.job import Job
from rq.worker import WorkerStatus

from chowline_schemas.settings import Settings
from chowline_workers.dispatch import Dispatch
from chowline_workers.errors import UnavailableError, is_disk_full
from chowline_workers.logs import log
from chowline_workers.queue import cause_of, connect, deliveries_on
from chowline_workers.reconciler import Reconciler
from chowline_workers.runner import Runner
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.parts import split_unit
from chowline_workers.storage.store import check_at_start

_runner: ContextVar[Runner] = ContextVar("runner")


def take_delivery(unit: str) -> None:
    """The function that rq calls."""
    with _surviving(split_unit(unit)[0]):
        _runner.get().run(unit)


def run_worker(settings: Settings) -> None:
    """Work until SIGTERM or SIGINT, which hand any running job back to the queue."""
    os.environ.setdefault("OBJC_DISABLE_INITIALIZE_FORK_SAFETY", "YES")  # or macOS aborts forked processes
    dispatch = Dispatch(Catalog(settings))
    check_at_start(dispatch.catalog.store)
    runner = Runner(dispatch)
    _runner.set(runner)
    log("worker.started", pid=os.getpid())
    try:
        # rq gives up when Redis goes away at a bad moment; starting over here keeps the learners loaded.
        while not runner.minder.stopping:
            try:
                _Worker(dispatch, runner).work(logging_level="ERROR")
            except RedisError as error:
                log("redis.unavailable", logging.WARNING, cause=cause_of(error))
            time.sleep(0 if runner.minder.stopping else 1)
    except StopRequested:
        pass
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        runner.minder.horse.kill()


class _Worker(rq.SimpleWorker):
    """A `SimpleWorker`, because the runner forks the horse itself."""

    max_connection_wait_time = 1.0

    def __init__(self, dispatch: Dispatch, runner: Runner) -> None:
        connection = connect(dispatch.catalog.settings, timeout=15)
        super().__init__([deliveries_on(connection)], connection=connection, serializer="json", maintenance_interval=1)
        self._minder, self._reconciler = runner.minder, Reconciler(dispatch)

    @property
    def dequeue_timeout(self) -> int:
        return 1

    def run_maintenance_tasks(self) -> None:
        if self._minder.stopping:
            raise StopRequested
        super().run_maintenance_tasks()  # type: ignore[no-untyped-call]
        self._minder.presence.announce(busy=False)
        with _surviving():
            self._reconciler.run()

    def execute_job(self, job: Job, queue: rq.Queue) -> None:
        super().execute_job(job, queue)
        if self._minder.stopping:
            raise StopRequested
        self._minder.ready_horse()

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        self._minder.stopping = True
        if self.get_state() != WorkerStatus.BUSY:
            raise StopRequested

    def subscribe(self) -> None:
        """Take no commands by pub/sub: cancellation goes through the store, and unsubscribing can hang."""


@contextmanager
def _surviving(job_id: str | None = None) -> Iterator[None]:
    """While the store is out or full, jobs stay open, to be tried later."""
    try:
        yield
    except StopRequested:
        raise
    except Exception as error:
        if isinstance(error, UnavailableError) or is_disk_full(error):
            log("store.unavailable", logging.ERROR, cause=str(error).partition("\n")[0], job_id=job_id)
        else:
            log("worker.error", logging.ERROR, error, job_id=job_id)
        time.sleep(1)
