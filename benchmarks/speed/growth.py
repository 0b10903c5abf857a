"""How a default job's time and memory grow with the table, and whether planted rows are still found."""

import polars as pl

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, cpu_of
from benchmarks.speed.jobs import train_default, warm_up, watching_memory
from tests.harness import Service

TIMEOUT = 3600


def measure(setting):
    sizes, figures = (setting.scaled(1_000_000), setting.scaled(10_000_000)), []
    for rows in sizes:
        tables.planted(rows).write_parquet(file := setting.directory / "table.parquet")
        with Service(setting.directory / f"chowline-{rows}", threads=1) as service:
            warm_up(service)
            model_id, of_job = _job(service, file)
            of_job |= _planted_rows_found(service, model_id, rows)
        with Service(setting.directory / f"chowline-{rows}", threads=1) as service:  # in which no helper has a peak yet
            figures.append(of_job | _prediction(service, model_id, file))
    small, large = figures
    for what, unit in small:
        yield Figure(f"{sizes[1]:,} rows: {what}", large[what, unit], small[what, unit], unit, f"{sizes[0]:,} rows")


def _job(service, file):
    with file.open("rb") as content:
        dataset_id = service.call("POST", "/datasets", content=content, timeout=TIMEOUT)["id"]
    before = cpu_of(service.family())
    with watching_memory(service.child("worker")) as peaks:
        model_id = train_default(service, dataset_id)
    seconds = cpu_of(service.family()) - before
    return model_id, {("job", "CPU s"): seconds, ("the fit's peak memory", "MB"): max(peaks)}


def _planted_rows_found(service, model_id, rows):
    report = service.http.get(f"/models/{model_id}/rows?flagged=true", headers={"Accept": "text/csv"}, timeout=TIMEOUT)
    flagged = pl.read_csv(report.raise_for_status().content, columns=["row"], schema_overrides={"row": pl.Int64})
    places, planted = flagged["row"] % tables.PLANTED_EVERY, rows / tables.PLANTED_EVERY
    faults = enumerate(("backdoor", "cluster"))
    return {(f"the {fault}'s rows flagged", "%"): 100 * (places == place).sum() / planted for place, fault in faults}


def _prediction(service, model_id, file):
    before = cpu_of(service.family())
    with (
        watching_memory(service.family()[0]) as peaks,
        file.open("rb") as content,
        service.http.stream("POST", f"/models/{model_id}/predict", content=content, timeout=TIMEOUT) as answer,
    ):
        for _ in answer.raise_for_status().iter_raw():
            pass
    seconds = cpu_of(service.family()) - before
    return {("predicting the file", "CPU s"): seconds, ("the largest process in that", "MB"): max(peaks)}
