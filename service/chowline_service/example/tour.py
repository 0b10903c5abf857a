"""Trains on the example through a running service, and prints what was found. `chowline serve --example` runs this."""

import json
import os
import shlex
import sys

import polars as pl

from chowline.client import Client
from chowline.errors import ChowlineError
from chowline_service.example.customers import ID_COLUMN, TARGET, Damaged, example_tables

ROBUST, PLAIN = "example", "example-plain"


def tour(client: Client, key_in_shell: str | None) -> None:
    """`key_in_shell` is how the printed command gets the key, if one is needed, without showing it."""
    damaged, test = example_tables()
    _train_missing_models(client, damaged.table)
    model = client.model(ROBUST)
    print("\nFindings:")
    for finding in model.findings():
        print(f"  - {finding.text} {finding.action}")
    _print_catch(damaged, set(model.rows(flagged=True)["row"]))

    features = test.drop(TARGET, ID_COLUMN)
    print(f"\nError on {len(test):,} other customers, with true labels:")
    for name, title in ((ROBUST, "Chowline"), (PLAIN, "plain fit")):
        predictions = client.model(name).answer(features).predictions
        print(f"  {title:<10} {(test[TARGET] != pl.Series(predictions)).sum() / len(test):6.1%}")

    body = shlex.quote(json.dumps({"rows": [features.drop_nulls().row(0, named=True)]}))
    key = f' -H "Authorization: Bearer {key_in_shell}"' if key_in_shell else ""
    url = shlex.quote(f"{client.url}/models/{ROBUST}/predict")
    print(f"\nPredict:\n  curl {url}{key} -H 'Content-Type: application/json' -d {body}")
    print(f"\nReview the rows at {client.url}, or press Ctrl-C to stop.", flush=True)


def _train_missing_models(client: Client, table: pl.DataFrame) -> None:
    missing = [name for name in (ROBUST, PLAIN) if not client.models(name)]
    if not missing:
        return
    print(f"\nTraining on {len(table):,} made-up customers with planted faults, to predict `{TARGET}`...", flush=True)
    dataset = client.upload(table)
    jobs = [client.submit(dataset, TARGET, name=name, id_column=ID_COLUMN, filter=name == ROBUST) for name in missing]
    for job in jobs:
        client.wait(job)


def _print_catch(damaged: Damaged, flagged: set[int]) -> None:
    print(f"\n  {'Planted fault':<24}{'rows':>5}{'caught':>8}")
    for fault, rows in damaged.faults.items():
        print(f"  {fault:<24}{len(rows):>5}{len(rows & flagged):>8}")
    planted = set().union(*damaged.faults.values())
    print(f"  Of the other {len(damaged.table) - len(planted):,} rows, {len(flagged - planted)} were flagged.")


if __name__ == "__main__":
    os.environ["no_proxy"] = "*"  # the service is on this machine, whichever address it listens on
    try:
        with Client(sys.argv[1], progress=False) as connected:
            tour(connected, sys.argv[2] if os.environ.get("CHOWLINE_API_KEY") else None)
    except ChowlineError as error:
        sys.exit(f"The example could not run: {error}")
