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
    with suspended(service.child("worker")):
        service.call("POST", f"/jobs/{service.submit(dataset_id)}/cancel")
        service.submit(dataset_id, **NUMBERS)  # left queued

        paths = ["/datasets", "/jobs", "/models", "/models/linear/pin", "/models/linear/decisions"]
        paths += [f"/models/{name}/rows?limit=2&cells=true" for name in SPECS]
        expected = {
            "rows": rows,
            "predictions": {
                name: service.call("POST", f"/models/{name}/predict", json={"rows": rows}) for name in SPECS
            },
            "answers": {path: service.call("GET", path) for path in paths},
        }
        shutil.copytree(service.store, destination / "store")
    (destination / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Service(scratch) as running:
        write(running, Path(sys.argv[1]))
