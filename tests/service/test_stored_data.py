"""Stores written by earlier versions, served by an API that has neither Redis nor a worker."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from tests.harness import Service
from tests.service.checks import assert_problem

FIXTURES = Path(__file__).with_name("stored")


@pytest.fixture(scope="module", params=sorted(path.name for path in FIXTURES.iterdir()))
def stored(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("stored")
    service = Service(directory, "api", redis_url=f"unix://{directory}/absent.sock")
    shutil.copytree(FIXTURES / request.param / "store", service.store)
    with service:
        yield service, json.loads((FIXTURES / request.param / "expected.json").read_text())


def assert_keeps(now, then):
    """Fields may have been added since, and another processor may round differently; nothing else may differ."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_keeps(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_keeps(*pair)
    else:
        assert now == (pytest.approx(then, rel=1e-5, abs=1e-7) if isinstance(then, float) else then)


def test_every_record_opens_whole(stored):
    service, expected = stored
    for path, answer in expected["answers"].items():
        now = service.call("GET", path)
        if "/comparison" in path and answer["test"]:  # its p-value is not stored, but found from random draws
            assert now["test"]["p_value"] == pytest.approx(answer["test"].pop("p_value"), abs=0.02)
            assert now["test"]["text"].startswith(answer["test"].pop("text").partition("(p = ")[0])
        if "/comparison" in path:  # a retrain's fixing of the task is no longer listed as a change
            answer["changes"] = [each for each in answer["changes"] if not each.startswith("`task`")]
        assert_keeps(now, answer)


def test_every_model_predicts_as_it_did(stored):
    service, expected = stored
    for name, answer in expected["predictions"].items():
        rows = expected.get("own_rows", {}).get(name, expected["rows"])
        now = service.call("POST", f"/models/{name}/predict", json={"rows": rows})
        assert_keeps(now, {key: value for key, value in answer.items() if key != "warnings"})


def test_every_model_has_rules_cells_and_a_typed_table_and_cleans(stored):
    service, expected = stored
    for name in expected["predictions"]:
        rows = expected.get("own_rows", {}).get(name, expected["rows"])
        cleaned = service.http.post(f"/models/{name}/clean", json={"rows": rows}).raise_for_status()
        assert len(pl.read_csv(cleaned.content)) == len(rows)
        rules, record = service.call("GET", f"/models/{name}/rules"), service.call("GET", f"/models/{name}")
        assert service.call("PUT", f"/models/{name}/rules", json=rules) == rules
        if service.http.get(f"/datasets/{record['spec']['dataset_id']}").is_success:
            assert len(pl.read_csv(service.http.get(f"/models/{name}/typed").content)) == record["rows"]
            assert service.call("GET", f"/models/{name}/cells")["total"] >= record["reasons"].get("broken_cell", 0)


def test_without_redis_readiness_says_so_and_jobs_are_kept(stored):
    service, _ = stored
    assert_problem(service.http.get("/health/ready"), 503, "Redis")
    assert "chowline_redis_up 0.0" in service.http.get("/metrics").text
    job_id = service.call("POST", "/models/linear/retrain")["id"]
    assert service.call("GET", f"/jobs/{job_id}")["status"] == "queued"
    assert (service.store / "open" / job_id).exists()
    assert service.call("POST", f"/jobs/{job_id}/cancel")["status"] == "cancelled"
