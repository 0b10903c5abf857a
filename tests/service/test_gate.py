import pytest

from chowline.model import Model
from tests.harness import small_table
from tests.service.checks import ANSWERS, ROWS, EndlessDataset, assert_problem, predictions


@pytest.fixture(scope="module")
def opposite(service):
    return service.upload(small_table().replace("yes", "_").replace("no", "yes").replace("_", "no"))


def test_a_clearly_worse_version_serves_only_while_it_is_pinned(service, dataset_id, opposite):
    test_id = service.upload(small_table(200, seed=1))
    first = service.call("GET", f"/models/{service.train(dataset_id, name='gated', test_dataset_id=test_id)}")
    assert (first["gate"]["passed"], first["gate"]["compared_with"]) == (True, None)
    assert (first["metrics"]["test"]["rows"], first["metrics"]["test"]["metrics"]["error"]) == (200, 0)

    worse = service.call("GET", f"/models/{service.train(opposite, name='gated')}")
    assert worse["spec"]["test_dataset_id"] == test_id
    assert (worse["version"], worse["gate"]["passed"], worse["gate"]["compared_with"]) == (2, False, 1)
    assert predictions(service, "gated") == ANSWERS
    assert predictions(service, "gated@2") == ANSWERS[::-1]
    pin = service.call("GET", "/models/gated/pin")
    assert (pin["version"], pin["test_dataset_id"]) == (1, test_id)
    assert pin["held_back"] == [{"version": 2, "model_id": worse["id"], "reason": worse["gate"]["reason"]}]

    service.call("PUT", "/models/gated@2/pin")
    assert predictions(service, "gated") == ANSWERS[::-1]
    assert service.call("DELETE", "/models/gated/pin")["version"] == 1

    service.wait(service.call("POST", "/models/gated/retrain")["id"])
    equal = service.call("GET", "/models/gated")
    assert (equal["version"], equal["gate"]["passed"], equal["gate"]["compared_with"]) == (3, True, 1)

    for version in (1, 3):
        service.call("DELETE", f"/models/gated@{version}")
    assert_problem(service.http.post("/models/gated/predict", json={"rows": ROWS}), 409, "held back")


def test_a_table_that_cannot_test_the_model_is_refused(service, dataset_id):
    def submit(test_id):
        return service.http.post(
            "/jobs", json={"dataset_id": dataset_id, "target": "label", "test_dataset_id": test_id}
        )

    assert_problem(submit(dataset_id), 422, "never be learned from")
    assert_problem(submit(service.upload(small_table().replace("a,b", "a,c", 1))), 422, "lacks `b`")
    assert_problem(submit("ds_" + "0" * 24), 404, "no dataset")


def test_an_open_job_guards_its_test_table(service):
    test_id = service.upload()
    job_id = service.submit(EndlessDataset(service).id, test_dataset_id=test_id)
    assert_problem(service.http.delete(f"/datasets/{test_id}"), 409, job_id)
    service.call("POST", f"/jobs/{job_id}/cancel")
    service.call("DELETE", f"/datasets/{test_id}")


def test_a_threshold_is_used_everywhere_and_outlasts_a_retrain(service, dataset_id):
    service.train(dataset_id, name="strict")
    row = {"rows": [{"a": 0.2, "b": 0, "colour": "red"}]}
    probability = service.call("POST", "/models/strict/predict", json=row)["probabilities"][0][1]
    assert 0.5 < probability < 1
    threshold = (probability + 1) / 2

    def answers():
        bulk = {"rows": row["rows"] * 70_000}
        return {
            service.call("POST", "/models/strict/predict", json=row)["predictions"][0],
            service.call("POST", "/models/strict/predict", json=bulk)["predictions"][0],
            service.call("POST", "/models/strict/invocations", json={"instances": row["rows"]})["predictions"][0],
            Model.load(service.http.get("/models/strict/file").content).predict(row["rows"]).predictions[0],
        }

    assert answers() == {"yes"}
    assert service.call("PUT", "/models/strict/threshold", json={"threshold": threshold})["threshold"] == threshold
    assert answers() == {"no"}
    service.wait(service.call("POST", "/models/strict/retrain")["id"])
    assert service.call("GET", "/models/strict@2")["threshold"] == threshold
    assert answers() == {"no"}
    assert service.call("DELETE", "/models/strict/threshold")["threshold"] is None
    assert answers() == {"yes"}

    assert_problem(service.http.put("/models/strict/threshold", json={"threshold": 1}), 422, "`threshold`")
    numbers = service.train(dataset_id, target="a")
    assert_problem(service.http.put(f"/models/{numbers}/threshold", json={"threshold": 0.5}), 422, "two classes")
