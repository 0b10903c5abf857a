"""Who did what under a name, and why it serves what it does."""

from datetime import UTC, datetime

import pytest

from chowline import Client
from tests.harness import Service, small_table
from tests.service.checks import assert_problem, suspended
from tests.service.test_erasure import SECRET, files_that_quote
from tests.service.test_gate import flipped

ROLES = {"ann": "review", "bob": "review", "cron": "train", "root": "admin"}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("team"), api_key="k" * 32) as service:
        keys = {name: service.call("POST", "/keys", json={"name": name, "role": ROLES[name]})["key"] for name in ROLES}
        service.keys = keys
        service.by = lambda name, method, path, /, **json: service.call(
            method, path, headers={"Authorization": f"Bearer {keys[name]}"}, json=json or None
        )
        yield service


def told(team, model, **query):
    """Oldest first."""
    events = team.call("GET", f"/models/{model}/history", params=query)["items"]
    return [(each["by"], each["text"]) for each in reversed(events)]


def train(team, name, dataset_id, **spec):
    job = team.by(
        "cron", "POST", "/jobs", dataset_id=dataset_id, target="label", hypothesis="linear", name=name, **spec
    )
    return team.wait(job["id"])


def test_a_history_says_why_a_version_serves_and_outlasts_it(team):
    def serving():
        return team.call("GET", "/models/shop/history")["serving"]

    start, good, test_id = datetime.now(UTC), team.upload(), team.upload(small_table(200, seed=1))
    first = train(team, "shop", good, test_dataset_id=test_id)
    assert first["by"] == team.call("GET", "/models/shop")["by"] == "cron"
    train(team, "shop", team.upload(flipped(small_table())))
    assert serving().startswith("Version 1 serves because it is the newest that was not held back.")
    assert "Version 2 was held back. Against version 1" in serving()
    assert team.by("root", "PUT", "/models/shop@2/pin")["by"] == team.call("GET", "/models/shop/pin")["by"] == "root"
    assert serving().startswith("Version 2 serves because `root` pinned it on 20")
    team.by("cron", "PUT", "/models/shop/threshold", threshold=0.3, positive_class="no")
    team.by("cron", "DELETE", "/models/shop/pin")
    with suspended(team.child("worker")):
        job = team.by("cron", "POST", "/models/shop/retrain")
        assert team.by("root", "POST", f"/jobs/{job['id']}/cancel")["cancelled_by"] == "root"
    for path in (f"/jobs/{first['id']}", f"/datasets/{test_id}", "/models/shop@1"):
        team.by("root", "DELETE", path)
    assert serving().startswith("No version of `shop` can serve")
    team.call("DELETE", "/models/shop@2")
    assert serving() == "`shop` has no version."

    assert [(by, text.partition(" Against")[0]) for by, text in told(team, "shop")] == [
        ("cron", "Submitted a job, with a test table."),
        ("cron", "Version 1 was trained, and passed the gate. No other version was serving."),
        ("cron", "Submitted a job."),
        ("cron", "Version 2 was trained, and held back."),
        ("root", "Pinned version 2, which the gate had held back."),
        ("cron", "Set the threshold of version 2 to 0.3. The positive class is `no`."),
        ("cron", "Unpinned the name, which left version 1 serving."),
        ("cron", "Submitted a retrain."),
        ("root", "Cancelled a job."),
        ("root", "Deleted a job's record."),
        ("root", "Deleted a table."),
        ("root", "Deleted version 1."),
        ("(service key)", "Deleted version 2."),
    ]
    page = team.call("GET", "/models/shop/history?kind=pin&kind=threshold&limit=1&offset=1")
    assert (page["total"], page["items"][0]["kind"]) == (3, "threshold")
    assert start < datetime.fromisoformat(page["items"][0]["at"]) < datetime.now(UTC)
    assert_problem(team.http.get("/models/nobody/history"), 404, "nobody")


def test_who_changed_a_label_follows_its_row_and_outlasts_an_erasure(team):
    header, *lines = small_table().splitlines()
    private = team.upload("\n".join([header, *lines, f"3,0,{SECRET},{SECRET}"]))
    train(team, "labels", private, decisions=[{"row": 9, "action": "drop", "by": "someone else"}])
    team.by("cron", "PUT", "/models/labels/threshold", threshold=0.3, positive_class=SECRET)
    train(team, "labels", team.upload("\n".join([header, *reversed(lines), "3,0,red,maybe"])))

    def decide(name, *decisions, **change):
        team.by(name, "PATCH", "/models/labels@1/decisions", decisions=decisions, **change)

    decide("ann", {"row": 4, "action": "trust"}, {"row": 80, "action": "correct", "cells": {"colour": SECRET}})
    decide("bob", undo=[4])
    decide("bob", {"row": 4, "action": "relabel", "label": "yes", "by": "ann"})
    decide("ann", {"row": 4, "action": "drop"}, overwrite=False)
    assert (
        told(team, "labels@1", kind="decisions")[1][1] == f"Trusted row 4, corrected `colour` to `{SECRET}` in row 80."
    )
    story = [
        ("ann", "Trusted row 75."),
        ("bob", "Took back the decision on row 75."),
        ("bob", "Relabelled row 75 as `yes`."),
    ]
    assert told(team, "labels@2", row=75) == story

    team.by("root", "DELETE", f"/datasets/{private}?erase=true")
    assert files_that_quote(team.store) == []
    assert ("root", "Erased a table, and all that was made from it.") in told(team, "labels")
    with Client(team.url, api_key=team.keys["ann"]) as client:
        model = client.model("labels")
        assert [(each.row, each.by) for each in model.decisions()] == [(70, "cron"), (75, "bob")]
        assert [(each.by, each.text) for each in reversed(model.history(row=75).items)] == story[1:]


def test_the_same_verdict_by_someone_else_is_not_pending(team):
    train(team, "seconded", team.upload(), decisions=[{"row": 1, "action": "drop"}])
    team.by("ann", "PATCH", "/models/seconded/decisions", decisions=[{"row": 1, "action": "drop"}])
    assert team.call("GET", "/models/seconded/review")["pending"] == 0
