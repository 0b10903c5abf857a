"""A decision holds on what the person saw, across versions, tables and reviewers."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from chowline import Client
from chowline.client.errors import ConflictError
from chowline_schemas.jobs import JobSpec
from chowline_schemas.settings import Settings
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.ids import digest
from tests.harness import Service, small_table
from tests.service.checks import assert_problem, suspended
from tests.service.test_review import actions, cleaned_of, decide, retrained, trained_with

FAR = [10, 60, 150]


def month(seed, first_id=0, far=()):
    table = pl.read_csv(small_table(200, seed).encode()).with_row_index("id", first_id)
    return table.with_columns(table["a"].scatter(far, [91234.5 + 1111 * seed + row for row in far]) if far else "a")


def trained(service, table, **spec):
    return f"/models/{service.train(service.upload(table.write_csv()), id_column='id', **spec)}"


def on(service, table, append=False):
    return {"dataset_id": service.upload(table.write_csv()), "append": append}


def far_finding(service, model, row):
    return service.call("GET", f"{model}/rows?row={row}")["items"][0]["finding"]


def given_to_the_fit(service, model, **table):
    """The decisions on findings that a worker has for a retrain."""
    with suspended(service.child("worker")):
        job = service.call("POST", f"{model}/retrain", json=table)
        service.call("POST", f"/jobs/{job['id']}/cancel")
    return findings_for(service, job["spec"])


def findings_for(service, spec):
    spec, _ = Catalog(Settings(data_dir=service.data_dir)).reviews.for_job(JobSpec(**spec))
    return {each.finding: each for each in spec.decisions if each.finding}


def warnings_of(service, model):
    return " ".join(service.call("GET", model)["warnings"])


def unmatched(service, model):
    return service.call("GET", f"{model}/decisions/unmatched")["items"]


def test_ids_that_restart_carry_no_decision_to_other_rows(service):
    first, later = trained(service, month(0)), month(1)
    decide(service, first, (3, "correct", {"cells": {"a": 0.125}}), (4, "drop"), (5, "trust"))
    service.call("DELETE", f"/datasets/{service.call('GET', first)['spec']['dataset_id']}")
    second = retrained(service, first, **on(service, later))
    assert (trained_with(service, second), len(unmatched(service, second))) == ({}, 3)
    assert cleaned_of(service, second).filter(id=3)["a"].item() == later[3, "a"]
    assert "ids name other rows" in warnings_of(service, second)

    decide(service, second, (4, "trust"))
    assert len(unmatched(service, second)) == 3
    both = retrained(service, second, **on(service, month(0), append=True))
    assert trained_with(service, both) == {4: "trust", 203: "correct", 204: "drop", 205: "trust"}


def test_an_append_that_repeats_ids_brings_no_dropped_row_back(service):
    table = month(0)
    first, again = trained(service, table), table.head(50)
    decide(service, first, (4, "drop"), (5, "drop"))
    again[5, "b"] = 0.125
    second = retrained(service, first, **on(service, again, append=True))
    assert trained_with(service, second) == {4: "drop", 5: "drop", 204: "drop"}
    assert 4 not in cleaned_of(service, second)["id"]
    assert "does not apply to 1 row with a decided row's id" in warnings_of(service, second)


def test_unmatched_decisions_are_taken_back_without_their_table(service):
    first = trained(service, month(0, far=FAR))
    finding = far_finding(service, first, FAR[0])
    decide(service, first, (finding, "drop"), (3, "correct", {"cells": {"a": 0.5}}), (3, "trust"), (4, "drop"))
    second = retrained(service, first, **on(service, month(1, 1000)))
    service.call("DELETE", f"/datasets/{service.call('GET', first)['spec']['dataset_id']}")
    decide(service, second, (3, "drop"))
    with Client(service.url) as client:
        model = client.model(second.removeprefix("/models/"))
        listed = model.unmatched_decisions()
        assert [each.action for each in listed] == ["drop", "trust", "correct", "drop"]
        model.review(withdraw=listed[::2])
        assert model.unmatched_decisions() == listed[1::2]
    both = retrained(service, second, **on(service, month(0, far=FAR), append=True))
    assert trained_with(service, both) == {3: "drop", 203: "trust", 204: "drop"}


def test_a_decision_that_someone_has_replaced_is_not_withdrawn(service):
    model = trained(service, month(0, far=FAR))
    finding = far_finding(service, model, FAR[0])
    mine = decide(service, model, (finding, "drop"), (3, "correct", {"cells": {"a": 1}}), (4, "drop"))["items"]
    theirs = decide(service, model, (finding, "trust"), (3, "correct", {"cells": {"a": 2}}), (4, "trust"))["items"]
    for decision in mine:
        change = {"withdraw": [decision], "decisions": [{"row": 9, "action": "drop"}]}
        assert_problem(service.http.patch(f"{model}/decisions", json=change), 409, "has since decided")
    assert service.call("GET", f"{model}/decisions")["items"] == theirs
    for _ in range(2):
        assert decide(service, model, withdraw=theirs)["total"] == 0


def test_a_retrain_of_an_older_version_says_what_it_leaves_out(service):
    first, february = trained(service, month(0)), on(service, month(1, 1000), append=True)

    def carefully(**table):
        return service.http.post(f"{first}/retrain", json={**table, "only_if_current": True})

    with suspended(service.child("worker")):
        job = carefully(**february).json()
        assert_problem(carefully(), 409, "A newer version is being trained on another table")
    second = f"/models/{service.wait(job['id'])['model_id']}"
    assert_problem(carefully(**on(service, month(2, 2000), append=True)), 409, "Version 2 was trained on another")
    with Client(service.url) as client, pytest.raises(ConflictError, match="retrain of version 1 leaves out"):
        client.model(first.removeprefix("/models/")).retrain(only_if_current=True)
    assert "leaves out" not in warnings_of(service, retrained(service, second, only_if_current=True))

    on_purpose = retrained(service, first)
    assert service.call("GET", on_purpose)["rows"] == 200
    assert "Version 3 was trained on another table" in warnings_of(service, on_purpose)


def test_a_finding_is_decided_on_the_rows_that_the_service_showed(service):
    table = month(0, far=FAR)
    first = trained(service, table)
    finding = far_finding(service, first, FAR[0])
    sent = {"kind": "copies", "text": "Mine.", "columns": [], "rows": [1, 2]}
    decide(service, first, (finding, "drop", {"seen": sent}))
    assert given_to_the_fit(service, first)[finding].seen.rows == FAR
    later = on(service, table.head(100).reverse())
    assert given_to_the_fit(service, first, **later)[finding].seen.rows == [99 - FAR[1], 99 - FAR[0]]

    second = retrained(service, first, **later)
    job = f"/jobs/{service.call('GET', second)['job_id']}"
    for path in (second, job, *(f"{second}/{part}" for part in ("decisions", "findings", "rows?limit=100", "history"))):
        text = service.http.get(path).text
        assert (f'"finding":"{finding}","action":"drop"' in text, '"seen"' in text) == (True, False), path
    assert [each["id"] for each in service.call("GET", f"{second}/findings")["items"]].count(finding) == 1

    decide(service, second, (finding, "drop"))
    assert given_to_the_fit(service, first)[finding].seen.rows == FAR
    assert actions(service.call("GET", f"{first}/decisions")["items"]) == {finding: "drop"}


def test_a_queued_retrain_keeps_the_rows_of_a_decision_that_is_taken_back(service):
    first = trained(service, month(0, far=FAR))
    finding = far_finding(service, first, FAR[0])
    decide(service, first, (finding, "drop"))
    with suspended(service.child("worker")):
        job = service.call("POST", f"{first}/retrain")
        decide(service, first, undo=[finding])
        assert findings_for(service, job["spec"])[finding].seen.rows == FAR


def test_the_same_id_on_other_rows_is_another_decision(service):
    first = trained(service, month(0, far=FAR))
    second = retrained(service, first, **on(service, month(1, 1000, far=[7, 8])))
    finding = far_finding(service, first, FAR[0])
    assert far_finding(service, second, 7) == finding
    decide(service, first, (finding, "drop"))
    assert not any(each["decision"] for each in service.call("GET", f"{second}/findings")["items"])
    assert service.call("GET", f"{second}/rows?row=7")["items"][0]["finding_decisions"] == []

    both = on(service, month(0, far=FAR), append=True)
    decide(service, second, (finding, "drop"))
    assert given_to_the_fit(service, second, **both)[finding].seen.rows == [7, 8, *(200 + row for row in FAR)]
    decide(service, second, undo=[finding])
    decide(service, second, withdraw=[{"finding": finding, "action": "drop"}])  # from a tab that has not heard
    assert given_to_the_fit(service, second, **both)[finding].seen.rows == [200 + row for row in FAR]
    decide(service, second, (finding, "drop"))
    decide(service, second, withdraw=unmatched(service, second))
    assert given_to_the_fit(service, second, **both)[finding].seen.rows == [7, 8]


def test_a_jobs_own_decision_is_given_what_a_version_showed(service):
    first = trained(service, month(0, far=FAR))
    finding, spec = far_finding(service, first, FAR[0]), service.call("GET", first)["spec"]
    sent = {"kind": "copies", "text": "Mine.", "columns": [], "rows": [1, 2]}
    own = {
        "name": service.call("GET", first)["name"],
        "decisions": [{"finding": finding, "action": "drop", "seen": sent}],
    }
    job = service.wait(service.call("POST", "/jobs", json=spec | own)["id"])
    assert findings_for(service, job["spec"])[finding].seen.rows == FAR
    assert given_to_the_fit(service, first, **on(service, month(0, far=FAR).head(20)))[finding].seen.rows == FAR[:1]


def test_erasure_leaves_only_the_repairs_of_another_tables_rows(service):
    table = month(0)
    table[10, "label"], table[60, "label"] = "no", "no"
    table[10, "a"], table[60, "a"], table[10, "b"], table[60, "b"] = 1.7, 1.8, -1.7, -1.8
    first = trained(service, table)
    record, finding = service.call("GET", first), far_finding(service, first, 10)
    second = retrained(service, first, **on(service, table.head(50).reverse()))
    decide(service, first, (finding, "repair"))
    before = given_to_the_fit(service, first)[finding].seen
    assert {10, 60} <= set(before.rows)

    service.call("DELETE", f"/datasets/{record['spec']['dataset_id']}?erase=true")
    after = given_to_the_fit(service, second)[finding].seen
    assert dict(zip(after.rows, after.repairs["label"], strict=True))[39] == "yes"
    stored = "".join(file.read_text() for file in (service.store / "reviews" / digest(record["name"])).rglob("*.json"))
    assert stored.count('"yes"') + stored.count('"no"') == len(after.rows) < len(before.rows)
    assert before.text not in stored


def test_other_limits_for_a_repair_are_a_pending_change(service):
    first = trained(service, month(0, far=FAR))
    finding = far_finding(service, first, FAR[0])
    decide(service, first, (finding, "repair"))
    second = retrained(service, first)
    assert service.call("GET", f"{second}/review")["pending"] == 0
    decide(service, first, (finding, "repair", {"rules": [{"kind": "range", "column": "a", "max": 50}]}))
    assert service.call("GET", f"{second}/review")["pending"] == 1


def test_decisions_that_the_release_stored_apply_in_the_next_retrain(tmp_path):
    service = Service(tmp_path)
    shutil.copytree(Path(__file__).with_name("stored") / "0.2.0/store", service.store)

    def decided(model):
        def rows(finding):
            return {item["row"] for item in service.call("GET", f"{model}/rows?finding={finding}&limit=1000")["items"]}

        findings = [each for each in service.call("GET", f"{model}/findings")["items"] if each["decision"]]
        return sorted((each["id"], each["decision"]["action"], rows(each["id"])) for each in findings)

    with service:
        for name, count in (("churn", 3), ("homes", 1)):
            shown = decided(f"/models/{name}@1")
            service.call("DELETE", f"/models/{name}/pin")
            service.call("DELETE", f"/models/{name}@1")
            assert (decided(retrained(service, f"/models/{name}@2")), len(shown)) == (shown, count)


def test_a_label_that_the_first_release_stored_applies_in_the_next_retrain(tmp_path):
    """Its reviews had decisions on rows only."""
    service = Service(tmp_path)
    shutil.copytree(Path(__file__).with_name("stored") / "0.1.0/store", service.store)
    with service:
        model = retrained(service, "/models/linear@1")
        (row,) = service.call("GET", f"{model}/rows?row=0")["items"]
        assert (row["label"], row["flagged"], row["decision"]["action"]) == ("no", False, "relabel")
        assert service.call("GET", f"{model}/review")["pending"] == 0
