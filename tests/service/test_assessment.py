"""Evaluation, screening, explanations and intervals as they are on the wire."""

import math

import pytest

from tests.harness import small_table

ROW = {"a": 1.0, "b": 0.0, "colour": "red"}


def test_an_answer_names_its_version_and_holds_only_what_was_asked_for(service, model_id):
    path = f"/models/{model_id}/predict"
    plain = service.call("POST", path, json={"rows": [ROW]})
    assert set(plain) == {"predictions", "classes", "probabilities", "warnings", "model"}
    assert (plain["model"]["id"], plain["model"]["version"]) == (model_id, 1)

    full = service.call("POST", f"{path}?explain=true&interval=0.95", json={"rows": [ROW]})
    assert set(full) - set(plain) == {"contributions", "baseline", "sets"}
    (parts,), (baseline,), ((no, yes),) = full["contributions"], full["baseline"], full["probabilities"]
    assert list(parts) == list(ROW)
    assert baseline + sum(parts.values()) == pytest.approx(math.log(yes / no), abs=1e-4)


@pytest.mark.parametrize("rows", [50, 100_000], ids=["in a thread", "in a helper process"])
def test_a_file_is_evaluated_and_screened(service, model_id, rows):
    content = small_table(rows, seed=1)
    evaluation = service.call("POST", f"/models/{model_id}/evaluate", files={"file": content})
    assert evaluation["rows"] == rows
    assert evaluation["metrics"]["error"] < 0.05
    assert set(evaluation["metrics"]) < set(service.call("GET", "/metric-definitions"))

    screening = service.call("POST", f"/models/{model_id}/screen", content=content + "1e9,0,red,\n")
    assert (len(screening["items"]), screening["drift"]) == (rows + 1, [])
    last = screening["items"][-1]
    assert (last["row"], last["flagged"], last["kind"], last["columns"]) == (rows, True, "broken_cell", ["a"])


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ("predict?interval=90", "`interval`"),
        ("predict?interval=nan", "`interval`"),
        ("predict?interval=0.9999", "at most"),
        ("predict?explain=please", "`explain`"),
        ("predict?explian=true", "`explian`"),
        ("screen?tolerance=-1", "`tolerance`"),
        ("screen?interval=0.9", "`interval`"),
        ("evaluate", "labels in a column `label`"),
    ],
)
def test_a_refusal_names_its_cause(service, model_id, route, cause):
    response = service.http.post(f"/models/{model_id}/{route}", json={"rows": [ROW]})
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_comparison_needs_what_it_names(service, model_id, dataset_id):
    path = f"/models/{model_id}/comparison"
    same = service.call("GET", path, params={"other": model_id, "dataset_id": dataset_id})
    assert (same["changes"], same["test"]["verdict"], same["test"]["p_value"]) == ([], "same", 1)
    for params in ({"other": "absent"}, {"other": model_id, "dataset_id": "../models"}):
        assert service.http.get(path, params=params).status_code == 404
