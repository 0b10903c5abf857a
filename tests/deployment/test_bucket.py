"""A bucket that throttles, refuses, or breaks its promises."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from chowline_schemas.jobs import JobSpec
from chowline_schemas.settings import Settings
from chowline_workers.dispatch import Dispatch
from chowline_workers.reconciler import Reconciler
from chowline_workers.storage import lock
from chowline_workers.storage.catalog import Catalog
from tests.deployment.bucket import Bucket
from tests.harness import CHOWLINE, RedisServer, Service, environment
from tests.service.checks import ANSWERS, predictions

SPEC = JobSpec(dataset_id="ds_1", target="y")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Bucket() as bucket, Service(tmp_path_factory.mktemp("bucket"), **bucket.settings) as service:
        yield bucket, service


@pytest.fixture
def bucket(monkeypatch):
    with Bucket() as bucket:
        for name, value in bucket.settings.items():
            monkeypatch.setenv(name if name.isupper() else f"CHOWLINE_{name.upper()}", value)
        yield bucket


def test_a_refusal_fails_the_job_once_and_is_named(running, monkeypatch):
    bucket, service = running
    monkeypatch.setattr(bucket, "refusal", lambda method, key: key.startswith("model-files/") and 403)
    job = service.wait(service.submit(service.upload()))
    assert job["status"] == "failed"
    assert "refuses access" in job["error"]
    assert len(service.events("job.started", job_id=job["id"])) == 1
    assert "403" in service.events("store.unavailable", job_id=job["id"])[0]["cause"]


def test_throttling_does_not_cost_the_fit(running, monkeypatch):
    bucket, service = running

    def throttle(method, key):
        """For longer than the S3 client itself tries."""
        return method == "PUT" and key.endswith("draft.json") and not service.output.count("503 Service") and 503

    monkeypatch.setattr(bucket, "refusal", throttle)
    job = service.wait(service.submit(service.upload()))
    assert predictions(service, job["model_id"]) == ANSWERS
    assert service.events("store.unavailable", job_id=job["id"])
    assert len(service.events("job.started", job_id=job["id"])) == 1


def test_a_bucket_that_ignores_conditional_writes_is_refused(bucket, tmp_path):
    bucket.conditional = False
    command = [CHOWLINE, "serve", "--port", "0"]
    ended = subprocess.run(command, cwd=tmp_path, env=environment(**bucket.settings), capture_output=True, timeout=60)
    assert ended.returncode == 1
    assert b"If-None-Match" in ended.stderr


def test_idle_workers_leave_the_bucket_alone(bucket, tmp_path):
    with RedisServer(tmp_path / "redis") as redis:
        dispatch = Dispatch(Catalog(Settings(data_dir=tmp_path, redis_url=redis.url)))
        reconciler = Reconciler(dispatch)
        for _ in range(5):
            reconciler.run()
        assert bucket.listings == ["open/"]
        dispatch.queue.deliver(dispatch.catalog.jobs.add(SPEC).id)
        reconciler.run()
        assert bucket.listings == ["open/"] * 2


def test_a_replica_follows_another_without_listing_everything_again(bucket, tmp_path):
    writer, reader = (Catalog(Settings(data_dir=tmp_path)).jobs for _ in range(2))
    first = writer.add(SPEC)
    assert reader.records.names() == [first.id]
    second = writer.add(SPEC)
    assert reader.records.names() == [first.id, second.id]
    writer.records.delete(first.id)
    assert reader.records.names() == [second.id]
    assert bucket.listings.count("jobs/") == 1


def test_the_lock_admits_one_at_a_time_and_outlasts_a_killed_holder(bucket, tmp_path, monkeypatch):
    store = Catalog(Settings(data_dir=tmp_path)).store
    store.write("count", b"0")

    def add_one(_):
        with lock.locked(store):
            before = int(store.read("count"))
            time.sleep(0.01)
            store.write("count", b"%d" % (before + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(12)))
    store.write(f"{lock.TICKETS}/ticket_abandoned", b"")
    monkeypatch.setattr(lock, "TICKET_LIFE", timedelta(seconds=0.5))
    add_one(None)
    assert store.read("count") == b"13"
