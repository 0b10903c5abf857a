"""A name's rules, the cleaning that they do, and versions with no target."""

import io
import random
import re
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from chowline import load_model
from chowline_schemas.rules import MOST_RULES
from chowline_schemas.settings import Settings
from chowline_service.access.roles import ROUTE_ROLES
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.ids import digest
from tests.harness import Service, small_table
from tests.service.checks import assert_problem
from tests.service.test_damage import chowline
from tests.service.test_erasure import SECRET, files_that_quote

AGE = {"kind": "range", "column": "age", "min": 0, "max": 120}
CITY = {"kind": "map", "column": "city", "values": {"Lutetia": "Paris"}}
PARQUET = {"Accept": "application/vnd.apache.parquet"}


def people(rows=300, seed=0):
    """Row 0 is 383 years old, row 1 lives in Lutetia, and each twentieth row has -999 for its `pressure`."""
    rng, lines = random.Random(seed), ["age,city,pressure,label"]
    for row in range(rows):
        age, city, pressure = rng.randint(18, 90), rng.choice(["Paris", "Rome", "Oslo"]), round(rng.gauss(120, 12), 1)
        cells = 383 if row == 0 else age, "Lutetia" if row == 1 else city, -999 if row % 20 == 5 else pressure
        lines.append(",".join(map(str, [*cells, "yes" if age > 50 else "no"])))
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("rules"), api_key="k" * 32) as service:
        for name in ("ann", "bob"):
            secret = service.call("POST", "/keys", json={"name": name, "role": "train"})["key"]
            setattr(service, name, {"Authorization": f"Bearer {secret}"})
        service.people = service.upload(people())
        yield service


def stated(team, model):
    listed = team.call("GET", f"/models/{model}/rules")
    return [{key: each[key] for key in each.keys() - {"status", "by"}} for each in listed if each["status"] == "stated"]


def retrain(team, name, **body):
    job = team.wait(team.call("POST", f"/models/{name}/retrain", json=body)["id"])
    assert job["status"] == "succeeded", job
    return team.call("GET", f"/models/{job['model_id']}")


def pending(team, name):
    return team.call("GET", f"/models/{name}/review")["pending"]


def told(team, name):
    return [(e["by"], e["text"]) for e in reversed(team.call("GET", f"/models/{name}/history?kind=rules")["items"])]


def cleaned(team, name, **cells):
    rows = {"rows": [{"age": 30, "city": "Rome", "pressure": 120} | cells]}
    answer = team.http.post(f"/models/{name}/clean", json=rows, headers=PARQUET)
    return pl.read_parquet(io.BytesIO(answer.raise_for_status().content)).row(0, named=True)


def decide(team, name, action, column="pressure", **more):
    findings = team.call("GET", f"/models/{name}/findings")["items"]
    finding = next(each for each in findings if each["columns"] == [column])
    change = {"decisions": [{"finding": finding["id"], "action": action, **more}]}
    return team.http.patch(f"/models/{name}/decisions", json=change, headers=team.bob)


def test_rules_belong_to_the_name_and_each_later_version_has_them(team):
    spec = {"dataset_id": team.people, "target": "label", "name": "kept", "rules": [AGE | {"by": "bob"}]}
    team.wait(team.call("POST", "/jobs", json=spec | {"hypothesis": "linear"}, headers=team.ann)["id"])
    team.train(team.people, name="kept", rules=[CITY, AGE, AGE | {"max": 40, "status": "offered"}])
    listed = team.call("GET", "/models/kept/rules")
    assert [(each["kind"], each["status"], each.get("by")) for each in listed] == [
        ("range", "stated", "ann"),
        ("map", "stated", "(service key)"),
        ("missing", "applied", None),
    ]
    assert team.call("PUT", "/models/kept/rules", json=listed, headers=team.bob) == listed
    assert (pending(team, "kept"), len(told(team, "kept"))) == (0, 2)

    revision = team.call("GET", "/models/kept/review")["revision"]
    changed = team.call("PUT", "/models/kept/rules", json=[AGE, CITY | {"values": {"Roma": "Rome"}}], headers=team.bob)
    assert [each.get("by") for each in changed] == ["ann", "bob", None]
    assert told(team, "kept")[-1] == (
        "bob",
        "Stated 1 rule and took back 1 rule. Stated: In `city`, `Roma` means `Rome`. "
        "Took back: In `city`, `Lutetia` means `Paris`.",
    )
    assert (pending(team, "kept"), cleaned(team, "kept", city="Lutetia")["city"]) == (1, "Paris")
    assert team.call("GET", "/models/kept/review")["revision"] != revision

    for body in ({}, {"dataset_id": team.upload(people(seed=1)), "append": True}):
        retrain(team, "kept@1", **body)
        assert cleaned(team, "kept", age=130, city="Roma") == {"age": None, "city": "Rome", "pressure": 120}
        assert (pending(team, "kept"), cleaned(team, "kept", city="Lutetia")["city"]) == (0, "Lutetia")

    for version in range(1, 5):
        team.call("DELETE", f"/models/kept@{version}")
    team.train(team.people, name="kept")
    assert stated(team, "kept") == []


def test_a_rule_that_cannot_work_is_refused_at_once(team):
    team.train(team.people, name="strict", rules=[AGE])
    job = {"dataset_id": team.people, "target": "label", "name": "strict"}
    for rule, words in ((AGE | {"column": "aeg"}, "not a column"), (AGE | {"min": 200, "max": 300}, "contradict")):
        assert_problem(team.http.post("/jobs", json=job | {"rules": [rule]}), 422, words)
        assert_problem(team.http.put("/models/strict/rules", json=[AGE, rule]), 422, words)
        assert_problem(decide(team, "strict", "repair", rules=[rule]), 422, words)
    assert_problem(team.http.put("/models/strict/rules", json=[{"kind": "python", "code": "1"}]), 422, "python")
    assert (stated(team, "strict"), pending(team, "strict")) == ([AGE], 0)


def test_jobs_cannot_add_more_rules_than_a_version_can_hold(team):
    team.train(team.people, name="full", rules=[AGE])
    many = [{"kind": "trigger", "values": {"age": 200 + each}} for each in range(MOST_RULES)]
    assert_problem(team.http.post("/models/full/retrain", json={"rules": many}), 422, "10,001 rules")


def test_a_rule_waits_for_a_table_that_has_its_column(team):
    team.train(team.people, name="narrow", rules=[AGE, CITY])
    narrow = team.upload(pl.read_csv(people().encode()).drop("city").write_csv())
    assert "lacks: `city`" in " ".join(retrain(team, "narrow", dataset_id=narrow)["warnings"])
    team.call("DELETE", f"/datasets/{narrow}")
    team.call("PUT", "/models/narrow/rules", json=[CITY, AGE | {"max": 100}])
    retrain(team, "narrow@1")
    assert cleaned(team, "narrow", age=110, city="Lutetia") == {"age": None, "city": "Paris", "pressure": 120}


def test_a_decisions_rule_is_listed_and_leaving_it_out_takes_the_decision_back(team):
    team.train(team.people, name="decided")
    (found,) = (each for each in team.call("GET", "/models/decided/rules") if each["column"] == "pressure")
    decide(team, "decided", "trust").raise_for_status()
    listed = team.call("GET", "/models/decided/rules")
    assert listed[0] == {"kind": "keep", "status": "stated", "by": "bob", "rule": found | {"status": "stated"}}
    assert found not in listed
    assert team.call("PUT", "/models/decided/rules", json=listed) == listed
    assert (pending(team, "decided"), told(team, "decided")) == (1, [])

    assert team.call("PUT", "/models/decided/rules", json=[AGE, *listed])[1] == listed[0]
    retrain(team, "decided")
    assert (pending(team, "decided"), cleaned(team, "decided", pressure=-999)["pressure"]) == (0, -999)
    team.call("PUT", "/models/decided/rules", json=[AGE])
    assert (team.call("GET", "/models/decided/decisions")["total"], stated(team, "decided")) == (0, [AGE])

    decide(team, "decided@1", "repair", rules=[found | {"by": "ann"}]).raise_for_status()
    listed = team.call("PUT", "/models/decided/rules", json=team.call("GET", "/models/decided/rules")[1::-1])
    assert listed[0] == found | {"status": "stated", "by": "bob"}
    trained = load_model(team.http.get(f"/models/{retrain(team, 'decided')['id']}/file").content)
    assert [each.kind for each in trained.rules()[:2]] == ["missing", "range"]
    finding = team.call("GET", "/models/decided/decisions")["items"][0]["finding"]
    team.call("PATCH", "/models/decided/decisions", json={"undo": [finding]})
    assert stated(team, "decided") == [AGE]


@pytest.mark.parametrize(("action", "more"), [("trust", {}), ("repair", {"rules": [AGE | {"min": 200, "max": 400}]})])
def test_a_decision_on_a_stated_rules_finding_is_the_later_word(team, action, more):
    team.train(team.people, name=action, target=None, rules=[AGE])
    decide(team, action, action, "age", **more).raise_for_status()
    retrain(team, action)
    assert (AGE in stated(team, action), cleaned(team, action, age=383)["age"]) == (False, 383)
    assert_problem(team.http.post(f"/models/{action}/retrain", json={"rules": [AGE]}), 422, "contradict")
    team.call("PUT", f"/models/{action}/rules", json=[AGE])
    retrain(team, action)
    assert cleaned(team, action, age=383)["age"] is None


def test_of_writers_who_read_the_same_list_only_one_replaces_it(team):
    team.train(team.people, name="shared")
    read = {"If-Match": team.http.get("/models/shared/rules").headers["ETag"]}
    with ThreadPoolExecutor(6) as writers:
        lists = [[AGE | {"max": 100 + writer}] for writer in range(6)]
        answers = list(writers.map(lambda own: team.http.put("/models/shared/rules", json=own, headers=read), lists))
    statuses = [each.status_code for each in answers]
    assert sorted(statuses) == [200, *[412] * 5]
    assert stated(team, "shared") == lists[statuses.index(200)]
    team.call("PUT", "/models/shared/rules", json=stated(team, "shared"), headers=read)  # as after a lost answer

    read = {"If-Match": answers[statuses.index(200)].headers["ETag"]}
    decide(team, "shared", "trust").raise_for_status()
    assert_problem(team.http.put("/models/shared/rules", json=[], headers=read), 412, "changed since")


def test_erasure_takes_the_rules_that_were_stated_for_the_table(team):
    private = team.upload(people() + f"40,{SECRET},120,no\n")
    team.train(private, name="private", rules=[AGE])
    team.train(team.people, name="private")
    secret = {"kind": "missing", "column": "city", "values": [SECRET]}
    team.call("PUT", "/models/private@1/rules", json=[AGE, secret])
    team.call("PUT", "/models/private@2/rules", json=[AGE, secret, CITY])
    team.call("DELETE", f"/datasets/{private}?erase=true")
    assert (files_that_quote(team.store), stated(team, "private")) == ([], [AGE, CITY])
    assert told(team, "private")[-1][1] == "Erased 1 rule with a table."


def test_a_backup_has_the_rules(team, tmp_path):
    team.train(team.people, name="copied", rules=[AGE])
    assert chowline("backup", "--data-dir", team.data_dir, tmp_path / "copy").returncode == 0
    assert [each.rule.max for each in Catalog(Settings(data_dir=tmp_path / "copy")).rulebooks.read("copied")] == [120]


def test_damaged_rules_stop_training_until_they_are_stated_again(team):
    team.train(team.people, name="torn", rules=[AGE])
    (team.store / (key := f"rules/{digest('torn')}.json")).write_text("{")
    assert_problem(team.http.post("/models/torn/retrain"), 409, "damaged")
    assert team.call("GET", "/models/torn/review")["damaged"] == [key]
    team.call("PUT", "/models/torn/rules", json={"rules": [AGE]})
    assert retrain(team, "torn")["spec"]["rules"][0]["max"] == 120


def test_the_cells_the_typed_table_and_new_rows_tell_of_one_cleaning(team):
    team.train(team.people, name="handed", rules=[AGE, CITY])
    page = team.call("GET", "/models/handed/cells?limit=2")
    assert [(*each.values(),)[:5] for each in page["items"]] == [
        (0, "age", "383", "", True),
        (1, "city", "Lutetia", "Paris", True),
    ]
    cells = pl.read_parquet(io.BytesIO(team.http.get("/models/handed/cells", headers=PARQUET).content))
    assert (cells.height, cells.head(2).to_dicts()) == (page["total"], page["items"])

    typed = team.http.get("/models/handed/typed").text
    assert typed == team.http.post("/models/handed/clean", content=people()).text
    assert pl.read_csv(typed.encode()).null_count().row(0) == (1, 0, 15, 0)
    change = {"decisions": [{"row": 0, "action": "correct", "cells": {"age": 38}}]}
    team.call("PATCH", "/models/handed/decisions", json=change)
    assert team.http.get("/models/handed/typed?offered=true").text.splitlines()[1].startswith("38.0,")

    answer = team.http.post("/models/handed/clean", content="age,city,=note\n5,=1+1,@A1\n")
    assert (answer.headers["content-type"][:8], answer.text) == ("text/csv", "age,city,'=note\n5.0,'=1+1,'@A1\n")


def test_a_version_with_no_target_does_all_but_predict(team):
    team.train(team.people, name="plain", target=None, rules=[AGE])
    assert team.call("GET", "/models/plain")["task"] == "audit"
    decide(team, "plain", "repair").raise_for_status()
    drop = {"decisions": [{"row": 2, "action": "drop"}]}
    assert retrain(team, "plain", dataset_id=team.upload(people(seed=2)), append=True)["rows"] == 600
    relabel = {"decisions": [{"row": 2, "action": "relabel", "label": "no"}]}
    assert_problem(team.http.patch("/models/plain/decisions", json=relabel), 422, "target")

    tensors = [{"name": name, "shape": [1], "datatype": "FP64", "data": [1]} for name in ("age", "pressure", "city")]
    bodies = {"infer": {"inputs": tensors}, "decisions": drop, "rules": [AGE], "threshold": {"threshold": 0.4}}
    bodies["jobs"] = {"action": "clean", "dataset_id": team.people}
    refused = {}
    for method, path in (route.split() for route in ROUTE_ROLES if "{model}" in route and "DELETE" not in route):
        last = path.rpartition("/")[2]
        body = {"content": people()} if method == "POST" and last not in ("infer", "retrain") else {}
        body = {"json": bodies[last]} if method != "GET" and last in bodies else body
        query = {"other": "plain@1", "dataset_id": team.people} if last == "comparison" else {}
        answer = team.http.request(method, path.format(model="plain", version=1), params=query, **body)
        assert answer.status_code < 500, path
        if not answer.is_success:
            refused[last] = answer.text
    assert refused.keys() == {
        *("predict", "invocations", "ping", "infer", "ready"),
        *("evaluate", "comparison", "onnx", "threshold", "chow"),
    }
    assert [last for last in refused if not re.search("no target|classes|no Chow", refused[last])] == []


def test_an_audit_neither_displaces_a_model_that_predicts_nor_holds_one_back(team):
    table, test_id = team.upload(), team.upload(small_table(200, seed=1))
    job = {"dataset_id": table, "test_dataset_id": test_id}
    assert_problem(team.http.post("/jobs", json=job), 422, "no `target`")
    team.train(table, name="grown", target=None)
    team.train(table, name="grown", test_dataset_id=test_id)
    team.train(table, name="grown", target=None)
    pin = team.call("GET", "/models/grown/pin")
    assert pin["version"] == 2
    assert pin["held_back"][0]["reason"].startswith("It predicts nothing, but version 2 predicts `label`.")
    assert team.call("GET", "/models/grown@3/comparison?other=grown@2")["test"] is None
    team.call("PUT", "/models/grown@3/pin")
    assert retrain(team, "grown@2")["gate"]["compared_with"] == 2
