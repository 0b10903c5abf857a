"""Several clients change one name at once, each by a seeded script, and every answer must keep its promise."""

import random
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from chowline.model import Model
from chowline_schemas.settings import Settings
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.checking import check_store
from tests.harness import Service
from tests.service.checks import ANSWERS, ROWS

NAME = "contested"
CLIENTS, STEPS, SEED = 4, 40, 0


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("rivals")) as service:
        yield service


def at_once(*calls):
    start = Barrier(len(calls))

    def run(call):
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


class Ledger:
    """What the clients have been told. Each set only grows, and only after the answer."""

    def __init__(self, service):
        self.datasets = [service.upload() for _ in range(2)]
        self.lasting = service.train(self.datasets[0], name=NAME)  # keeps the name and its review alive
        self.jobs, self.deleted, self.dropped_rows = [], [], set()


class Client:
    def __init__(self, service, ledger, number, seed):
        self.service, self.ledger, self.rng = service, ledger, random.Random(seed * CLIENTS + number)
        self.rows = list(range(number, 24, CLIENTS))  # its own to decide on
        self.steps = [self.train, self.retrain, self.decide, self.delete, self.delete_dataset, self.upload]
        self.steps += [self.predict, self.read] * 2 + [self.pin] * 2 * (number == 0)

    def run(self):
        for _ in range(STEPS):
            self.rng.choice(self.steps)()

    def send(self, method, path, *refusals, **request):
        response = self.service.http.request(method, path, **request)
        assert response.is_success or response.status_code in refusals, f"{method} {path}: {response.text}"
        return response if response.is_success else None

    def some_model(self):
        return self.rng.choice(self.send("GET", f"/models?name={NAME}").json()["items"])["id"]

    def upload(self):
        self.ledger.datasets.append(self.service.upload())

    def train(self):
        dataset_id = self.rng.choice(self.ledger.datasets[-3:])
        spec = {"dataset_id": dataset_id, "target": "label", "hypothesis": "linear", "name": NAME}
        self.follow(self.send("POST", "/jobs", 404, json=spec))

    def retrain(self):
        self.follow(self.send("POST", f"/models/{self.some_model()}/retrain", 404, 409))

    def follow(self, accepted):
        if accepted:
            self.ledger.jobs.append(accepted.json()["id"])
            if self.rng.random() < 0.5:
                self.service.wait(accepted.json()["id"])

    def decide(self):
        row = self.rng.choice(self.rows)
        self.send(
            "PATCH", f"/models/{self.ledger.lasting}/decisions", json={"decisions": [{"row": row, "action": "drop"}]}
        )
        self.ledger.dropped_rows.add(row)

    def delete(self):
        if (model := self.some_model()) != self.ledger.lasting and self.send("DELETE", f"/models/{model}", 404, 409):
            self.ledger.deleted.append(model)

    def delete_dataset(self):
        if self.send("DELETE", f"/datasets/{(chosen := self.rng.choice(self.ledger.datasets[1:][-3:]))}", 404, 409):
            self.ledger.deleted.append(chosen)

    def pin(self):
        """Only one client pins, so it knows what must serve."""
        if self.send("PUT", f"/models/{(model := self.some_model())}/pin", 404):
            assert [self.predict() for _ in range(3)] == [model] * 3
            self.send("DELETE", f"/models/{NAME}/pin")

    def predict(self):
        gone = set(self.ledger.deleted)
        answer = self.send("POST", f"/models/{NAME}/predict", json={"rows": ROWS}).json()
        assert answer["predictions"] == ANSWERS
        assert answer["model"]["id"] not in gone
        return answer["model"]["id"]

    def read(self):
        part = self.rng.choice(["file", "onnx", "rows?cells=true", "cleaned", "findings", "decisions"])
        if (answer := self.send("GET", f"/models/{self.some_model()}/{part}", 404, 409)) and part == "file":
            assert Model.load(answer.content).predict(ROWS).predictions.tolist() == ANSWERS


def test_rival_clients_meet_no_fault_and_no_broken_promise(own):
    ledger = Ledger(own)
    at_once(*(Client(own, ledger, number, SEED).run for number in range(CLIENTS)))

    jobs = [own.wait(job) for job in ledger.jobs]
    assert [job["error"] for job in jobs if job["status"] != "succeeded"] == []
    assert len(set(ledger.deleted)) == len(ledger.deleted) > 0
    models = own.call("GET", f"/models?name={NAME}")["items"]
    assert {model["id"] for model in models} == {ledger.lasting, *(job["model_id"] for job in jobs)} - {*ledger.deleted}
    assert len({model["version"] for model in models}) == len(models)
    assert own.call("GET", f"/models/{NAME}") == models[0]
    decisions = own.call("GET", f"/models/{ledger.lasting}/decisions")["items"]
    assert {decision["row"] for decision in decisions} == ledger.dropped_rows
    assert list(check_store(Catalog(Settings(data_dir=own.data_dir, store_url=None)))) == []
    assert not own.events("request.crashed") + own.events("worker.error")


def test_of_a_pin_and_a_deletion_only_one_succeeds(own):
    dataset_id = own.upload()
    for job in [own.submit(dataset_id, name="raced") for _ in range(6)]:
        path = f"/models/{own.wait(job)['model_id']}"
        pin, deletion, download = at_once(
            lambda path=path: own.http.put(f"{path}/pin"),
            lambda path=path: own.http.delete(path),
            lambda path=path: own.http.get(f"{path}/file"),
        )
        assert (pin.status_code, deletion.status_code) in [(200, 409), (404, 204)]
        assert download.status_code == 404 or Model.load(download.content)


def test_of_a_submission_and_a_deletion_only_one_succeeds(own):
    for _ in range(10):
        spec = {"dataset_id": own.upload(), "target": "label", "hypothesis": "linear"}
        job, deletion = at_once(
            lambda spec=spec: own.http.post("/jobs", json=spec),
            lambda spec=spec: own.http.delete(f"/datasets/{spec['dataset_id']}"),
        )
        if job.status_code == 202:
            assert own.wait(job.json()["id"])["status"] == "succeeded"
        else:
            assert (job.status_code, deletion.status_code) == (404, 204)
