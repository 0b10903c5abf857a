"""Every other feature, timed on a large input beside a small one."""

import statistics
import subprocess
import warnings
from functools import partial

import orjson
import pandas

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, seconds
from benchmarks.speed.jobs import upload
from chowline import Client, RobustClassifier
from chowline_workers.storage.ids import new_id
from tests.harness import CHOWLINE, Service, environment

SMALL_ROWS, LARGE_ROWS = 1000, 1_000_000
FEW_RECORDS, MANY_RECORDS = 100, 10_000
LONG_SECONDS = 1.5


def measure(setting):
    warnings.simplefilter("ignore")
    sizes = SMALL_ROWS, setting.scaled(LARGE_ROWS)
    with Service(setting.directory / "chowline") as service, Client(service.url, "", progress=False) as client:
        small, large = (_table_features(service, client, setting.directory / str(rows), rows) for rows in sizes)
        for name in small:
            times = _milliseconds(large[name]), _milliseconds(small[name])
            yield Figure(f"{name}, {sizes[1]:,} rows", *times, "ms", f"{SMALL_ROWS:,} rows")

        lists, many = _list_features(service, client), setting.scaled(MANY_RECORDS, least=2 * FEW_RECORDS)
        _fill_store(service, FEW_RECORDS)
        few = {name: _milliseconds(action) for name, action in lists.items()}
        _fill_store(service, many)
        for name, action in lists.items():
            yield Figure(f"{name}, {many:,} stored", _milliseconds(action), few[name], "ms", f"{FEW_RECORDS} stored")


def _milliseconds(action):
    """The median of three, unless the first is long."""
    times = [seconds(action)]
    if times[0] < LONG_SECONDS:
        times += [seconds(action), seconds(action)]
    return 1000 * statistics.median(times)


def _get(service, path, **headers):
    return lambda: service.http.get(path, headers=headers).raise_for_status()


def _table_features(service, client, folder, rows):
    """By name, what can be done with one mixed table and its linear model."""
    frame, csv = tables.mixed(rows), folder / "table.csv"
    folder.mkdir()
    frame.write_csv(csv)
    features = frame.drop("label")
    in_pandas = pandas.read_csv(csv).drop(columns="label")
    model = client.model(service.train(upload(service, frame)))
    path, estimator = f"/models/{model.id}", RobustClassifier(hypothesis="linear")
    get = partial(_get, service)

    def post(route, body):
        return lambda: service.http.post(route, content=body).raise_for_status()

    def shell(*arguments):
        command = [CHOWLINE, *arguments, "--force"]
        return partial(subprocess.run, command, cwd=folder, env=environment(), check=True, capture_output=True)

    tenth = features.head(rows // 10)
    split = orjson.dumps({"dataframe_split": {"columns": tenth.columns, "data": tenth.rows()}})
    tensors = [
        {"name": each.name, "shape": [len(each)], "datatype": "FP64" if each.dtype.is_float() else "BYTES"}
        | {"data": each.to_list()}
        for each in tenth
    ]
    train = ("train", csv, "--target", "label", "--hypothesis", "linear")
    return {
        "REST: model": get(path),
        "REST: insights": get(f"{path}/insights"),
        "REST: report, first page": get(f"{path}/rows?flagged=true"),
        "REST: report, last page": get(f"{path}/rows?offset={rows - 100}"),
        "REST: report, a page with cells": get(f"{path}/rows?flagged=true&cells=true"),
        "REST: report as CSV": get(f"{path}/rows", Accept="text/csv"),
        "REST: cleaned table as CSV": get(f"{path}/cleaned"),
        "REST: ONNX": get(f"{path}/onnx"),
        "REST: predict a CSV": post(f"{path}/predict", csv.read_bytes()),
        "REST: predict a tenth, records": post(f"{path}/predict", orjson.dumps({"rows": tenth.to_dicts()})),
        "REST: predict a tenth, MLflow": post(f"{path}/invocations", split),
        "REST: predict a tenth, V2": post(f"/v2{path}/infer", orjson.dumps({"inputs": tensors})),
        "client: upload pandas": partial(client.upload, in_pandas),
        "client: predict polars": partial(model.predict, features),
        "client: whole report": model.rows,
        "client: review a hundredth": partial(model.review, drop=range(rows // 100)),
        "client: cleaned table": model.cleaned,
        "shell: train": shell(*train),
        "shell: predict": shell("predict", "table.chowline", csv, "-o", "out.csv"),
        "shell: predict on the service": shell("predict", model.id, csv, "-o", "out.csv", "--url", service.url),
        "estimator: fit pandas": partial(estimator.fit, in_pandas, frame["label"].to_numpy()),
        "estimator: predict pandas": partial(estimator.predict, in_pandas),
        "estimator: report": lambda: estimator.report_,
    }


def _list_features(service, client):
    get = partial(_get, service)
    return {
        "REST: 100 jobs": get("/jobs"),
        "REST: all jobs": get("/jobs?limit=10000"),
        "REST: 100 models": get("/models"),
        "REST: 100 datasets": get("/datasets"),
        "REST: metrics": get("/metrics"),
        "client: all models": client.models,
    }


def _fill_store(service, total):
    """Copy real records under new ids, since training so many models would take most of an hour."""
    for prefix, folders in {"job": ("jobs", "outcomes"), "mdl": ("models",), "ds": ("datasets",)}.items():
        names = sorted(file.stem for file in (service.store / folders[0]).iterdir())
        for copy in [new_id(prefix) for _ in range(total - len(names))]:
            for folder in folders:
                original = (service.store / folder / f"{names[0]}.json").read_text()
                (service.store / folder / f"{copy}.json").write_text(original.replace(names[0], copy))
