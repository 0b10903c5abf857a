"""Named keys: their life, their roles on every route, and their limits."""

import asyncio
import re
import subprocess
import time
from pathlib import Path

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from chowline_schemas.keys import ROLES
from chowline_schemas.settings import Settings
from chowline_service.access.keyring import RECHECK_SECONDS
from chowline_service.access.roles import CLOSED_TO_LIMITED_KEYS, OPEN_PATHS, OPEN_TO_LIMITED_KEYS, ROUTE_ROLES
from chowline_service.app import create_app
from chowline_service.news import News
from chowline_service.services import Services
from tests.harness import CHOWLINE, RedisServer, Service, environment, small_table, until
from tests.service.checks import ANSWERS, ROWS, assert_problem, status_before_body

ABSENT = {"model": "absent", "version": "1", "dataset_id": f"ds_{'0' * 24}", "job_id": f"job_{'0' * 24}"}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A service with the names `ours` and `theirs`, each with a table of its own."""
    with Service(tmp_path_factory.mktemp("team"), api_key="open-sesame") as running:
        running.ids = {}
        for seed, name in enumerate(("ours", "theirs")):
            dataset_id = running.upload(small_table(300, seed))
            job = running.wait(running.submit(dataset_id, name=name))
            running.ids[name] = {"dataset_id": dataset_id, "job_id": job["id"], "model": job["model_id"]}
        yield running


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    """Every route that needs a key, as `METHOD path`, whether or not the API reference shows it."""
    settings = Settings(data_dir=tmp_path_factory.mktemp("routes"), redis_url="unix:///unused")
    app = create_app(Services(settings, News(None)), None)
    found = {(method, route.path) for route in iter_route_contexts(app.routes) for method in route.methods or ["GET"]}
    return {f"{verb} {path}" for verb, path in found if not (verb in ("GET", "HEAD") and OPEN_PATHS.fullmatch(path))}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def new_key(service, name, role, **more):
    return bearer(service.call("POST", "/keys", json={"name": name, "role": role, **more})["key"])


def ask(service, route, key, **ids):
    method, path = route.split()
    path = re.sub(r"\{(\w+).*?\}", lambda found: (ABSENT | ids).get(found[1], "absent"), path)
    return service.http.request(method, path, headers=key)


def test_every_route_has_a_role(routes):
    assert routes == ROUTE_ROLES.keys(), "Give each new route a line in access/roles.py."
    assert routes >= OPEN_TO_LIMITED_KEYS | CLOSED_TO_LIMITED_KEYS


@pytest.mark.parametrize("role", ROLES)
def test_a_role_opens_its_own_routes_and_those_of_the_roles_before_it(team, routes, role):
    key = new_key(team, role, role)
    statuses = {route: ask(team, route, key).status_code for route in routes}
    assert not [route for route, status in statuses.items() if status == 401 or status >= 500]
    opened = {route for route, status in statuses.items() if status != 403}
    assert opened == {route for route in routes if ROLES.index(ROUTE_ROLES[route]) <= ROLES.index(role)}
    for route in routes - opened:
        assert ask(team, route, key, **team.ids["ours"]).status_code == 403, route
    # What the roles mean, apart from the table.
    changes = {route for route in opened if not route.startswith("GET")}
    if role == "predict":
        assert all(route.endswith(("/predict", "/infer", "/invocations", "/screen", "/clean")) for route in changes)
    if role != "admin":
        assert not [route for route in opened if "/keys" in route or re.fullmatch(r"DELETE /\w+/\{\w+\}", route)]


def test_no_route_answers_without_a_key(team, routes):
    assert {ask(team, route, {"Authorization": ""}).status_code for route in routes} == {401}


def test_a_refusal_comes_before_the_body_and_covers_head(team):
    secret = team.call("POST", "/keys", json={"name": "early", "role": "predict"})["key"]
    assert status_before_body(team, "/datasets", 1000, secret) == 403
    assert team.http.head("/models/ours/file", headers=bearer(secret)).status_code == 403
    assert_problem(team.http.get("/models/ours/rows", headers=bearer(secret)), 403, "`early`", "`predict`", "`review`")


def test_a_route_with_no_role_is_closed(team, monkeypatch):
    monkeypatch.delitem(ROUTE_ROLES, "GET /models/{model}")
    services = Services(Settings(data_dir=team.data_dir, redis_url="unix:///unused"), News(None))
    client = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(services, "open-sesame")), base_url=team.url)
    keys = new_key(team, "early-train", "train"), new_key(team, "early-admin", "admin", models=["ours"])
    answers = [asyncio.run(client.get("/models/ours", headers=key)) for key in (*keys, bearer("open-sesame"))]
    assert [each.status_code for each in answers] == [403, 403, 200]


def test_a_limited_key_cannot_tell_what_is_others_from_what_is_absent(team, routes):
    key = new_key(team, "limited", "admin", models=["ours"])
    for route in routes - OPEN_TO_LIMITED_KEYS:
        others = ({}, team.ids["theirs"], {"model": "theirs"}, {"model": "theirs@1"}, {"model": f"mdl_{'0' * 24}"})
        answers = {(each.status_code, each.text) for each in (ask(team, route, key, **ids) for ids in others)}
        assert [status for status, _ in answers] == [403], route
        if re.match(r"GET .*\{", route) and route not in CLOSED_TO_LIMITED_KEYS:
            assert ask(team, route, key, **team.ids["ours"]).status_code != 403, route
    for route in CLOSED_TO_LIMITED_KEYS:
        assert ask(team, route, key, **team.ids["ours"]).status_code == 403
    for route in OPEN_TO_LIMITED_KEYS:
        text = ask(team, route, key).text
        assert not [each for each in ("theirs", *team.ids["theirs"].values()) if each in text], route
    for model in ("ours", "ours@1", team.ids["ours"]["model"]):
        assert team.call("POST", f"/models/{model}/predict", json={"rows": ROWS}, headers=key)["predictions"] == ANSWERS


def test_a_limited_key_trains_its_own_names_on_its_own_tables(team):
    key, theirs = new_key(team, "trainer", "train", models=["new"]), team.ids["theirs"]["dataset_id"]
    table = team.call("POST", "/datasets", content=small_table(), headers=key)
    assert table["by"] == "trainer"
    spec = {"dataset_id": table["id"], "target": "label", "hypothesis": "linear", "name": "new"}
    for change in ({"name": "theirs"}, {"name": None}, {"dataset_id": theirs}, {"test_dataset_id": theirs}):
        assert_problem(team.http.post("/jobs", json=spec | change, headers=key), 403, "limited to `new`")
    job = team.wait(team.call("POST", "/jobs", json=spec, headers=key)["id"])
    for path, only in (("/datasets", table["id"]), ("/jobs", job["id"]), ("/models", job["model_id"])):
        page = team.call("GET", path, headers=key)
        assert ([each["id"] for each in page["items"]], page["total"]) == ([only], 1)
    assert_problem(team.http.post("/models/new/retrain", json={"dataset_id": theirs}, headers=key), 403)
    for query in ({"other": "theirs"}, {"other": ["new", "theirs"]}, {"other": "new", "dataset_id": theirs}):
        assert_problem(team.http.get("/models/new/comparison", params=query, headers=key), 403)
    team.call("GET", "/models/new/comparison", params={"other": "new@1", "dataset_id": table["id"]}, headers=key)


def test_screening_gives_a_predict_key_the_verdicts_and_nothing_of_the_training_table(team):
    rows = [{"a": 50 + row / 10 if row else "much", "b": 0.1 * (row % 7), "colour": "mauve"} for row in range(120)]
    full, bare = (
        team.call("POST", "/models/ours/screen", json={"rows": rows}, headers=new_key(team, f"screen-{role}", role))
        for role in ("review", "predict")
    )

    def verdicts(batch):
        lists = {"drift": ["column"], "findings": ["kind", "rows", "columns"], "items": ["flagged", "kind", "columns"]}
        return batch["text"], [each[field] for part in lists for each in batch[part] for field in lists[part]]

    def quotes_training(batch):
        sentences = [each["text"] for each in batch["drift"] + batch["findings"]]
        sentences += [each["evidence"] for each in batch["findings"]] + [str(each["reason"]) for each in batch["items"]]
        return [each for each in sentences if re.search(r"training|\d\.\d|%|`(red|green|blue)`", each)]

    assert full["drift"]
    assert full["findings"]
    assert verdicts(bare) == verdicts(full)
    assert quotes_training(full)
    assert not quotes_training(bare)


def test_a_key_is_shown_once_and_only_its_hash_is_kept(team):
    answer = team.http.post("/keys", json={"name": "ann@example.com", "role": "review", "models": ["ours"]})
    assert (answer.status_code, answer.headers["cache-control"]) == (201, "no-store")
    made = answer.json()
    secret = made.pop("key")
    assert made["by"] == "(service key)"
    assert made in team.call("GET", "/keys")["items"]
    caller = team.call("GET", "/caller", headers=bearer(secret))
    assert caller == {"name": "ann@example.com", "role": "review", "models": ["ours"]}
    until(lambda: team.events("request", path="/caller", by="ann@example.com"), "the log line")
    files = [path.read_bytes() for path in team.directory.rglob("*") if path.is_file()]
    assert not [content for content in files if secret[-48:].encode() in content]

    guess = secret[:-48] + "0" * 48
    assert_problem(team.http.get("/caller", headers=bearer(guess)), 401, "wrong")
    assert_problem(team.http.post("/keys", json={"name": "ann@example.com", "role": "admin"}), 409, "already")
    team.call("DELETE", "/keys/ann@example.com")
    assert_problem(team.http.delete("/keys/ann@example.com"), 404)
    new_key(team, "ann@example.com", "admin")
    assert_problem(team.http.get("/caller", headers=bearer(secret)), 401, "revoked")


@pytest.mark.parametrize(
    "fault",
    [{"name": "../x"}, {"name": "(local)"}, {"role": "root"}, {"models": []}, {"models": ["a@1"]}, {"model": "a"}],
)
def test_a_key_that_makes_no_sense_is_refused(team, fault):
    assert_problem(team.http.post("/keys", json={"name": "odd", "role": "predict"} | fault), 422, *fault)


def test_keys_are_backed_up_and_a_damaged_one_is_refused_and_named(team, tmp_path):
    key = new_key(team, "frail", "predict")
    file = Path("store/keys") / f"{b'frail'.hex()}.json"
    sound = (team.data_dir / file).read_bytes()
    (team.data_dir / file).write_bytes(sound.replace(b'"predict"', b'"admin"'))
    assert_problem(team.http.get("/caller", headers=key), 401)
    assert team.call("GET", "/keys")["damaged"] == ["frail"]
    subprocess.run([CHOWLINE, "backup", tmp_path / "copy"], env=environment(data_dir=team.data_dir), check=True)
    checked = subprocess.run([CHOWLINE, "check"], env=environment(data_dir=tmp_path / "copy"), capture_output=True)
    assert f"keys/{file.name} is damaged" in checked.stdout.decode()
    team.call("DELETE", "/keys/frail")
    assert "damaged" not in team.call("GET", "/keys")


def test_a_revoked_key_stops_on_another_replica_which_needs_no_key_on_loopback(team, tmp_path):
    with (
        RedisServer(tmp_path / "redis") as queue,
        Service(tmp_path / "api", "api", data_dir=team.data_dir, redis_url=queue.url) as other,
    ):
        for headers in ({}, bearer("any other text")):
            assert other.call("GET", "/caller", headers=headers) == {"name": "(local)", "role": "admin", "models": None}
        key = new_key(team, "leaver", "predict")
        assert [replica.http.get("/models", headers=key).status_code for replica in (team, other)] == [403, 403]
        team.call("DELETE", "/keys/leaver")
        revoked = time.monotonic()
        assert team.http.get("/caller", headers=key).status_code == 401
        # This bounds when a request is sent, not how long it takes.
        until(lambda: time.monotonic() > revoked + RECHECK_SECONDS, "the replica's memory to lapse")
        assert RECHECK_SECONDS < 2
        assert other.http.get("/caller", headers=key).status_code == 401
