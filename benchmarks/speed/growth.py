"""How a job's time and a worker's memory grow with the table."""

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure
from benchmarks.speed.jobs import run_job, upload
from tests.harness import Service, small_table

# A polynomial's table is narrower, because a quadratic over 100 columns is past the limit on monomials.
COLUMNS = {"linear": 100, "trees": 100, "auto": 100, "network": 100, "intersection": 100, "polynomial": 20}
CLUSTER = 0.01


def measure(setting):
    sizes = setting.scaled(100_000), setting.scaled(1_000_000)
    with Service(setting.directory / "chowline") as service:
        service.train(service.upload(small_table()))  # the worker is up
        datasets = {
            columns: [upload(service, _with_clusters(rows, columns)) for rows in sizes]
            for columns in {*COLUMNS.values()}
        }
        for hypothesis, columns in COLUMNS.items():
            small, large = (run_job(service, dataset, hypothesis=hypothesis) for dataset in datasets[columns])
            what = f"{hypothesis}, {sizes[1]:,} x {columns}"
            yield Figure(f"{what}: job", large.seconds, small.seconds, "s", f"{sizes[0]:,} rows", at_most=12)
            yield _memory(what, large, sizes[1] * columns)
            yield _memory(f"{hypothesis}, {sizes[0]:,} x {columns}", small, sizes[0] * columns)
            planted = round(CLUSTER * sizes[1])
            flagged = _flagged_rows(service, large.model_id) % round(1 / CLUSTER)
            for offset, place in enumerate(("an ordinary row", "a clear row")):
                caught = (flagged == offset).sum()
                yield Figure(f"{what}: 1% at {place}", caught, planted, "flagged", "the cluster", at_least=0.95)
        yield from _other_shapes(service, setting)


def _with_clusters(rows, columns):
    """Two clusters of 1% each, with the wrong label: near copies of a row at random, and of a clear one."""
    x, y = tables.draw(rows, columns, flipped=0.05)
    originals, labels = tables.draw(100, columns, flipped=0, seed=1)
    clear = np.argsort(abs(LogisticRegression().fit(x[:10_000], y[:10_000]).decision_function(originals)))[90]
    for offset, original in enumerate((0, clear)):
        planted = np.arange(offset, rows, round(1 / CLUSTER))
        x[planted] = (originals[original] + np.random.default_rng(2).normal(0, 0.05, (len(planted), columns))).round(4)
        y[planted] = 1 - labels[original]
    return tables.frame_of(x, y)


def _flagged_rows(service, model_id):
    report = service.http.get(f"/models/{model_id}/rows?flagged=true", headers={"Accept": "text/csv"})
    return pl.read_csv(report.raise_for_status().content, columns=["row"])["row"]


def _memory(what, run, cells):
    allowed = 4 * (4 * cells) + 500e6
    return Figure(f"{what}: peak memory", run.peak_bytes / 1e6, allowed / 1e6, "MB", "4 x float32 + 500 MB", at_most=1)


def _other_shapes(service, setting):
    """With the default hypothesis, each beside a tenth of its rows."""
    shapes = {
        "x 768 embeddings": (20_000, tables.embeddings),
        "documents": (100_000, tables.documents),
        "x 50, 100 classes": (50_000, lambda rows: tables.numbers(rows, classes=100)),
    }
    for name, (rows, draw) in shapes.items():
        rows = setting.scaled(rows, least=5000)
        small, large = (
            run_job(service, upload(service, draw(size)), hypothesis="auto", task="classification")
            for size in (rows // 10, rows)
        )
        what, against = f"auto, {rows:,} {name}", f"{rows // 10:,} rows"
        yield Figure(f"{what}: job", large.seconds, small.seconds, "s", against)
        yield Figure(f"{what}: peak memory", large.peak_bytes / 1e6, small.peak_bytes / 1e6, "MB", against)
