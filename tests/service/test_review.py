import io
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from chowline_service.offload import MOST_THREAD_BYTES
from chowline_workers.storage.ids import digest
from chowline_workers.storage.review_tables import INDEX_ROW_BYTES
from tests.harness import small_table
from tests.product.tables import damaged
from tests.service.checks import ANSWERS, assert_problem, predictions, suspended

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
    assert {item["row"]: item["columns"][:1] for item in broken} == {BROKEN[0]: ["a"], BROKEN[1]: ["b"]}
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
    assert [table[row, "note"] in labels for row in (0, 1, *BROKEN)] == [False, True, True, True]
    assert (cleaned["a"].max(), cleaned["b"].null_count()) == (9999, 1)
    assert labels[table[UNLABELLED, "note"]] == "no"
    as_csv = pl.read_csv(service.http.get(f"{model}/cleaned").content)
    assert as_csv["label"].to_list() == cleaned["label"].to_list()
    assert not as_csv["note"].str.starts_with("=").any()

    name = service.call("GET", model)["name"]
    second = service.call("GET", retrained(service, model))
    assert (second["version"], service.call("GET", f"/models/{name}/pin")["model_id"]) == (2, second["id"])
    kinds = {item["row"]: item["kind"] for item in service.call("GET", f"/models/{name}/rows?limit=200")["items"]}
    assert [kinds[row] for row in (0, *BROKEN, UNLABELLED)] == ["dropped", None, "broken_cell", None]
    assert service.call("GET", f"/models/{name}/decisions") == review
    decide(service, model, (UNLABELLED, "trust"))
    for version in (model, f"/models/{name}"):
        assert table[UNLABELLED, "note"] not in cleaned_of(service, version)["note"]


def test_a_decision_that_cannot_be_followed_is_refused(service, model):
    def change(**body):
        return service.http.patch(f"{model}/decisions", json=body)

    assert_problem(change(decisions=[{"row": 200, "action": "drop"}]), 422, "200")
    assert_problem(change(undo=[200]), 422, "200")
    assert_problem(change(decisions=[{"row": 1, "action": "relabel"}]), 422, "needs a `label`")
    for decision, words in (
        ({"row": 1, "action": "relabel", "label": "n/a"}, "is empty"),
        ({"row": 1, "action": "correct", "cells": {"a": "much"}}, "not a number"),
        ({"row": 1, "action": "correct", "cells": {"c": 1}}, "not a column"),
        ({"row": 1, "action": "repair"}, "is for a `finding`"),
        ({"row": 1, "finding": "x", "action": "drop"}, "either"),
        ({"finding": "absent", "action": "drop"}, "no finding"),
    ):
        assert_problem(change(decisions=[decision]), 422, words)
    assert service.call("GET", f"{model}/decisions")["total"] == 0


def test_a_model_outlives_its_dataset(service, model):
    record = service.call("GET", model)
    service.call("DELETE", f"/datasets/{record['spec']['dataset_id']}")
    assert predictions(service, record["id"]) == ANSWERS
    assert service.call("GET", f"{model}/rows")["total"] == 200
    for method, path in (("GET", "rows?cells=true"), ("GET", "cleaned"), ("POST", "retrain")):
        assert_problem(service.http.request(method, f"{model}/{path}"), 409, "deleted")


def decide(service, model, *decisions, **change):
    decisions = [
        {"finding" if isinstance(on, str) else "row": on, "action": action, **dict(*more)}
        for on, action, *more in decisions
    ]
    return service.call("PATCH", f"{model}/decisions", json={"decisions": decisions, **change})


def retrained(service, model, **table):
    job = service.wait(service.call("POST", f"{model}/retrain", json=table or None)["id"])
    assert job["status"] == "succeeded", job["error"]
    return f"/models/{job['model_id']}"


def actions(decisions):
    return {each.get("finding", each["row"]): each["action"] for each in decisions}


def trained_with(service, model):
    return actions(service.call("GET", model)["spec"]["decisions"])


def cleaned_of(service, model):
    return pl.read_parquet(io.BytesIO(service.http.get(f"{model}/cleaned?format=parquet").content))


def test_findings_are_listed_filtered_and_decided(service, table, model):
    found = service.call("GET", f"{model}/findings")
    finding = next(each for each in found["items"] if each["columns"] == ["b"])
    assert (found["total"], finding["decision"]) == (len(found["items"]), None)
    for each in found["items"]:
        assert service.call("GET", f"{model}/rows", params={"finding": each["id"]})["total"] == each["rows"]
    queue = service.call("GET", f"{model}/rows?order=review&limit=5&offset=3")["items"]
    assert [item["review_rank"] for item in queue] == [3, 4, 5, 6, 7]

    for action, kept in (("drop", []), ("trust", [9999])):
        decide(service, model, (finding["id"], action))
        assert cleaned_of(service, model).filter(note=table[BROKEN[1], "note"])["b"].to_list() == kept
    after = {each["id"]: each for each in service.call("GET", f"{retrained(service, model)}/findings")["items"]}
    assert (after[finding["id"]]["treatment"], after[finding["id"]]["decision"]["action"]) == ("noted", "trust")
    assert decide(service, model, undo=[finding["id"]])["total"] == 0
    assert_problem(service.http.get(f"{model}/rows?finding=absent"), 422, "no finding")


def test_a_correction_and_a_verdict_stand_together_and_are_exported(service, model):
    decide(service, model, (10, "correct", {"cells": {"a": 1.5}}), (10, "relabel", {"label": "yes"}), (0, "drop"))
    decide(service, model, (10, "correct", {"cells": {"b": None}}))
    (item,) = service.call("GET", f"{model}/rows?row=10")["items"]
    assert (item["decision"]["label"], item["corrections"]) == ("yes", {"a": 1.5, "b": None})
    exported = service.http.get(f"{model}/rows?decided=true", headers={"accept": "text/csv"})
    assert "Accept" in exported.headers["vary"]
    assert pl.read_csv(exported.content).sort("row").select("row", "decision", "new_label", "corrections").rows() == [
        (0, "drop", None, None),
        (10, "relabel", "yes", '{"a": 1.5, "b": null}'),
    ]
    left = decide(service, model, undo=[{"row": 10}, {"row": 10, "column": "b"}, 0])["items"]
    assert left == [{"row": 10, "action": "correct", "label": None, "cells": {"a": 1.5}}]


def test_no_decision_is_lost_between_versions_or_during_a_retrain(service, model):
    decide(service, model, (0, "drop"))
    job = service.call("POST", f"{model}/retrain", headers={"Idempotency-Key": model})
    decide(service, model, (1, "drop"))
    assert service.call("POST", f"{model}/retrain", headers={"Idempotency-Key": model})["id"] == job["id"]
    second = f"/models/{service.wait(job['id'])['model_id']}"
    assert service.call("GET", f"{second}/review")["pending"] == 1
    decide(service, model, (2, "drop"))
    decide(service, second, (3, "trust"))
    service.call("DELETE", second)
    newest = retrained(service, model)
    assert trained_with(service, newest) == {0: "drop", 1: "drop", 2: "drop", 3: "trust"}

    rows = service.call("GET", f"{newest}/rows?limit=200")["items"]
    assert [(item["row"], item["flagged"]) for item in rows[-3:]] == [(0, False), (1, False), (2, False)]
    assert service.call("GET", newest)["flagged"] == sum(item["flagged"] for item in rows)


def test_reviewers_at_once_lose_nothing_and_need_overwrite_nothing(service, model):
    with ThreadPoolExecutor(8) as reviewers:
        list(reviewers.map(lambda row: decide(service, model, (row, "drop")), range(24)))
    review = decide(service, model, (23, "trust"), (24, "trust"), overwrite=False)
    assert actions(review["items"]) == dict.fromkeys(range(24), "drop") | {24: "trust"}


def test_the_review_follows_its_rows_into_other_tables(service, table, model):
    record = service.call("GET", model)
    decide(service, model, (0, "drop"), (UNLABELLED, "relabel", {"label": "no"}), (150, "trust"))
    head, tail = service.upload(table.head(100).reverse().write_csv()), service.upload(table.tail(100).write_csv())
    service.call("DELETE", f"/datasets/{record['spec']['dataset_id']}")

    second = retrained(service, model, dataset_id=head)
    assert trained_with(service, second) == {99: "drop", 99 - UNLABELLED: "relabel"}
    assert any("1 decision that matched no row" in warning for warning in service.call("GET", second)["warnings"])
    assert service.call("GET", f"{second}/decisions")["unmatched"] == 1
    (unmatched,) = service.call("GET", f"{second}/decisions/unmatched")["items"]
    assert (unmatched["dataset_id"], unmatched["row"]) == (record["spec"]["dataset_id"], 150)

    third = retrained(service, second, dataset_id=tail, append=True)
    assert service.call("GET", third)["rows"] == 200
    assert_problem(service.http.post(f"{third}/retrain", json={"dataset_id": tail, "append": True}), 422, "already")
    assert trained_with(service, third) == {99: "drop", 99 - UNLABELLED: "relabel", 150: "trust"}

    own = [{"row": 1, "action": "drop"}]
    fourth = f"/models/{service.train(tail, name=record['name'], id_column='note', decisions=own)}"
    assert trained_with(service, fourth) == {1: "drop", 50: "trust"}
    assert actions(service.call("GET", f"{third}/decisions")["items"])[101] == "drop"

    service.call("DELETE", f"/datasets/{record['spec']['dataset_id']}?erase=true")
    assert len(service.call("GET", f"{third}/decisions")["items"]) == 4
    service.call("DELETE", f"/datasets/{head}?erase=true")
    assert_problem(service.http.get(third), 404)
    assert service.call("GET", f"{fourth}/decisions") == {
        "items": [{"row": 1, "action": "drop", "label": None}, {"row": 50, "action": "trust", "label": None}],
        "total": 2,
        "unmatched": 0,
    }
    stored = service.store / "reviews" / digest(record["name"])
    assert not any(b'"relabel"' in file.read_bytes() for file in stored.rglob("*.json"))

    service.call("DELETE", fourth)
    assert trained_with(service, f"/models/{service.train(tail, name=record['name'])}") == {}


def test_a_retrain_on_a_table_that_does_not_fit_is_refused(service, model):
    other = service.upload("x,y\n1,2\n3,4\n")
    for body, status, words in (
        ({"dataset_id": other}, 422, "`label`"),
        ({"dataset_id": other, "append": True}, 422, "lacks"),
        ({"append": True}, 422, "needs a `dataset_id`"),
        ({"dataset": other}, 422, "dataset"),
        ({"dataset_id": "ds_absent"}, 404, "ds_absent"),
    ):
        assert_problem(service.http.post(f"{model}/retrain", json=body), status, words)


def test_what_is_taken_back_returns_to_the_version_that_judged_it(service):
    flipped, honest = 10, 11
    frame = damaged().with_row_index("id")
    model = f"/models/{service.train(service.upload(frame.write_csv()), id_column='id')}"
    assert flipped not in cleaned_of(service, model)["id"]
    decide(service, model, (flipped, "relabel", {"label": "yes"}), (honest, "drop"))
    second = retrained(service, model)
    decide(service, second, undo=[flipped, honest])
    assert [row in cleaned_of(service, second)["id"] for row in (flipped, honest)] == [False, True]
    service.call("DELETE", model)
    assert flipped not in cleaned_of(service, second)["id"]


def test_rows_of_a_long_table_are_found_by_a_helper_process(service, table, model):
    decide(service, model, (0, "drop"))
    others = table.sample(MOST_THREAD_BYTES // INDEX_ROW_BYTES, with_replacement=True, seed=0).with_columns(note=None)
    long = service.upload(pl.concat([others, table.head(1)], how="vertical_relaxed").write_csv())
    with suspended(service.child("worker")):
        job = service.call("POST", f"{model}/retrain", json={"dataset_id": long})
        service.call("POST", f"/jobs/{job['id']}/cancel")
    assert actions(job["spec"]["decisions"]) == {len(others): "drop"}


def test_a_retrain_forgets_the_settings_of_columns_that_the_new_table_lacks(service, table):
    first = service.train(service.upload(table.write_csv()), ignore=["note"], column_types={"colour": "category"})
    second = retrained(service, f"/models/{first}", dataset_id=service.upload(table.drop("note", "colour").write_csv()))
    assert [column["name"] for column in service.call("GET", second)["columns"]] == ["a", "b"]
