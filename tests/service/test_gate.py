import os
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from chowline.model import Model
from chowline_workers.storage.gates import RECENT_RIVALS
from tests.harness import Service, small_table
from tests.service.checks import ANSWERS, ROWS, EndlessDataset, assert_problem, predictions, suspended


def flipped(table):
    return table.replace("yes", "_").replace("no", "yes").replace("_", "no")


def renamed(table):
    return table.replace("a,b", "a,c", 1)


@pytest.fixture(scope="module")
def opposite(service):
    return service.upload(flipped(small_table()))


@pytest.fixture(scope="module")
def checked(service):
    return service.upload(small_table(200, seed=1))


def version(service, dataset_id, name, **spec):
    return service.call("GET", f"/models/{service.train(dataset_id, name=name, **spec)}")


def serving(service, name):
    return service.call("GET", f"/models/{name}/pin")["version"]


def assert_held_back(service, record, *words):
    """It says why, and can be pinned."""
    name, gate = record["name"], record["gate"]
    assert not gate["passed"]
    assert all(word in gate["reason"] for word in words), gate["reason"]
    before = service.call("GET", f"/models/{name}/pin")
    assert before["version"] != record["version"]
    assert before["held_back"][0] == {"version": record["version"], "model_id": record["id"], "reason": gate["reason"]}
    service.call("PUT", f"/models/{record['id']}/pin")
    assert serving(service, name) == record["version"]
    assert service.call("DELETE", f"/models/{name}/pin")["version"] != record["version"]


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


@pytest.mark.parametrize("erase", [False, True])
def test_without_its_test_table_a_name_stays_until_it_is_given_another(service, dataset_id, checked, erase):
    name, test_id = f"untested-{erase}", service.upload(small_table(200, seed=1))
    service.train(dataset_id, name=name, test_dataset_id=test_id)
    service.call("DELETE", f"/datasets/{test_id}?erase={erase}")
    assert_held_back(service, version(service, dataset_id, name), "test table has been deleted")
    assert service.call("GET", f"/models/{name}/pin").items() >= {"gated": True, "test_dataset_id": None}.items()
    service.train(dataset_id, name=name, test_dataset_id=checked)
    assert serving(service, name) == 3


def test_a_renamed_column_needs_one_pin_and_then_the_gate_goes_on(service, dataset_id, checked):
    service.train(dataset_id, name="renamed", test_dataset_id=checked)
    table, test_id = service.upload(renamed(small_table())), service.upload(renamed(small_table(200, seed=1)))
    assert_held_back(service, version(service, table, "renamed", test_dataset_id=test_id), "version 1", "`b`")
    assert_held_back(service, version(service, table, "renamed"), "version 1", "`b`")
    service.call("PUT", "/models/renamed@2/pin")
    assert version(service, table, "renamed")["gate"]["compared_with"] == 2
    assert service.call("DELETE", "/models/renamed/pin")["version"] == 4
    service.train(table, name="renamed")
    assert serving(service, "renamed") == 5


@pytest.mark.parametrize("fault", ["damaged file", "damaged record", "missing record", "lost choice of table"])
def test_damage_does_not_open_the_gate(service, dataset_id, opposite, checked, fault):
    name = fault.replace(" ", "-")
    choices = set(service.store.glob("test-tables/*"))
    first = service.train(dataset_id, name=name, test_dataset_id=checked)
    (choice,) = set(service.store.glob("test-tables/*")) - choices
    file = {"file": f"model-files/{first}/model.chowline", "record": f"models/{first}.json", "table": choice}
    path = service.store / file[fault.split()[-1]]
    content = path.read_bytes()
    path.write_bytes(content[:50]) if fault.startswith("damaged") else path.unlink()
    try:
        junk = version(service, opposite, name)
    finally:
        path.write_bytes(content)
    assert_held_back(service, junk, "clearly worse" if path == choice else "damaged")
    assert predictions(service, name) == ANSWERS


def test_only_a_job_that_succeeds_changes_the_test_table(service, dataset_id, opposite, checked):
    service.train(dataset_id, name="steadfast", test_dataset_id=checked)
    misleading = service.upload(flipped(small_table(200, seed=2)))
    with suspended(service.child("worker")):
        service.call("POST", f"/jobs/{service.submit(opposite, name='steadfast', test_dataset_id=misleading)}/cancel")
    wrong_row = [{"row": 1, "action": "relabel", "label": ""}]
    failing = service.submit(opposite, name="steadfast", test_dataset_id=misleading, decisions=wrong_row)
    assert service.wait(failing)["status"] == "failed"
    junk = version(service, opposite, "steadfast")
    assert junk["gate"]["test_dataset_id"] == checked
    assert_held_back(service, junk, "clearly worse")


def test_a_job_meets_the_test_table_that_came_while_it_waited(service, dataset_id, opposite, checked):
    with suspended(service.child("worker")):
        service.submit(dataset_id, name="queued", test_dataset_id=checked)
        job_id = service.submit(opposite, name="queued")
    junk = service.call("GET", f"/models/{service.wait(job_id)['model_id']}")
    assert junk["spec"]["test_dataset_id"] == checked
    assert_held_back(service, junk, "clearly worse")


def test_a_poor_pinned_version_lets_no_poor_one_past_a_good_one(service, dataset_id, opposite, checked):
    service.train(opposite, name="lenient", test_dataset_id=checked)
    service.call("PUT", "/models/lenient@1/pin")
    service.train(dataset_id, name="lenient")
    assert_held_back(service, version(service, opposite, "lenient"), "Against version 2", "clearly worse")
    assert (serving(service, "lenient"), predictions(service, "lenient")) == (2, ANSWERS)


def test_a_version_meets_the_best_however_many_have_come_since(service, dataset_id, opposite, checked):
    """Two rows cannot show that a version is worse, so the name slides."""
    few = service.upload(small_table(2, seed=3))
    service.train(dataset_id, name="sliding", test_dataset_id=few)
    for job_id in [service.submit(opposite, name="sliding") for _ in range(RECENT_RIVALS + 1)]:
        service.wait(job_id)
    assert serving(service, "sliding") == RECENT_RIVALS + 2
    assert_held_back(service, version(service, opposite, "sliding", test_dataset_id=checked), "Against version 1")


def test_another_target_is_held_back_with_or_without_a_test_table(service, dataset_id, checked):
    service.train(dataset_id, name="aimed")
    assert_held_back(service, version(service, dataset_id, "aimed", target="a"), "`a`", "`label`")
    assert_held_back(service, version(service, dataset_id, "aimed", target="a", test_dataset_id=checked), "`label`")
    assert version(service, dataset_id, "aimed")["gate"] is None
    assert serving(service, "aimed") == 4


@contextmanager
def reader_held_at(path):
    """Gives a function that waits for the file's next reader, which is then held until the block ends."""
    content = path.read_bytes()
    path.unlink()
    os.mkfifo(path)
    with ExitStack() as pipes:

        def await_reader():
            pipe = pipes.enter_context(path.open("wb", buffering=0))
            pipes.enter_context(suppress(BrokenPipeError))
            pipes.callback(pipe.write, content)
            path.unlink()
            path.write_bytes(content)

        yield await_reader


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("pair"), workers=2) as service:
        yield service


@pytest.mark.parametrize("killed", [False, True])
def test_of_two_overlapping_jobs_the_later_meets_the_earlier(pair, killed):
    """Both are judged against a poor version 1, and the good one is published first."""
    name, poor, test_id = f"raced-{killed}", pair.upload(flipped(small_table())), pair.upload(small_table(200, seed=1))
    pair.train(poor, name=name, test_dataset_id=test_id)
    with ExitStack() as later:
        with reader_held_at(pair.store / "tables" / f"{test_id}.parquet") as await_first_judging:
            job_id = pair.submit(poor, name=name)
            await_first_judging()
            good = pair.train(pair.upload(), name=name)
            await_second = later.enter_context(reader_held_at(pair.store / "model-files" / good / "model.chowline"))
        await_second()
        if killed:
            psutil.Process(pair.events("job.judged_again", job_id=job_id)[0]["pid"]).kill()
    junk = pair.call("GET", f"/models/{pair.wait(job_id)['model_id']}")
    assert_held_back(pair, junk, "could not be compared" if killed else "Against version 2")
    assert (junk["version"], predictions(pair, name)) == (3, ANSWERS)
    assert len(pair.events("job.started", job_id=job_id)) == 1


def test_a_copy_of_the_training_rows_is_no_test_table(service, dataset_id):
    header, *lines = small_table().splitlines()
    for rows in (lines, lines[50::-1]):
        job = service.wait(service.submit(dataset_id, test_dataset_id=service.upload("\n".join([header, *rows]))))
        assert job["status"] == "failed"
        assert f"never be learned from, but the training table has {len(rows)} of" in job["error"]


def test_test_rows_that_are_appended_stop_being_test_rows(service, dataset_id, checked):
    def append(rows):
        body = {"dataset_id": service.upload(small_table(rows, seed=1)), "append": True}
        job = service.wait(service.call("POST", "/models/appended@1/retrain", json=body)["id"])
        return body["dataset_id"], service.call("GET", f"/models/{job['model_id']}")

    service.train(dataset_id, name="appended", test_dataset_id=checked)
    part, second = append(30)
    assert "On 170 test rows" in second["gate"]["reason"]
    assert second["metrics"]["test"]["warnings"] == ["Left out 30 rows that the training table has too."]
    assert_held_back(service, append(200)[1], "never be learned from")

    def compared(table):
        return service.call("GET", f"/models/appended@2/comparison?other=appended@1&dataset_id={table}")["test"]["text"]

    assert compared(part).startswith("On 30 rows it is")
    assert compared(part).endswith("Version 2 learned from 30 of them, which flatters it.")
    assert compared(service.upload(small_table(50, seed=7))).startswith("On 50 test rows it is")


@pytest.mark.parametrize(
    ("change", "label"),
    [
        (lambda table: table.replace("yes", "Yes"), "Yes"),
        (lambda table: table.replace("yes", "yse", 1), "yes"),
        (lambda table: table.replace("yes", "left"), None),
    ],
    ids=["respelt", "mistyped", "gone"],
)
def test_a_threshold_follows_its_class_into_another_table(service, dataset_id, change, label):
    first = service.call("PUT", f"/models/{service.train(dataset_id)}/threshold", json={"threshold": 0.2})
    body = {"dataset_id": service.upload(change(small_table()))}
    service.wait(service.call("POST", f"/models/{first['id']}/retrain", json=body)["id"])
    second = service.call("GET", f"/models/{first['name']}@2")
    assert (second["threshold"], second["positive_class"]) == (label and 0.2, label)
    assert any("threshold of version 1 was not kept" in each for each in second["warnings"]) == (label is None)


def test_a_threshold_outlasts_the_class_that_the_first_job_named(service, dataset_id):
    first = service.train(dataset_id, name="turned", positive_class="yes")
    service.call("PUT", f"/models/{first}/threshold", json={"threshold": 0.2, "positive_class": "no"})
    second = service.wait(service.call("POST", "/models/turned/retrain")["id"])["model_id"]
    assert service.call("GET", f"/models/{second}").items() >= {"threshold": 0.2, "positive_class": "no"}.items()
