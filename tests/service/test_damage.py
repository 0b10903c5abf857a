"""Damage stays with the damaged thing, is named, and can be removed."""

import random
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager

import pytest

from chowline_schemas.settings import Settings
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.checking import check_store
from tests.harness import CHOWLINE, Service, environment, small_table
from tests.service.checks import ANSWERS, ROWS, assert_problem, predictions, suspended
from tests.service.test_stored_data import FIXTURES

DROP = {"decisions": [{"row": 0, "action": "drop"}]}


class Family:
    """A name with all that it can have: a table, a test table, jobs, two versions, a review and a pin."""

    def __init__(self, service, name):
        before = files_of(service)
        self.name, self.test_id = name, service.upload(small_table(seed=1))
        self.dataset_id = service.call("POST", "/datasets", content=small_table(), headers={"Idempotency-Key": name})[
            "id"
        ]
        self.jobs = [service.submit(self.dataset_id, name=name, test_dataset_id=self.test_id) for _ in range(2)]
        self.models = [service.wait(job)["model_id"] for job in self.jobs]
        service.call("PATCH", f"/models/{name}/decisions", json=DROP)
        service.call("PUT", f"/models/{name}@2/pin")
        self.files = sorted(files_of(service) - before)

    def answers(self, service):
        """The status of every way to read it."""
        ends = ("", "/rows?cells=true", "/decisions", "/cleaned", "/file", "/pin", "/insights", "/findings")
        models = (self.name, f"{self.name}@1", self.models[1])
        paths = [f"/models/{model}{end}" for model in models[::2] for end in ends]
        paths += [f"/datasets/{self.dataset_id}", *(f"/jobs/{job}" for job in self.jobs)]
        statuses = {path: service.http.get(path).status_code for path in paths}
        for model in models:
            statuses[model] = service.http.post(f"/models/{model}/predict", json={"rows": ROWS}).status_code
        return statuses


def files_of(service):
    return {path for path in service.store.rglob("*") if path.is_file() and path.name != "lock"}


def truncated(content, rng):
    return content[: rng.randrange(len(content))]


def garbled(content, rng):
    place = rng.randrange(len(content))
    return content[:place] + bytes([content[place] ^ rng.randrange(1, 256)]) + content[place + 1 :]


@contextmanager
def damaged(path, damage, seed=0):
    content = path.read_bytes()
    path.write_bytes(damage(content, random.Random(seed)))
    try:
        yield
    finally:
        path.write_bytes(content)


def faults(data_dir):
    return [fault.key for fault in check_store(Catalog(Settings(data_dir=data_dir, store_url=None)))]


def chowline(*arguments):
    return subprocess.run([CHOWLINE, *map(str, arguments)], env=environment(), capture_output=True, text=True)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("damage")) as service:
        service.bystander = Family(service, "bystander")
        yield service


def test_each_kind_of_file_in_turn(own):
    victim = Family(own, "victim")
    keys = {path: path.relative_to(own.store).as_posix() for path in victim.files}
    kinds = {re.sub(r"[0-9a-f]{24,}|[0-9]+(?=\.json)", "#", key): path for path, key in keys.items()}
    assert len(kinds) >= 17, kinds.keys()
    assert faults(own.data_dir) == []
    for seed, (path, damage) in enumerate((path, damage) for path in kinds.values() for damage in (truncated, garbled)):
        with damaged(path, damage, seed):
            assert faults(own.data_dir) == [keys[path].removesuffix(".crc32")], damage
            assert set(own.bystander.answers(own).values()) == {200}, keys[path]
            assert set(victim.answers(own).values()) <= {200, 404, 409}, keys[path]
            for listing in ("/datasets", "/jobs", "/jobs?status=failed", "/models", "/models?name=victim", "/metrics"):
                assert own.http.get(listing).status_code == 200
            spare = own.upload()
            own.call("DELETE", f"/datasets/{spare}?erase={seed % 2}")
    assert not own.events("request.crashed")


def test_a_damaged_record_is_named_and_can_be_deleted(own):
    family = Family(own, "doomed")
    own.call("DELETE", "/models/doomed/pin")
    things = {"models": family.models[1], "jobs": family.jobs[0], "datasets": family.test_id}
    keys = [f"{folder}/{thing}.json" for folder, thing in things.items()] + [f"outcomes/{family.jobs[1]}.json"]
    for key in keys:
        (own.store / key).write_text('{"format":1,"rec')

    report = chowline("check", "--data-dir", own.data_dir)
    assert report.returncode == 3
    assert all(f"{key} is damaged" in report.stdout for key in keys)
    assert own.call("POST", "/models/doomed/predict", json={"rows": ROWS})["model"]["version"] == 1
    for folder, thing in [*things.items(), ("jobs", family.jobs[1])]:
        assert f"`DELETE /{folder}/{thing}`" in report.stdout
        assert thing in own.call("GET", f"/{folder}")["damaged"]
        assert_problem(own.http.get(f"/{folder}/{thing}"), 409, "damaged", thing)
        own.call("DELETE", f"/{folder}/{thing}")
    assert {event["key"] for event in own.events("store.damaged")} >= set(keys)
    assert chowline("check", "--data-dir", own.data_dir).returncode == 0


def test_a_damaged_pin_serves_nothing_until_it_is_set_again(own):
    family = Family(own, "repinned")
    (pin,) = (path for path in family.files if path.parent.name == "pins")
    pin.write_bytes(b"")
    assert_problem(own.http.get("/models/repinned/pin"), 409, "Pin a version again")
    assert own.call("DELETE", "/models/repinned/pin")["version"] == 2


def test_a_damaged_link_is_rebuilt(own):
    link = next(path for path in own.bystander.files if path.match("versions/*/1.json"))
    link.write_bytes(b"")
    catalog = Catalog(Settings(data_dir=own.data_dir, store_url=None))
    assert catalog.models.resolve("bystander@1").id == own.bystander.models[0]
    assert faults(own.data_dir) == []


def advice(service):
    return {each.key: each.advice for each in check_store(fresh_catalog(service))}


def fresh_catalog(service):
    return Catalog(Settings(data_dir=service.data_dir, store_url=None))


@contextmanager
def missing(path):
    content = path.read_bytes()
    path.unlink()
    try:
        yield
    finally:
        path.write_bytes(content)


def test_a_review_outlasts_the_advice_on_its_head(own):
    (head,) = (path for path in own.bystander.files if path.name == "head.json")
    head.write_bytes(b"")
    assert advice(own) == {head.relative_to(own.store).as_posix(): "Delete the file: the service writes another."}
    head.unlink()
    assert own.call("GET", "/models/bystander/decisions")["total"] == 1
    assert advice(own) == {}


def test_a_missing_record_link_or_last_decision_is_named(own):
    family = Family(own, "gappy")

    def file(pattern):
        path = max(path for path in family.files if path.match(pattern))
        return path, path.relative_to(own.store).as_posix()

    for model_id, words in zip(family.models, ("or delete the folder", "or unpin its name and"), strict=True):
        path, key = file(f"models/{model_id}.json")
        with missing(path):
            assert [(found, words in text) for found, text in advice(own).items()] == [(key, True)]
            assert own.http.get("/models/gappy").status_code == (409 if "unpin" in words else 200)

    path, key = file("entries/*.json")
    with missing(path):
        catalog = fresh_catalog(own)
        assert list(advice(own)) == catalog.reviews.of(catalog.models.resolve("gappy")).damaged == [key]

    for number in (1, 2):
        path, key = file(f"versions/*/{number}.json")
        path.unlink()
        assert advice(own) == {key: "Create it as an empty file: the service rebuilds it when it next needs it."}
        if number == 2:  # one before the last is rebuilt without that
            path.touch()
        assert fresh_catalog(own).models.ids("gappy") == family.models
        assert advice(own) == {}


def test_a_queued_job_whose_table_or_record_is_damaged_ends_at_once(own):
    dataset_id = own.upload()
    with damaged(own.store / "tables" / f"{dataset_id}.parquet", garbled):
        job = own.wait(own.submit(dataset_id))
        assert job["status"] == "failed"
        assert f"damaged (`tables/{dataset_id}.parquet`)" in job["error"]
        assert len(own.events("job.started", job_id=job["id"])) == 1
    with suspended(own.child("worker")):
        job_id = own.submit(dataset_id)
        (own.store / "jobs" / f"{job_id}.json").write_bytes(b"[]")
    own.train(dataset_id)
    assert own.events("job.failed", job_id=job_id)
    own.call("DELETE", f"/jobs/{job_id}")


def test_stray_files_are_passed_over(own):
    lists = ("/datasets", "/jobs", "/models", "/models?name=bystander")
    before = [own.call("GET", path) for path in lists]
    folders = [path for path in own.store.rglob("*") if path.is_dir()]
    strays = [folder / name for folder in folders for name in ("._1.json", ".DS_Store", "1 (copy).json")]
    for stray in strays:
        stray.write_bytes(b"\0\5\26\7")
    assert [own.call("GET", path) for path in lists] == before
    assert set(own.bystander.answers(own).values()) == {200}
    assert own.train(own.bystander.dataset_id, name="bystander")
    assert faults(own.data_dir) == []
    for stray in strays:
        stray.unlink(missing_ok=True)


def test_a_store_without_checksums_is_checked_too(tmp_path):
    store = shutil.copytree(FIXTURES / "0.1.0" / "store", tmp_path / "store")
    assert faults(tmp_path) == []
    for pattern in ("tables/*", "model-files/*/model.chowline", "model-files/*/report.parquet", "reviews/*/*"):
        path = min(store.glob(pattern))
        with damaged(path, truncated):
            assert faults(tmp_path) == [path.relative_to(store).as_posix()]
    (table,) = store.glob("tables/*")
    table.unlink()
    assert faults(tmp_path) == [f"tables/{table.name}"]
    assert "no store" in chowline("check", "--data-dir", tmp_path / "mistyped").stderr


def test_a_backup_of_a_busy_service_is_whole(own, tmp_path):
    done = threading.Event()

    def churn():
        while not done.is_set():
            dataset_id = own.upload()
            own.call("PUT", f"/models/{own.train(dataset_id, name='churned')}/pin")
            for old in own.call("GET", "/models?name=churned&offset=1")["items"]:
                own.call("DELETE", f"/datasets/{old['spec']['dataset_id']}?erase=true")

    own.train(own.upload(), name="churned")
    churner = threading.Thread(target=churn)
    churner.start()
    try:
        made = chowline("backup", "--data-dir", own.data_dir, tmp_path / "chowline-data")
    finally:
        done.set()
        churner.join()
    assert made.returncode == 0, made.stderr
    assert faults(tmp_path / "chowline-data") == []
    assert "not an empty directory" in chowline("backup", "--data-dir", own.data_dir, tmp_path / "chowline-data").stderr
    with Service(tmp_path) as restored:
        assert predictions(restored, "churned") == ANSWERS
        assert set(own.bystander.answers(restored).values()) == {200}
        for job in restored.call("GET", "/jobs?status=queued&status=running")["items"]:
            assert restored.wait(job["id"])["status"] == "succeeded"
