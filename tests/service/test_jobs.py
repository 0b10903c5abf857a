import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.harness import is_gone, until
from tests.service.checks import ANSWERS, EndlessDataset, assert_problem, horse_of, predictions, suspended


def test_a_job_goes_from_accepted_to_a_model(service, dataset_id):
    # As `curl -d` sends it from a file that Notepad saved.
    body = "\ufeff" + json.dumps({"dataset_id": dataset_id, "target": "label"})
    response = service.http.post("/jobs", content=body, headers={"content-type": "application/x-www-form-urlencoded"})
    assert (response.status_code, response.json()["status"]) == (202, "queued")

    job = service.call("GET", response.headers["location"], params={"wait": 80})
    assert (job["status"], job["progress"], job["error"]) == ("succeeded", 1, None)
    assert job["created_at"] < job["started_at"] < job["finished_at"]
    assert service.call("GET", "/jobs", params={"limit": 1})["items"] == [job]
    assert service.call("POST", f"/jobs/{job['id']}/cancel") == job

    service.call("DELETE", f"/jobs/{job['id']}")
    assert_problem(service.http.get(f"/jobs/{job['id']}"), 404)
    assert predictions(service, job["model_id"]) == ANSWERS


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ('"target": "lable"', 422, ["lable", "`label`"]),
        ('"target": "label", "hypothesys": "linear"', 422, ["`hypothesys` is not a known field"]),
        ('"target": "label", "hypothesis": "magic"', 422, ["`hypothesis`", "linear"]),
        ('"target": "label", "name": "../x"', 422, ["`name`"]),
        ('"target": "label", "name": "mdl_1"', 422, ["kept for model ids"]),
        ('"target": "label", "noise_rate": NaN', 422, ["`noise_rate`"]),
        ('"target": "label", "decisions": [{"row": false, "action": "drop"}]', 422, ["`decisions.0.row`"]),
        ('"target": "\\ud800"', 422, ["not valid JSON"]),
        ('"target": "label", "dataset_id": "../datasets/x"', 404, ["no dataset"]),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(service, dataset_id, fields, status, words):
    before = service.call("GET", "/jobs")["total"]
    assert_problem(service.http.post("/jobs", content=f'{{"dataset_id": "{dataset_id}", {fields}}}'), status, *words)
    assert service.call("GET", "/jobs")["total"] == before


def test_a_failed_job_says_why(service, dataset_id):
    every_yes = [{"row": row, "action": "drop"} for row in range(1, 80, 2)]
    job = service.wait(service.submit(dataset_id, decisions=every_yes))
    assert (job["status"], job["model_id"]) == ("failed", None)
    assert "one class" in job["error"]


def test_a_repeated_request_with_a_key_makes_one_job(service, dataset_id):
    def submit(seed):
        spec = {"dataset_id": dataset_id, "target": "label", "hypothesis": "linear", "name": "once", "seed": seed}
        return service.http.post("/jobs", json=spec, headers={"Idempotency-Key": "job one"})

    with ThreadPoolExecutor(4) as pool:
        (job_id,) = {response.json()["id"] for response in pool.map(submit, [0] * 4)}
    job = service.wait(job_id)
    assert submit(0).json() == job
    assert_problem(submit(1), 422, "Idempotency-Key")
    service.train(dataset_id)  # by now the worker has seen any spare deliveries
    assert [model["id"] for model in service.call("GET", "/models?name=once")["items"]] == [job["model_id"]]


def test_a_queued_job_is_cancelled_and_never_runs(service, dataset_id, model_id):
    with suspended(service.child("worker")):
        job_id = service.submit(dataset_id)
        assert service.call("GET", f"/jobs/{job_id}?wait=0.05")["status"] == "queued"
        assert service.call("POST", f"/jobs/{job_id}/cancel")["status"] == "cancelled"
    service.train(dataset_id)
    assert service.wait(job_id)["status"] == "cancelled"
    assert not service.events("job.started", job_id=job_id)


def test_a_running_job_guards_its_dataset_until_it_is_cancelled(service):
    dataset = EndlessDataset(service)
    job_id = service.submit(dataset.id)
    horse = horse_of(service, job_id)
    assert service.call("GET", f"/jobs/{job_id}")["status"] == "running"
    assert_problem(service.http.delete(f"/datasets/{dataset.id}"), 409, job_id)
    assert_problem(service.http.delete(f"/jobs/{job_id}"), 409, "Cancel")

    assert service.call("POST", f"/jobs/{job_id}/cancel")["status"] == "cancelled"
    until(lambda: is_gone(horse), "the fit to stop")
    service.call("DELETE", f"/datasets/{dataset.id}")
    service.call("DELETE", f"/jobs/{job_id}")


def test_jobs_are_listed_by_state_and_a_wait_ends_when_its_client_leaves(service, model_id):
    def listed(*states):
        return [job["id"] for job in service.call("GET", "/jobs", params={"status": states})["items"]]

    job_id = service.submit(EndlessDataset(service).id)
    horse_of(service, job_id)
    assert listed("queued", "running") == [job_id]
    assert job_id not in listed("succeeded") != []
    with pytest.raises(httpx.ReadTimeout):
        service.http.get(f"/jobs/{job_id}?wait=3600", timeout=0.2)
    until(lambda: service.events("request", path=f"/jobs/{job_id}", status=499), "the wait to end")
    service.call("POST", f"/jobs/{job_id}/cancel")
    assert listed("cancelled")[0] == job_id


def test_a_job_outlives_its_horse(service):
    dataset = EndlessDataset(service)
    job_id = service.submit(dataset.id)
    horse = horse_of(service, job_id)
    with suspended(horse):
        dataset.mend()
        horse.kill()
    assert predictions(service, service.wait(job_id)["model_id"]) == ANSWERS


def test_a_job_that_keeps_killing_its_horse_fails_and_says_so(service):
    dataset = EndlessDataset(service)
    job_id = service.submit(dataset.id)
    for attempt in range(1, 6):
        horse_of(service, job_id, attempt).kill()
    job = service.wait(job_id)
    assert job["status"] == "failed"
    assert "after 5 tries" in job["error"]
    service.call("DELETE", f"/datasets/{dataset.id}")
