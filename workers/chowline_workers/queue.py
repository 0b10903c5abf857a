"""What Redis holds: deliveries waiting for a worker, leases on running jobs, and counters.

All of it can be lost or stale without harm. A delivery only tells a worker to look at a job in the store, so a spare
one is dropped and a missing one is sent again. Hence a failed write here is never an error.
"""

import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import rq
from pydantic import BaseModel
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.exceptions import AskError, AuthenticationError, ClusterCrossSlotError, ClusterError, ResponseError
from redis.retry import Retry

from chowline_schemas.settings import Settings
from chowline_workers.errors import SetupError, UnavailableError
from chowline_workers.storage.jobs import Outcome

DURATION_BUCKETS = (0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600, float("inf"))
_COUNTERS = "chowline:counters"
_WORKERS = "chowline:workers"
_BUSY = "chowline:busy"
_QUIET = "chowline:quiet"
_PROBE = "chowline:probe"
QUIET_SECONDS = 60
STANDING_SECONDS = 24 * 3600


class Lease(BaseModel):
    """A worker's claim on a job, which lapses unless it is renewed."""

    started_at: datetime
    progress: float = 0.0
    step: str = "Starting"


@dataclass(frozen=True)
class Census:
    workers: list[str]
    busy: list[str]
    deliveries: int


def connect(settings: Settings, timeout: float) -> Redis:
    if settings.redis_url is None:
        raise SetupError("Set CHOWLINE_REDIS_URL to the queue's server, or use `chowline serve`, which embeds one.")
    try:
        # One retry replaces a connection that a restart of the server has closed.
        return Redis.from_url(
            settings.redis_url.get_secret_value(),
            socket_timeout=timeout,
            socket_connect_timeout=1,
            retry=Retry(NoBackoff(), 1),
        )
    except ValueError:
        raise SetupError("CHOWLINE_REDIS_URL must look like redis://HOST:PORT, rediss://... or unix://PATH.") from None


def deliveries_on(connection: Redis) -> rq.Queue:
    return rq.Queue("chowline", connection=connection, serializer="json")


class Queue:
    def __init__(self, settings: Settings) -> None:
        self._redis: Any = connect(settings, timeout=1)  # redis-py types each reply as "a value or an awaitable"
        self._deliveries = deliveries_on(self._redis)
        self._lease_seconds = settings.lease_seconds

    def deliver(self, job_id: str, first: bool = False) -> None:
        with suppress(RedisError):
            self._redis.delete(_QUIET)
            self._deliveries.enqueue_call(
                "chowline_workers.worker.take_delivery",
                args=(job_id,),
                job_id=f"{job_id}-{uuid.uuid4().hex[:8]}",
                at_front=first,
                timeout=-1,  # the worker keeps the time limit itself
                result_ttl=0,
                failure_ttl=3600,
            )

    def mark_quiet(self) -> None:
        """Note that no job is open. The next delivery ends the note, and so does a Redis that restarts empty."""
        with suppress(RedisError):
            self._redis.set(_QUIET, "", ex=QUIET_SECONDS)

    def is_quiet(self) -> bool:
        with suppress(RedisError):
            return bool(self._redis.exists(_QUIET))
        return True  # nothing could be delivered

    def check_writes(self) -> None:
        """Full, or short of replicas, Redis answers reads and refuses writes."""
        try:
            self._redis.set(_PROBE, "", ex=1)
        except RedisError as error:
            raise _unavailable(error) from error

    def unattended(self, job_ids: Sequence[str]) -> list[str]:
        """Those that have neither a delivery nor a lease; none, if Redis cannot say."""
        with suppress(RedisError):
            waiting = {delivery.partition("-")[0] for delivery in self._deliveries.get_job_ids()}
            others = [job_id for job_id in job_ids if job_id not in waiting]
            leases = self._redis.mget(map(_lease_key, others)) if others else []
            return [job_id for job_id, lease in zip(others, leases, strict=True) if lease is None]
        return []

    def hold(self, job_id: str, lease: Lease, only_if_free: bool = False) -> bool:
        """Take or renew a lease. False means that another worker has it."""
        with suppress(RedisError):
            milliseconds = int(self._lease_seconds * 1000)
            return bool(self._redis.set(_lease_key(job_id), lease.model_dump_json(), px=milliseconds, nx=only_if_free))
        return True

    def report(self, job_id: str, standing: Lease) -> None:
        """How far a batch job has come. Its parts have leases of their own, and this stands in for the job's."""
        with suppress(RedisError):
            self._redis.set(_standing_key(job_id), standing.model_dump_json(), ex=STANDING_SECONDS)

    def release(self, job_id: str) -> None:
        with suppress(RedisError):
            self._redis.delete(_lease_key(job_id))

    def leases(self, job_ids: Sequence[str]) -> dict[str, Lease]:
        with suppress(RedisError):
            keys = [key(job_id) for job_id in job_ids for key in (_lease_key, _standing_key)]
            found = self._redis.mget(keys) if keys else []
            held = zip(job_ids, found[::2], found[1::2], strict=True)
            return {job_id: Lease.model_validate_json(own or other) for job_id, own, other in held if own or other}
        return {}

    def announce(self, worker: str, busy: bool) -> None:
        now = time.time()
        with suppress(RedisError), self._redis.pipeline() as pipeline:
            for key, member in ((_WORKERS, True), (_BUSY, busy)):
                pipeline.zadd(key, {worker: now + self._lease_seconds if member else 0})
                pipeline.zremrangebyscore(key, 0, now)
            pipeline.execute()

    def census(self) -> Census:
        try:
            with self._redis.pipeline() as pipeline:
                for key in (_WORKERS, _BUSY):
                    pipeline.zrangebyscore(key, time.time(), "+inf")
                workers, busy, deliveries = pipeline.llen(self._deliveries.key).execute()
        except RedisError as error:
            raise _unavailable(error) from error
        return Census([name.decode() for name in workers], [name.decode() for name in busy], deliveries)

    def count(self, outcome: Outcome) -> None:
        with suppress(RedisError), self._redis.pipeline() as pipeline:
            pipeline.hincrby(_COUNTERS, outcome.status, 1)
            if outcome.started_at:
                seconds = (outcome.finished_at - outcome.started_at).total_seconds()
                pipeline.hincrbyfloat(_COUNTERS, "seconds", seconds)
                for bound in DURATION_BUCKETS:
                    pipeline.hincrby(_COUNTERS, f"within {bound}", int(seconds <= bound))
            pipeline.execute()

    def counters(self) -> dict[str, float]:
        """Jobs by ending, their total `seconds`, and how many ended `within` each of the duration buckets."""
        with suppress(RedisError):
            return {name.decode(): float(value) for name, value in self._redis.hgetall(_COUNTERS).items()}
        return {}


def cause_of(error: RedisError) -> str:
    if isinstance(error, AuthenticationError):
        return "Redis refuses the user name or password in CHOWLINE_REDIS_URL."
    if isinstance(error, ClusterError | ClusterCrossSlotError | AskError):
        return "Redis runs in cluster mode, which Chowline cannot use."
    if isinstance(error, ResponseError):
        return f"Redis refuses commands: {str(error).rstrip('.')}."
    return "Redis does not answer."


def _unavailable(error: RedisError) -> UnavailableError:
    return UnavailableError(f"{cause_of(error)} Predictions still work, and accepted jobs will run when it is back.")


def _standing_key(job_id: str) -> str:
    return f"chowline:standing:{job_id}"


def _lease_key(job_id: str) -> str:
    return f"chowline:lease:{job_id}"
