import io

import polars as pl
import pytest

from tests.harness import small_table
from tests.service.checks import ANSWERS, assert_problem, predictions

BROKEN, UNLABELLED = (10, 11), 20


@pytest.fixture(scope="module")
def table():
    table = pl.read_csv(small_table(200).encode())
    for row, column in zip(BROKEN, "ab", strict=True):
        table[row, column] = 9999.0
    table[UNLABELLED, "label"] = None
    return table.with_columns(note=pl.format("=HYPERLINK({})", pl.int_range(pl.len())))


@pytest.fixture
def model(service, table):
    return f"/models/{service.train(service.upload(table.write_csv()), id_column='note')}"


def test_the_report_is_paged_filtered_and_exported(service, table, model):
    whole = service.call("GET", f"{model}/rows?limit=1000")
    suspicion = [item["suspicion"] for item in whole["items"]]
    assert (whole["total"], suspicion) == (200, sorted(suspicion, reverse=True))
    assert service.call("GET", f"{model}/rows?limit=3&offset=2")["items"] == whole["items"][2:5]
    assert service.call("GET", f"{model}/rows?flagged=true")["total"] == service.call("GET", model)["flagged"]

    broken = service.call("GET", f"{model}/rows?kind=broken_cell&cells=true")["items"]
    assert {item["row"]: item["columns"] for item in broken} == {BROKEN[0]: ["a"], BROKEN[1]: ["b"]}
    for item in broken:
        assert item["cells"]["note"] == table[item["row"], "note"]

    exported = pl.read_csv(service.http.get(f"{model}/rows", headers={"accept": "text/csv"}).content)
    assert exported["suspicion"].to_list() == suspicion
    assert not exported["id"].str.starts_with("=").any()


def test_decisions_shape_the_cleaned_table_and_the_next_version(service, table, model):
    trust, drop = {"row": BROKEN[0], "action": "trust"}, {"row": 0, "action": "drop"}
    relabel = {"row": UNLABELLED, "action": "relabel", "label": "no"}
    service.call("PATCH", f"{model}/decisions", json={"decisions": [drop, {**drop, "row": 1}, {**drop, **trust}]})
    review = service.call("PATCH", f"{model}/decisions", json={"decisions": [relabel], "undo": [1]})
    assert review["items"] == [{"label": None, **decision} for decision in (drop, trust, relabel)]
    assert service.call("GET", f"{model}/rows?kind=no_label")["items"][0]["decision"] == relabel

    cleaned = pl.read_parquet(io.BytesIO(service.http.get(f"{model}/cleaned?format=parquet").content))
    labels = dict(cleaned.select("note", "label").iter_rows())
    assert [table[row, "note"] in labels for row in (0, 1, *BROKEN)] == [False, True, True, False]
    assert labels[table[UNLABELLED, "note"]] == "no"
    as_csv = pl.read_csv(service.http.get(f"{model}/cleaned").content)
    assert as_csv["label"].to_list() == cleaned["label"].to_list()
    assert not as_csv["note"].str.starts_with("=").any()

    name = service.call("GET", model)["name"]
    job = service.wait(service.call("POST", f"{model}/retrain")["id"])
    assert service.call("GET", f"/models/{name}/pin") == {
        "name": name,
        "version": 2,
        "model_id": job["model_id"],
        "pinned": False,
    }
    kinds = {item["row"]: item["kind"] for item in service.call("GET", f"/models/{name}/rows?limit=200")["items"]}
    assert [kinds[row] for row in (0, *BROKEN, UNLABELLED)] == ["dropped", None, "broken_cell", None]
    assert service.call("GET", f"/models/{name}/decisions") == review


def test_a_decision_that_cannot_be_followed_is_refused(service, model):
    def change(**body):
        return service.http.patch(f"{model}/decisions", json=body)

    assert_problem(change(decisions=[{"row": 200, "action": "drop"}]), 422, "200")
    assert_problem(change(undo=[200]), 422, "200")
    assert_problem(change(decisions=[{"row": 1, "action": "relabel"}]), 422, "needs a `label`")
    assert service.call("GET", f"{model}/decisions")["total"] == 0


def test_a_model_outlives_its_dataset(service, model):
    record = service.call("GET", model)
    service.call("DELETE", f"/datasets/{record['spec']['dataset_id']}")
    assert predictions(service, record["id"]) == ANSWERS
    assert service.call("GET", f"{model}/rows")["total"] == 200
    for method, path in (("GET", "rows?cells=true"), ("GET", "cleaned"), ("POST", "retrain")):
        assert_problem(service.http.request(method, f"{model}/{path}"), 409, "deleted")
