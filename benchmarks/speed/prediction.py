"""The default model's predictions beside CatBoost's, in the library and from one server process."""

from functools import partial
from itertools import cycle

import httpx
import numpy as np
import orjson
from threadpoolctl import threadpool_limits

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, cpu_of, cpu_seconds, in_turns, seconds
from benchmarks.speed.fits import fit_catboost
from benchmarks.speed.jobs import train_default, upload
from benchmarks.speed.load import load_for
from benchmarks.speed.mlserver import MLServer, columns_request
from chowline import load_model
from tests.harness import Service, small_table

TRAINING_ROWS = 5000
CONNECTIONS = 8
ROUNDS = 3
CALLS = 200
LEAST_AGREEMENT = 0.85
MANY_MODELS = 200


def measure(setting):
    table, new = tables.mixed(TRAINING_ROWS), tables.mixed(1000, seed=1).drop("label")
    batches, catboost = (new.head(1), new), fit_catboost(table)
    with Service(setting.directory / "chowline", threads=1) as service:
        train_default(service, upload(service, table), name="mixed")
        with MLServer(setting.directory / "mlserver", setting.mlserver, {"mixed": catboost}) as peer:
            yield from (_served(setting, service, peer, batch) for batch in batches)
            yield _served(setting, service, peer, new, "Arrow")
        model = load_model(service.http.get("/models/mixed/file").raise_for_status().content)
        yield _rotating(service, setting.scaled(MANY_MODELS, least=2))
    with threadpool_limits(1):
        for batch in (batches[0], new.head(50), new):
            yield from _in_library(model, catboost, batch)
    yield _with_default_threads(model, new.head(100).to_dicts())


def as_records(frame):
    return {"rows": frame.to_dicts()}


def _served(setting, service, peer, batch, form="JSON"):
    urls = f"{service.url}/models/mixed/predict", f"{peer.url}/v2/models/mixed/infer"
    own = orjson.dumps(as_records(batch)) if form == "JSON" else batch.write_ipc_stream(None).getvalue()
    bodies = own, orjson.dumps(columns_request(batch))
    _check_agreement(urls, bodies)

    def rate(server, url, body):
        (file := setting.directory / "body.json").write_bytes(body)
        before = cpu_of(server.family())
        requests = load_for(setting.scaled(3, least=2), url, file, CONNECTIONS).requests
        return len(batch) * requests / (cpu_of(server.family()) - before)

    rates = in_turns(ROUNDS, *(partial(rate, *each) for each in zip((service, peer), urls, bodies, strict=True)))
    return Figure(f"REST, {len(batch):,} a request as {form}, for a second of CPU", *rates, "rows", "MLServer")


def _check_agreement(urls, bodies):
    """Both servers must be doing the same job."""
    ours, theirs = (
        httpx.post(url, content=body, headers={"Content-Type": "application/json"}, trust_env=False, timeout=60)
        .raise_for_status()
        .json()
        for url, body in zip(urls, bodies, strict=True)
    )
    probabilities = np.array(ours["probabilities"])
    others = np.reshape(theirs["outputs"][0]["data"], probabilities.shape)
    same = probabilities.argmax(axis=1) == others.argmax(axis=1)
    if len(same) > 1 and same.mean() < LEAST_AGREEMENT:
        raise RuntimeError(f"{urls} agree on only {same.mean():.0%} of the rows.")


def _rotating(service, count):
    dataset_id, row = service.upload(small_table()), {"rows": [{"a": 1, "b": 0, "colour": "red"}]}
    models = [train_default(service, dataset_id) for _ in range(count)]

    def milliseconds(among):
        before = cpu_of(service.family())
        for _, model in zip(range(2 * MANY_MODELS), cycle(among)):
            service.call("POST", f"/models/{model}/predict", json=row)
        return 1000 * (cpu_of(service.family()) - before) / (2 * MANY_MODELS)

    times = in_turns(ROUNDS, partial(milliseconds, models), partial(milliseconds, models[:1]))
    return Figure(f"REST, a row for each of {count} small models in turn", *times, "CPU ms", "one model")


def _with_default_threads(model, records):
    def milliseconds(threads):
        with threadpool_limits(threads):
            return 1000 * seconds(lambda: [model.predict(records) for _ in range(CALLS)]) / CALLS

    times = in_turns(ROUNDS, partial(milliseconds, None), partial(milliseconds, 1))
    return Figure(f"library, {len(records):,} a call, by the clock, with default threads", *times, "ms", "one thread")


def _in_library(model, catboost, batch):
    records, what = batch.to_dicts(), f"library, {len(batch):,} a call"
    others = {
        "CatBoost": partial(catboost.predict_proba, batch.to_pandas(), thread_count=1),
        "label sets": partial(model.predict, records, interval=0.9),
        "explain": partial(model.predict, records, explain=True),
        "screen": partial(model.screen, records),
    }
    actions = partial(model.predict, records), *others.values()
    plain, peer, *rest = (1000 * each for each in in_turns(ROUNDS, *(partial(cpu_seconds, each) for each in actions)))
    yield Figure(f"{what}: predict", plain, peer, "CPU ms", "CatBoost")
    for name, time in zip(list(others)[1:], rest, strict=True):
        yield Figure(f"{what}: {name}", time, plain, "CPU ms", "predict")
