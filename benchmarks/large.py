"""A table larger than the memory budget is uploaded, trained on and audited, and then cleaned by a batch job.

python -m benchmarks.large --gigabytes 10 --memory 8GiB
"""

import argparse
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pyarrow.parquet as pq

from benchmarks.speed import tables
from benchmarks.speed.figures import cpu_of
from chowline.client import Client
from tests.harness import Service

COLUMNS = 60
CHUNK_ROWS = 250_000


def write_table(path, size):
    """Mixed columns with 5% of the labels flipped. Numbers have all their digits, as a data frame writes them."""

    def chunk(seed):
        frame, rng = tables.mixed(CHUNK_ROWS, COLUMNS, flipped=0.05, seed=seed), np.random.default_rng(seed)
        return frame.with_columns(pl.col(pl.Float64) + pl.lit(pl.Series(rng.uniform(0, 1e-4, CHUNK_ROWS))))

    with path.open("wb") as file:
        writer = pq.ParquetWriter(file, chunk(0).to_arrow().schema) if path.suffix == ".parquet" else None
        for seed in range(10**6):
            writer.write_table(chunk(seed).to_arrow()) if writer else chunk(seed).write_csv(
                file, include_header=not seed
            )
            if path.stat().st_size >= size:
                break
        if writer:
            writer.close()


@contextmanager
def measured(service, step):
    """Prints the step's time, and the peak of all the service's processes together."""
    done, peaks = threading.Event(), [0]

    def watch():
        while not done.wait(0.25):
            with suppress(psutil.Error):
                peaks.append(sum(process.memory_info().rss for process in service.family()))

    threading.Thread(target=watch, daemon=True).start()
    started, before = time.monotonic(), cpu_of(service.family())
    try:
        yield
    finally:
        done.set()
        seconds, cpu = time.monotonic() - started, cpu_of(service.family()) - before
        print(f"{step}: {seconds:.0f} s, {cpu:.0f} CPU s, peak {max(peaks) / 2**30:.2f} GiB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=10)
    parser.add_argument("--memory", default="8GiB")
    parser.add_argument("--format", choices=("csv", "parquet"), default="csv")
    parser.add_argument("--actions", nargs="*", default=["clean"], choices=("clean", "predict", "screen"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_table(file := Path(folder, f"table.{arguments.format}"), arguments.gigabytes * 1e9)
        print(f"The file has {file.stat().st_size / 1e9:.2f} GB", flush=True)
        with (
            Service(Path(folder, "service"), memory=arguments.memory, workers=2) as service,
            Client(service.url, timeout=None) as client,
        ):
            with measured(service, "upload"):
                dataset = client.upload(file)
            file.unlink()
            with measured(service, "train and audit"):
                model = client.train(dataset, "label")
            print(f"{dataset.rows:,} rows of {len(dataset.columns)} columns; {model!r}", flush=True)
            for action in arguments.actions:
                with measured(service, action):
                    job = model.batch(action, dataset)
                assert client.dataset(job.result_dataset_id).rows == dataset.rows


if __name__ == "__main__":
    main()
