"""What the service adds to the work itself: starting, queueing, uploading, and sharing out the cores."""

import subprocess
import time
from functools import partial

import polars as pl
import psutil

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, in_turns, seconds
from benchmarks.speed.jobs import upload
from chowline import RobustClassifier
from tests.harness import CHOWLINE, Service, small_table, until

QUEUED_JOBS = 16


def measure(setting):
    yield from _starting(setting)
    with Service(setting.directory / "chowline") as service:
        yield _small_job(service)
        yield from _uploads(service, setting)
    yield from _queues(setting)


def _starting(setting):
    show_help = partial(subprocess.run, [CHOWLINE, "--help"], check=True, capture_output=True)
    yield Figure("chowline --help", *in_turns(5, partial(seconds, show_help)), 0.3, "s", "the limit", at_most=1)

    def until_ready(workers):
        started = time.perf_counter()
        with Service(setting.directory / "fresh", workers="") as service:
            until(lambda: service.http.get("/health/ready").json().get("workers", -1) >= workers, "readiness")
            return time.perf_counter() - started

    api, worker = in_turns(setting.scaled(3), partial(until_ready, 0), partial(until_ready, 1))
    yield Figure("chowline serve, until /health/ready", api, 3, "s", "the limit", at_most=1)
    yield Figure("chowline serve, until a worker can start a fit", worker, 3, "s", "the limit")


def _small_job(service):
    x, y = tables.draw(1000, 20)
    job = partial(service.train, upload(service, tables.frame_of(x, y)))
    fit = partial(RobustClassifier(hypothesis="linear").fit, x, y)
    job(), fit()
    whole, alone = in_turns(9, partial(seconds, job), partial(seconds, fit))
    return Figure(f"1,000-row job, beyond its fit of {alone:.2f} s", whole - alone, 0.3, "s", "the limit", at_most=1)


def _uploads(service, setting):
    kinds = {
        "decimals": (tables.numbers, (130_000, 1_300_000)),
        "integers": (tables.integers, (440_000,)),
        "mixed columns": (tables.mixed, (700_000,)),
        "text": (tables.documents, (240_000,)),
    }
    file = setting.directory / "upload.csv"

    def post():
        # curl, because a Python client would take a fair part of the time itself.
        command = ["curl", "--silent", "--fail", "--noproxy", "*", "-X", "POST", "-T", file, f"{service.url}/datasets"]
        subprocess.run(command, check=True, capture_output=True)

    for kind, (draw, sizes) in kinds.items():
        for rows in sizes:
            draw(setting.scaled(rows)).write_csv(file)
            times = in_turns(3, partial(seconds, post), partial(seconds, partial(pl.read_csv, file)))
            what = f"CSV upload, {file.stat().st_size / 1e6:.0f} MB of {kind}"
            yield Figure(what, *times, "s", "polars.read_csv", at_most=2)


def _queues(setting):
    table, cores = tables.numbers(setting.scaled(10_000, least=1000), 20, curved=True), psutil.cpu_count()

    def drain(service, dataset_id, jobs):
        """The seconds that the jobs take, and how many cores are busy meanwhile."""
        psutil.cpu_percent()
        started = time.perf_counter()
        for job_id in [service.submit(dataset_id, hypothesis="trees") for _ in range(jobs)]:
            if (job := service.wait(job_id))["status"] != "succeeded":
                raise RuntimeError(f"A job did not succeed: {job}")
        return time.perf_counter() - started, psutil.cpu_percent() / 100 * cores

    def warm(service):
        workers = len(service.events("process.started", role="worker"))
        until(lambda: service.call("GET", "/health/ready")["workers"] == workers, "the workers")
        service.train(service.upload(small_table()))
        return upload(service, table)

    jobs, rates = setting.scaled(QUEUED_JOBS, least=4), {}
    for workers in (2, 1):
        with Service(setting.directory / f"queue-{workers}", workers=workers, threads=1) as service:
            rates[workers] = 60 * jobs / drain(service, warm(service), jobs)[0]
    yield Figure(f"{jobs} jobs, two workers at one thread", *rates.values(), "a min", "one worker", at_least=1.7)

    with Service(setting.directory / "default", workers="") as service:
        yield Figure("cores busy by default, full queue", drain(service, warm(service), jobs)[1], cores, "cores", "all")
        large = upload(service, tables.numbers(setting.scaled(100_000), curved=True))
        yield Figure("cores busy by default, lone job", drain(service, large, 1)[1], cores, "cores", "all")
