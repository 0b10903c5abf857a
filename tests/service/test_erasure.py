import io
import zipfile

import polars as pl

from tests.harness import small_table
from tests.service.checks import ANSWERS, assert_problem, predictions

SECRET = "confidential"


def files_that_quote(store):
    def content(path):
        if path.suffix == ".parquet":
            return str(pl.read_parquet(path).rows()).encode()
        if path.suffix == ".chowline":
            return zipfile.ZipFile(io.BytesIO(path.read_bytes())).read("model.json")
        return path.read_bytes()

    return [path for path in store.rglob("*") if path.is_file() and SECRET.encode() in content(path)]


def test_a_plain_delete_says_what_remains_and_erasing_leaves_nothing(service, dataset_id):
    header, *lines = small_table().replace("red", f"{SECRET}-red").splitlines()
    table = "\n".join([f"id,{header}", *(f"{SECRET}-{row},{line}" for row, line in enumerate(lines))])
    private = service.upload(table)
    service.train(dataset_id, name="erased")
    job = service.wait(service.submit(private, name="erased", id_column="id"))
    decision = {"row": 1, "action": "correct", "cells": {"colour": f"{SECRET}-blue"}}
    service.call("PATCH", "/models/erased/decisions", json={"decisions": [decision]})
    appended = service.wait(
        service.call(
            "POST",
            "/models/erased/retrain",
            json={"dataset_id": service.upload(table.replace(SECRET, "x")), "append": True},
        )["id"]
    )
    assert appended["status"] == "succeeded"

    deleted = service.http.delete(f"/datasets/{private}")
    assert deleted.status_code == 204
    assert f"/datasets/{private}?erase=true" in deleted.headers["chowline-remains"]
    assert service.call("GET", f"/datasets/{private}/traces") == {
        "datasets": [appended["spec"]["dataset_id"]],
        "models": [job["model_id"], appended["model_id"]],
        "jobs": [job["id"], appended["id"]],
    }
    assert files_that_quote(service.store)

    service.call("PUT", "/models/erased@2/pin")
    assert_problem(service.http.delete(f"/datasets/{private}?erase=true"), 409, "pinned")
    service.call("GET", "/models/erased@3")
    service.call("DELETE", "/models/erased/pin")
    service.call("DELETE", f"/datasets/{private}?erase=true")
    assert files_that_quote(service.store) == []
    assert predictions(service, "erased") == ANSWERS
    assert_problem(service.http.get(f"/datasets/{private}/traces"), 404)
