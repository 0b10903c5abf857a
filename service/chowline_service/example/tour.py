"""Trains on the example through a running service, and prints what was found. `chowline serve --example` runs this."""

import json
import os
import shlex
import sys
from typing import Any

import httpx
import polars as pl

from chowline_service.example.customers import ID_COLUMN, TARGET, Damaged, example_tables

ROBUST, PLAIN = "example", "example-plain"


def tour(http: httpx.Client, key_in_shell: str) -> None:
    """`key_in_shell` is how the printed command gets the key, if one is needed, without showing it."""
    damaged, test = example_tables()
    _train_missing_models(http, damaged.table)
    # One request, since the example has fewer rows than a page may hold.
    flagged = http.get(f"/models/{ROBUST}/rows", params={"flagged": True, "limit": len(test)}).json()["items"]
    _print_catch(damaged, {item["row"]: item["reason"] for item in flagged})

    features = test.drop(TARGET, ID_COLUMN)
    print(f"\nError on {len(test):,} other customers, with true labels:")
    for name, title in ((ROBUST, "Chowline"), (PLAIN, "plain fit")):
        predictions = http.post(f"/models/{name}/predict", content=features.write_csv()).json()["predictions"]
        print(f"  {title:<10} {(test[TARGET] != pl.Series(predictions)).sum() / len(test):6.1%}")

    body = shlex.quote(json.dumps({"rows": [features.drop_nulls().row(0, named=True)]}))
    key = f' -H "Authorization: Bearer {key_in_shell}"' if "authorization" in http.headers else ""
    url = http.base_url.join(f"/models/{ROBUST}/predict")
    print(f"\nPredict:\n  curl {shlex.quote(str(url))}{key} -H 'Content-Type: application/json' -d {body}")
    print(f"\nReview the rows at {http.base_url}, or press Ctrl-C to stop.", flush=True)


def _train_missing_models(http: httpx.Client, table: pl.DataFrame) -> None:
    missing = [name for name in (ROBUST, PLAIN) if not http.get("/models", params={"name": name}).json()["total"]]
    if not missing:
        return
    print(f"\nTraining on {len(table):,} made-up customers with planted faults, to predict `{TARGET}`...", flush=True)
    dataset = http.post("/datasets", content=table.write_csv()).json()
    spec = {"dataset_id": dataset["id"], "target": TARGET, "id_column": ID_COLUMN, "hypothesis": "linear"}
    jobs: list[Any] = [
        http.post("/jobs", json={**spec, "name": name, "filter": name == ROBUST}).json() for name in missing
    ]
    for job in jobs:
        while job["status"] in ("queued", "running"):
            job = http.get(f"/jobs/{job['id']}", params={"wait": 30}).json()
        if job["status"] != "succeeded":
            sys.exit(f"The example's job ended as {job['status']}: {job['error']}")


def _print_catch(damaged: Damaged, reasons: dict[int, str]) -> None:
    print(f"\n  {'Planted fault':<24}{'rows':>5}{'caught':>8}   A reason given")
    for fault, rows in damaged.faults.items():
        caught = [reason for row, reason in reasons.items() if row in rows]
        print(f"  {fault:<24}{len(rows):>5}{len(caught):>8}   {caught[0] if caught else ''}")
    planted = set().union(*damaged.faults.values())
    print(f"  Of the other {len(damaged.table) - len(planted):,} rows, {len(reasons.keys() - planted)} were flagged.")


def _stop_on_error(response: httpx.Response) -> None:
    if response.is_error:
        response.read()
        sys.exit(f"The example could not run: {response.json()['detail']}")


if __name__ == "__main__":
    api_key = os.environ.get("CHOWLINE_API_KEY")
    with httpx.Client(
        base_url=sys.argv[1],
        headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
        timeout=120,
        trust_env=False,  # a proxy cannot reach this machine's loopback
        event_hooks={"response": [_stop_on_error]},
    ) as client:
        tour(client, sys.argv[2])
