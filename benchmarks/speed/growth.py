"""How a default job's time and memory grow with the table, and whether planted rows are still found."""

import polars as pl

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, cpu_of
from benchmarks.speed.jobs import train_default, upload, warm_up, watching_memory
from tests.harness import Service


def measure(setting):
    sizes = setting.scaled(100_000), setting.scaled(1_000_000)
    with Service(setting.directory / "chowline", threads=1) as service:
        warm_up(service)
        small, large = (_job(service, rows) for rows in sizes)
    for what, unit in small:
        yield Figure(f"{sizes[1]:,} rows: {what}", large[what, unit], small[what, unit], unit, f"{sizes[0]:,} rows")


def _job(service, rows):
    dataset_id, before = upload(service, tables.planted(rows)), cpu_of(service.family())
    with watching_memory(service.child("worker")) as peaks:
        model_id = train_default(service, dataset_id)
    figures = {("job", "CPU s"): cpu_of(service.family()) - before, ("the fit's peak memory", "MB"): max(peaks)}
    report = service.http.get(f"/models/{model_id}/rows?flagged=true", headers={"Accept": "text/csv"})
    flagged = pl.read_csv(report.raise_for_status().content, columns=["row"], schema_overrides={"row": pl.Int64})
    places = flagged["row"] % tables.PLANTED_EVERY
    for place, fault in enumerate(("backdoor", "cluster")):
        figures[f"the {fault}'s rows flagged", "%"] = 100 * (places == place).sum() / (rows / tables.PLANTED_EVERY)
    return figures
