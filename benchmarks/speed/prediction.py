"""Prediction by one API process, beside MLServer with the matching scikit-learn model."""

import io
from functools import partial

import httpx
import numpy as np
import orjson
import pandas
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, in_turns, seconds
from benchmarks.speed.load import load_for
from benchmarks.speed.mlserver import MLServer, columns_request, matrix_request
from tests.harness import Service

TRAINING_ROWS = 5000
CONNECTIONS = 8
LEAST_AGREEMENT = 0.9


def measure(setting):
    numbers, mixed = tables.numbers(TRAINING_ROWS), tables.mixed(TRAINING_ROWS)
    cases = {
        "linear": ("linear, 50 columns", numbers, as_matrix, matrix_request, 2),
        "trees": ("trees, 50 columns", numbers, as_matrix, matrix_request, 1),
        "mixed": ("linear, 20 mixed columns as records", mixed, as_records, columns_request, 1),
    }
    with (
        Service(setting.directory / "chowline") as service,
        MLServer(setting.directory / "mlserver", setting.mlserver, _peers(numbers, mixed)) as peer,
    ):
        service.train(dataset := service.upload(tables.as_csv(numbers)), name="linear")
        # With no filter there are 100 trees of depth 6, to match the peer's.
        service.train(dataset, name="trees", hypothesis="trees", filter=False)
        service.train(service.upload(tables.as_csv(mixed)), name="mixed")
        for name, (title, frame, our_body, their_body, goal) in cases.items():
            urls = f"{service.url}/models/{name}/predict", f"{peer.url}/v2/models/{name}/infer"
            for rows in (1, 1000):
                batch = frame.drop("label").head(rows)
                bodies = orjson.dumps(our_body(batch)), orjson.dumps(their_body(batch))
                _check_agreement(urls, bodies)
                rates = in_turns(setting.scaled(3), *map(partial(_rate, setting, rows), urls, bodies))
                yield Figure(f"{title}, {rows:,} a request", *rates, "rows/s", "MLServer", at_least=goal)
        yield from _bulk(service, setting.scaled(200_000))


def as_matrix(frame):
    return {"columns": frame.columns, "data": frame.rows()}


def as_records(frame):
    return {"rows": frame.to_dicts()}


def _peers(numbers, mixed):
    x, y, features = numbers.drop("label").to_numpy(), numbers["label"].to_numpy(), mixed.drop("label")
    quantities = [column.name for column in features if column.dtype.is_numeric()]
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), quantities),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    records = pandas.DataFrame(features.to_dicts())
    return {
        "linear": LogisticRegression().fit(x, y),
        "trees": HistGradientBoostingClassifier(max_depth=6, max_leaf_nodes=None, random_state=0).fit(x, y),
        "mixed": make_pipeline(encoder, LogisticRegression()).fit(records, mixed["label"].to_list()),
    }


def _check_agreement(urls, bodies):
    """Both servers must be doing the same job."""
    ours, theirs = (
        httpx.post(url, content=body, headers={"Content-Type": "application/json"}, trust_env=False, timeout=60)
        .raise_for_status()
        .json()
        for url, body in zip(urls, bodies, strict=True)
    )
    chances = np.array(ours["probabilities"])
    same = chances.argmax(axis=1) == np.reshape(theirs["outputs"][0]["data"], chances.shape).argmax(axis=1)
    if len(same) > 1 and same.mean() < LEAST_AGREEMENT:
        raise RuntimeError(f"{urls} agree on only {same.mean():.0%} of the rows.")


def _rate(setting, rows, url, body):
    file = setting.directory / f"body-{hash(body)}"
    file.write_bytes(body)
    return lambda: rows * load_for(setting.scaled(3), url, file, CONNECTIONS).per_second


def _bulk(service, rows):
    batch = tables.numbers(rows, seed=1).drop("label")

    def rate(body):
        return rows / seconds(lambda: service.http.post("/models/linear/predict", content=body).raise_for_status())

    json = orjson.dumps(as_matrix(batch))
    for form, write in {"Arrow": batch.write_ipc, "Parquet": batch.write_parquet, "CSV": batch.write_csv}.items():
        write(file := io.BytesIO())
        rates = in_turns(3, partial(rate, file.getvalue()), partial(rate, json))
        yield Figure(f"linear, {rows:,} rows as {form}", *rates, "rows/s", "the same as JSON")
