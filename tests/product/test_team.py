"""Keys in the client, the command line and the console."""

import json

import pytest
from playwright.sync_api import expect

from chowline import Client, InputError
from chowline.client import AccessError
from chowline_service.cli.main import main
from tests.browser import button, check_screen
from tests.harness import small_table
from tests.service.checks import ANSWERS, ROWS


@pytest.fixture(scope="module")
def shelf(service, dataset_id):
    service.train(dataset_id, name="shelf")
    return "shelf"


def test_a_client_with_a_predict_key_predicts_and_screens_and_no_more(service, client, shelf):
    made = client.add_key("till", "predict", [shelf])
    assert ("till", "predict", [shelf]) in [(key.name, key.role, key.models) for key in client.list_keys()]
    with Client(service.url, made.key) as till:
        assert till.caller().name == "till"
        model = till.model(shelf)
        assert repr(model) == "<RemoteModel shelf@1>"
        assert model.predict(ROWS)["prediction"].to_list() == ANSWERS
        assert model.screen(ROWS).flagged == 0
        for refused in (lambda: model.summary, model.rows, model.download, till.list_keys, lambda: till.model("other")):
            with pytest.raises(AccessError, match="The key `till`"):
                refused()
        client.revoke_key("till")
        with pytest.raises(AccessError, match="revoked"):
            model.predict(ROWS)
    with pytest.raises(InputError, match="role"):
        client.add_key("till", "root")


def test_the_command_makes_lists_and_revokes_keys(service, shelf, tmp_path, monkeypatch, capsys):
    def run(*arguments, key="", code=0):
        monkeypatch.setenv("CHOWLINE_API_KEY", key)
        assert main([*map(str, arguments), "--url", service.url]) == code, capsys.readouterr()
        return capsys.readouterr()

    made = run("keys", "add", "cron", "--role", "predict", "--model", shelf, "--model", "spare")
    assert "no key" in made.err
    key = made.out.strip()
    assert ["cron", "predict", "shelf,spare"] in [line.split()[:3] for line in run("keys", "list").out.splitlines()]
    assert "cron" in [each["name"] for each in json.loads(run("keys", "list", "--json").out)]
    (tmp_path / "rows.csv").write_text(small_table(40, seed=1))
    assert len(run("predict", shelf, tmp_path / "rows.csv", key=key).out.splitlines()) == 41
    assert "passes" in run("screen", shelf, tmp_path / "rows.csv", key=key).out
    assert "needs `admin`" in run("keys", "revoke", "cron", key=key, code=1).err
    run("keys", "revoke", "cron")
    assert "revoked" in run("predict", shelf, tmp_path / "rows.csv", key=key, code=1).err


def test_the_console_makes_a_key_works_as_it_and_revokes_it(page, locked):
    def enter(key):
        page.get_by_label("API key").fill(key)
        button(page, "Continue").click()

    page.goto(f"{locked.url}/#/keys")
    enter(locked.key)
    page.get_by_label("Name", exact=True).fill("<b>kiosk")
    page.get_by_label("Only these models").fill("churn, price")
    button(page, "Make the key").click()
    expect(page.get_by_role("alert")).to_contain_text("letters")
    page.get_by_label("Name", exact=True).fill("kiosk")
    button(page, "Make the key").click()
    line = page.get_by_role("listitem", name="kiosk")
    expect(line).to_contain_text("predict, on churn, price")
    secret = page.get_by_label("The new key").inner_text()
    check_screen(page)

    button(page, "Use another key").click()
    enter(secret)
    expect(page.get_by_text("Only an admin")).to_be_visible()
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_role("alert")).to_contain_text("has the role predict")
    page.get_by_role("link", name="Your key").click()
    button(page, "Use another key").click()
    enter(locked.key)
    button(line, "Revoke").click()
    expect(page.locator("main")).not_to_contain_text(secret)
    button(page.get_by_role("dialog"), "Revoke").click()
    expect(line).to_have_count(0)
    assert locked.http.get("/caller", headers={"Authorization": f"Bearer {secret}"}).status_code == 401


def test_the_console_says_when_keys_can_be_left_out(page, service):
    page.goto(f"{service.url}/#/keys")
    expect(page.get_by_label("Warnings")).to_contain_text("callers with no key")
