"""What the service adds to the work itself: starting, queueing, uploading, and sharing out the cores."""

import subprocess
import time
from functools import partial

import orjson
import polars as pl
import psutil

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, in_turns, seconds
from benchmarks.speed.jobs import finish, train_default, upload, warm_up
from benchmarks.speed.load import load_for
from chowline import RobustClassifier
from tests.harness import Service, until

QUEUED_JOBS = 16
LOAD_SECONDS, CONNECTIONS = 4, 32


def measure(setting):
    yield _starting(setting)
    with Service(setting.directory / "chowline") as service:
        yield _small_job(service)
        yield from _uploads(service, setting)
    yield from _queues(setting)
    yield _api_processes(setting)


def _starting(setting):
    def until_ready(workers):
        started = time.perf_counter()
        with Service(setting.directory / "fresh", workers="") as service:
            until(lambda: service.http.get("/health/ready").json().get("workers", -1) >= workers, "readiness")
            return time.perf_counter() - started

    times = in_turns(setting.scaled(3), partial(until_ready, 1), partial(until_ready, 0))
    return Figure("chowline serve, until a worker can start a fit", *times, "s", "until /health/ready")


def _api_processes(setting):
    (body := setting.directory / "row.json").write_bytes(
        orjson.dumps({"rows": tables.mixed(9).drop("label")[:1].to_dicts()})
    )

    def requests_a_second(processes):
        with Service(setting.directory / f"processes-{processes}", api_processes=processes) as service:
            url = f"{service.url}/models/{train_default(service, upload(service, tables.mixed(1000)))}/predict"
            load_for(LOAD_SECONDS, url, body, CONNECTIONS)  # each process loads the model
            return load_for(LOAD_SECONDS, url, body, CONNECTIONS).requests / LOAD_SECONDS

    cores = psutil.cpu_count()
    return Figure(f"single rows, {cores} API processes", *map(requests_a_second, (cores, 1)), "a second", "one process")


def _small_job(service):
    x, y = tables.draw(1000, 20)
    job = partial(service.train, upload(service, tables.frame_of(x, y)))
    fit = partial(RobustClassifier(hypothesis="linear").fit, x, y)
    job(), fit()
    whole, alone = in_turns(9, partial(seconds, job), partial(seconds, fit))
    return Figure("1,000-row linear job", whole, alone, "s", "its fit alone")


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
            yield Figure(what, *times, "s", "polars.read_csv")


def _queues(setting):
    table, cores = tables.numbers(setting.scaled(10_000, least=1000), 20, curved=True), psutil.cpu_count()

    def drain(service, dataset_id, jobs):
        """The seconds that the jobs take, and how many cores are busy meanwhile."""
        psutil.cpu_percent()
        started = time.perf_counter()
        for job_id in [service.submit(dataset_id, hypothesis="trees") for _ in range(jobs)]:
            finish(service, service.wait(job_id))
        return time.perf_counter() - started, psutil.cpu_percent() / 100 * cores

    def warm(service):
        workers = len(service.events("process.started", role="worker"))
        until(lambda: service.call("GET", "/health/ready")["workers"] == workers, "the workers")
        warm_up(service)
        return upload(service, table)

    jobs, rates = setting.scaled(QUEUED_JOBS, least=4), {}
    for workers in (2, 1):
        with Service(setting.directory / f"queue-{workers}", workers=workers, threads=1) as service:
            rates[workers] = 60 * jobs / drain(service, warm(service), jobs)[0]
    yield Figure(f"{jobs} jobs, two workers at one thread", *rates.values(), "a min", "one worker")

    with Service(setting.directory / "default", workers="") as service:
        yield Figure("cores busy by default, full queue", drain(service, warm(service), jobs)[1], cores, "cores", "all")
        large = upload(service, tables.numbers(setting.scaled(100_000), curved=True))
        yield Figure("cores busy by default, lone job", drain(service, large, 1)[1], cores, "cores", "all")
