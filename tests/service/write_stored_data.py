"""Writes a small store, and what it must answer, as a fixture that every later version has to open.

    python -m tests.service.write_stored_data tests/service/stored/VERSION

Add a directory for each release that changes a stored format. Never write over one that has been released.
"""

import json
import shutil
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from chowline_service.example.customers import ID_COLUMN, TARGET, customers, example_tables
from tests.harness import Service
from tests.service.checks import suspended

NUMBERS = {"ignore": ["colour", "member", "joined", "comment", "embedding", "size", "amount"]}
MIXED = {"ignore": ["size", "amount"]}
SPECS = {
    **{name: {"hypothesis": name, **MIXED} for name in ("auto", "linear", "trees", "network")},
    **{name: {"hypothesis": name, **NUMBERS} for name in ("polynomial", "intersection")},
    **{
        f"gaussian-{name}": {"hypothesis": name, "distribution": "gaussian", **NUMBERS}
        for name in ("linear", "polynomial")
    },
    "many-classes": {"hypothesis": "linear", "target": "size", "ignore": ["label", "amount"]},
    "regression": {"hypothesis": "auto", "target": "amount", "ignore": ["label", "size"]},
}


def table(rows, rng):
    """Every type of column, with gaps, a broken cell and a few wrong labels."""
    u, v = rng.standard_normal((2, rows)).round(3)
    words = ["late", "delivery", "friendly", "staff", "broken", "box", "would", "order", "again", "never"]
    label = np.where(((u > -0.5) & (v > -0.5)) ^ (rng.random(rows) < 0.05), "yes", "no")
    return pl.DataFrame(
        {
            "u": np.where(np.arange(rows) == 9, 9999, u),
            "v": v,
            "colour": [None if row % 20 == 1 else rng.choice(["red", "green", "blue"]).item() for row in range(rows)],
            "member": rng.random(rows) < 0.5,
            "joined": [date(2024, 1, 1) + timedelta(days=int(day)) for day in rng.integers(0, 700, rows)],
            "comment": [" ".join(rng.choice(words, 7)) for _ in range(rows)],
            "embedding": rng.standard_normal((rows, 3)).round(2).tolist(),
            "label": label,
            "size": np.digitize(u, [-0.5, 0.5]),
            "amount": (3 * u + v**2 + rng.normal(0, 0.1, rows)).round(2),
        }
    )


def homes(rows, rng):
    """Prices, with another unit, a misspelt level, a filler that repeats, a far value and slipped targets."""
    area, city = rng.lognormal(4.4, 0.3, rows).round(), rng.choice(["London", "Leeds", "Bristol"], rows).astype("U8")
    age, floor = rng.integers(1, 90, rows).astype(float), rng.integers(0, 12, rows).astype(float)
    price = (area * np.where(city == "London", 9, 3) * rng.lognormal(0, 0.05, rows) - 0.3 * age).round(2)
    area[:25] *= 100
    city[np.flatnonzero(city == "London")[-6:]] = "Lodnon"
    age[30:36], floor[40], price[50:62] = 1234567, 88888, price[50:62] * 100
    sold = [date(2024, 1, 1) + timedelta(days=row) for row in range(rows)]
    return pl.DataFrame({"area": area, "city": city, "age": age, "floor": floor, "sold": sold, "price": price})


def second_month(service, rng):
    """Names with findings, each kind of decision, a gate and a threshold. Returns rows to predict for each."""

    def retrain(name, **body):
        assert service.wait(service.call("POST", f"/models/{name}/retrain", json=body)["id"])["status"] == "succeeded"

    def decide(name, *decisions):
        service.call("PATCH", f"/models/{name}/decisions", json={"decisions": decisions})

    damaged, checked = example_tables(rows=1200)
    churn = {"name": "churn", "target": TARGET, "id_column": ID_COLUMN}
    test_id = service.upload(checked.head(400).write_csv())
    service.train(service.upload(damaged.table.write_csv()), hypothesis="auto", test_dataset_id=test_id, **churn)
    service.call("PUT", "/models/churn/threshold", json={"threshold": 0.3})
    found = {each["kind"]: each["id"] for each in service.call("GET", "/models/churn/findings")["items"]}
    decide(
        "churn",
        {"row": 3, "action": "trust"},
        {"row": 4, "action": "drop"},
        {"row": 5, "action": "relabel", "label": "yes"},
        {"row": 6, "action": "correct", "cells": {"age": 41, "gigabytes": None}},
        {"finding": found["wrong_unit"], "action": "repair"},
        {"finding": found["swapped_columns"], "action": "trust"},
        {"finding": found["backdoor"], "action": "drop"},
    )
    retrain("churn", dataset_id=service.upload(customers(200, rng).write_csv()), append=True)
    junk = customers(300, rng).with_columns(pl.col(TARGET).shuffle(0))
    service.train(service.upload(junk.write_csv()), **churn)  # which the gate holds back
    decide("churn@1", {"row": 7, "action": "trust"})  # left pending

    houses = homes(600, rng)
    service.train(
        service.upload(houses.write_csv()), name="homes", target="price", hypothesis="auto", time_column="sold"
    )
    findings = service.call("GET", "/models/homes/findings")["items"]
    decide("homes", *({"finding": each["id"], "action": "repair"} for each in findings if each["columns"] == ["city"]))
    retrain("homes")

    faulty = [min(rows) for rows in damaged.faults.values()]
    odd = houses[[0, 30, 40, 100, 101]].with_columns(city=pl.Series(["Leeds", "Lodnon", "London", "York", None]))
    far = houses[[102]].with_columns(area=pl.lit(1e9), sold=pl.lit(date(2090, 1, 1)))
    return {
        name: json.loads(rows.write_json())
        for name, rows in (("churn", damaged.table[faulty]), ("homes", pl.concat([odd, far])))
    }


def write(service, destination):
    rng = np.random.default_rng(0)
    dataset_id = service.upload(table(300, rng).write_ndjson())
    rows = json.loads(table(5, rng).write_json())
    for name, spec in SPECS.items():
        service.train(dataset_id, name=name, **spec)
    service.call(
        "PATCH", "/models/linear/decisions", json={"decisions": [{"row": 0, "action": "relabel", "label": "no"}]}
    )
    service.wait(service.call("POST", "/models/linear/retrain", headers={"Idempotency-Key": "kept"})["id"])
    service.call("PUT", "/models/linear@1/pin")
    own_rows = second_month(service, rng)
    with suspended(service.child("worker")):
        service.call("POST", f"/jobs/{service.submit(dataset_id)}/cancel")
        service.submit(dataset_id, **NUMBERS)  # left queued

        paths = ["/datasets", "/jobs", "/models", "/models/linear/pin", "/models/linear/decisions"]
        paths += [f"/models/{name}/rows?limit=2&cells=true" for name in SPECS]
        paths += ["/models/churn/pin", "/models/churn@2/comparison?other=churn@1"]
        for version in ("churn@1", "churn@2", "homes@1", "homes@2"):
            parts = ("findings", "decisions", "review", "rows?limit=40&cells=true", "rows?decided=true&limit=10")
            paths += [f"/models/{version}/{part}" for part in parts]
        expected = {
            "rows": rows,
            "own_rows": own_rows,
            "predictions": {
                name: service.call("POST", f"/models/{name}/predict", json={"rows": own_rows.get(name, rows)})
                for name in (*SPECS, *own_rows)
            },
            "answers": {path: service.call("GET", path) for path in paths},
        }
        shutil.copytree(service.store, destination / "store")
    (destination / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Service(scratch) as running:
        write(running, Path(sys.argv[1]))
