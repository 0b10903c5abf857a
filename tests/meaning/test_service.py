"""`text_model` on a real service."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from chowline import load_model
from chowline_schemas.settings import Settings
from chowline_workers.storage.catalog import Catalog
from tests.browser import button, chromium
from tests.harness import Service
from tests.meaning.notes import ENCODER, NEW, notes
from tests.service.checks import assert_problem


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("text"), text_models=f"{ENCODER}, /no/such/folder") as running:
        yield running


@pytest.fixture
def table(service):
    return service.upload(notes().write_csv())


def test_it_predicts_explains_and_screens_as_the_file_does(service, table):
    path = f"/models/{service.train(table, text_model=ENCODER)}"
    expected = load_model(service.http.get(f"{path}/file").content).predict(NEW).probabilities
    for copies in (1, 200):  # in a thread, and in a helper process
        answer = service.call("POST", f"{path}/predict?explain=true", json={"rows": NEW.to_dicts() * copies})
        assert answer["predictions"] == NEW["label"].to_list() * copies
        np.testing.assert_allclose(answer["probabilities"][-len(NEW) :], expected, atol=1e-9)
        assert set(answer["contributions"][0]) == {"note", "size"}
    assert service.call("POST", f"{path}/screen", json={"rows": NEW.to_dicts()})["flagged"] == 0


def test_a_retrain_takes_the_stored_vectors_and_erasure_removes_them(service, table, tmp_path):
    service.train(table, text_model=ENCODER, name="notes")
    stored = service.store / "tables" / f"{table}.vectors"
    # A last digit that the encoder would not give shows whether a job computes the vector again.
    marked = bytearray(stored.read_bytes())
    marked[-2] ^= 1
    (tmp_path / "marked").write_bytes(marked)
    Catalog(Settings(data_dir=service.data_dir)).datasets.keep_vectors(table, tmp_path / "marked")

    def retrain(**request):
        job = service.wait(service.call("POST", "/models/notes/retrain", json=request)["id"])
        assert job["status"] == "succeeded", job
        return job["spec"]["dataset_id"]

    service.call("PATCH", "/models/notes/decisions", json={"decisions": [{"row": 0, "action": "trust"}]})
    retrain()
    assert stored.read_bytes() == marked
    longer = retrain(dataset_id=service.upload(NEW.write_csv()), append=True)
    assert marked[4:] in stored.with_stem(longer).read_bytes()

    stored.with_stem(longer).write_bytes(b"damaged")
    retrain()
    assert marked[4:] in stored.with_stem(longer).read_bytes()

    service.call("DELETE", f"/datasets/{table}?erase=true")
    assert not [file for each in (table, longer) for file in service.data_dir.rglob(f"*{each}.vectors*")]


def test_only_listed_encoders_are_run(service, table, tmp_path):
    spec = {"dataset_id": table, "target": "label", "text_model": str(tmp_path)}
    assert_problem(service.http.post("/jobs", json=spec), 422, "CHOWLINE_TEXT_MODELS")
    assert "neither a folder" in service.wait(service.submit(table, text_model="/no/such/folder"))["error"]

    path = f"/models/{service.train(table, text_model=ENCODER)}"
    shutil.copytree(service.store, tmp_path / "chowline-data/store")
    with Service(tmp_path, workers=0) as other:
        assert_problem(other.http.post(f"{path}/predict", json={"rows": NEW.to_dicts()}), 409, "does not list")
        other.call("GET", f"{path}/insights")


def test_the_console_offers_the_listed_encoders(service, table):
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"{service.url}/#/datasets/{table}")
        page.get_by_text("More settings").click()
        page.get_by_label("Text model").select_option(label=ENCODER)
        with page.expect_request("**/jobs") as sent:
            button(page, "Train").click()
        assert sent.value.post_data_json["text_model"] == ENCODER
        expect(page.locator("dl.told")).to_contain_text(ENCODER)
