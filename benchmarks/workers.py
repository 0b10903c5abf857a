"""How much sooner two workers end a batch job than one. Each has one thread.

    python -m benchmarks.workers --rows 4000000

The ratio of the clock's times needs two idle cores. That from CPU seconds does not: it takes the parts to be shared
evenly, and the join to fall to one worker.
"""

import argparse
import tempfile
import time
from pathlib import Path

import polars as pl

from benchmarks.speed import tables
from benchmarks.speed.figures import cpu_of
from chowline.client import Client
from tests.harness import Service, until


def timed(service, client, action, dataset):
    """Seconds by the clock; and CPU seconds of the workers, in all and for the join."""
    workers = [each["pid"] for each in service.events("process.started", role="worker")]

    def cpu():
        heads = [process for process in service.family() if process.pid in workers]
        return cpu_of([*heads, *(child for head in heads for child in head.children(recursive=True))])

    started, before = time.monotonic(), cpu()
    job = client.model("model").batch(action, dataset, wait=False)
    until(lambda: service.events("job.started", job_id=job.id, part=None), "the join", 3600)
    joining = cpu()
    while not (state := service.wait(job.id))["finished_at"]:
        pass
    assert state["status"] == "succeeded", state
    return time.monotonic() - started, (after := cpu()) - before, after - joining


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--actions", nargs="*", default=["predict", "screen", "clean"])
    parser.add_argument("--workers", nargs="*", type=int, default=[1, 2])
    arguments, dataset, alone = parser.parse_args(), None, {}
    with tempfile.TemporaryDirectory() as folder:
        for workers in arguments.workers:
            with Service(Path(folder), workers=workers, threads=1) as service, Client(service.url) as client:
                until(lambda: len(service.events("worker.started")) == workers, "the workers")  # noqa: B023
                if dataset is None:
                    client.train(tables.mixed(20_000, 30), "label", name="model")
                    rows = tables.mixed(arguments.rows // 8, 30, seed=1)
                    dataset = client.upload(pl.concat([rows] * 8))
                for action in arguments.actions:
                    seconds, cpu, join = timed(service, client, action, dataset)
                    gain = alone.setdefault(action, seconds) / seconds
                    print(
                        f"{action}, {workers} at work: {seconds:.1f} s, {gain:.2f} times as fast; "
                        f"{cpu:.1f} CPU s, {join:.1f} of them to join, "
                        f"which lets two be {2 * cpu / (cpu + join):.2f} times as fast",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
