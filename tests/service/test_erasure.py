import io
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from chowline.model import Model
from tests.harness import Service, small_table
from tests.service.checks import ANSWERS, assert_problem, predictions
from tests.service.test_damage import faults
from tests.service.test_stored_data import FIXTURES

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


def decide(service, model, **change):
    return service.call("PATCH", f"/models/{model}/decisions", json=change)


def test_a_version_is_erased_though_the_appended_table_between_was_deleted(service):
    private = service.upload(small_table().replace("red", f"{SECRET}-red"))
    service.train(private, name="indirect")
    for seed in (1, 2):
        body = {"dataset_id": service.upload(small_table(seed=seed)), "append": True}
        service.wait(service.call("POST", "/models/indirect/retrain", json=body)["id"])
    versions = service.call("GET", "/models?name=indirect")["items"]
    for each in versions[:2]:
        service.call("DELETE", f"/datasets/{each['spec']['dataset_id']}")
    traces = service.call("GET", f"/datasets/{private}/traces")
    assert (traces["datasets"], traces["models"]) == ([], sorted(each["id"] for each in versions))
    service.call("DELETE", f"/datasets/{private}?erase=true")
    assert files_that_quote(service.store) == []


def test_erasing_a_test_table_leaves_its_models_and_none_of_its_cells(service, dataset_id):
    private = service.upload(small_table(200, seed=1).replace("yes", SECRET, 1).replace("red", f"{SECRET}-red"))
    model_id = service.train(dataset_id, name="examined", test_dataset_id=private)
    unreadable = service.upload(small_table(seed=2).replace("yes", f"{SECRET}-yes").replace("no", f"{SECRET}-no"))
    assert SECRET in service.wait(service.submit(dataset_id, name="examined", test_dataset_id=unreadable))["error"]
    downloaded = Model.load(service.http.get("/models/examined/file").content)
    assert SECRET in str(downloaded.summary.metrics.test.warnings)
    assert service.call("GET", f"/datasets/{private}/traces")["tested"] == [model_id]
    for table in (private, unreadable):
        service.call("DELETE", f"/datasets/{table}?erase=true")
    assert files_that_quote(service.store) == []
    assert Model.load(service.http.get("/models/examined/file").content).summary.metrics.test is None
    assert predictions(service, "examined") == ANSWERS
    assert_problem(service.http.get(f"/datasets/{private}/traces"), 404)


def test_test_figures_are_erased_from_the_model_files_of_the_second_release(tmp_path):
    service = Service(tmp_path, "api", redis_url=f"unix://{tmp_path}/absent.sock")
    shutil.copytree(FIXTURES / "0.2.0" / "store", service.store)
    with service:
        record = service.call("GET", "/models/churn")
        rows = {"rows": service.call("GET", f"/datasets/{record['spec']['dataset_id']}/rows")["items"]}
        before = service.call("POST", "/models/churn/predict", json=rows)
        service.call("DELETE", f"/datasets/{record['gate']['test_dataset_id']}?erase=true")
    stored = Model.load(service.store / "model-files" / record["id"] / "model.chowline")
    assert stored.summary.metrics.test is None
    assert (
        stored.with_threshold(record["threshold"]).predict(rows["rows"]).predictions.tolist() == before["predictions"]
    )
    assert faults(service.data_dir) == []


def test_what_is_decided_during_an_erasure_stands(service):
    doomed, kept = service.upload(), service.upload()
    first, second = (service.train(table, name="busy") for table in (doomed, kept))
    for row in range(20):
        decide(service, first, decisions=[{"row": row, "action": "trust"}])
    done, said = threading.Event(), dict.fromkeys(range(20), "trust")

    def review(rows):
        for row in rows:
            if not done.is_set():
                decide(service, second, decisions=[{"row": row, "action": "drop"}])
                said[row] = "drop"

    with ThreadPoolExecutor(4) as pool:
        reviewers = [pool.submit(review, range(start, 80, 4)) for start in range(4)]
        service.call("DELETE", f"/datasets/{doomed}?erase=true")
        done.set()
    assert [each.exception() for each in reviewers] == [None] * 4
    assert {each["row"]: each["action"] for each in service.call("GET", "/models/busy/decisions")["items"]} == said


def test_of_the_decisions_on_an_erased_table_only_those_that_stand_elsewhere_remain(service):
    doomed, kept = service.upload(small_table(90)), service.upload()
    first, second = (service.train(table, name="sifted") for table in (doomed, kept))

    def colour(row, cell):
        return {"row": row, "action": "correct", "cells": {"colour": cell}}

    decide(service, second, decisions=[{"row": 3, "action": "drop"}])
    decide(service, first, decisions=[colour(1, SECRET), colour(2, SECRET), colour(85, SECRET)])
    decide(service, first, decisions=[colour(1, "mauve")], undo=[2, 3])
    service.call("DELETE", f"/models/{first}")
    for job_id in service.call("GET", f"/datasets/{doomed}/traces")["jobs"]:
        service.call("DELETE", f"/jobs/{job_id}")
    service.call("DELETE", f"/datasets/{doomed}")
    service.call("DELETE", f"/datasets/{doomed}?erase=true")
    assert service.call("GET", "/models/sifted/decisions")["items"] == [{**colour(1, "mauve"), "label": None}]
    assert files_that_quote(service.store) == []
    assert_problem(service.http.delete(f"/datasets/{doomed}?erase=true"), 404)
