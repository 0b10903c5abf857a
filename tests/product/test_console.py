import json
import re
import subprocess

import polars as pl
from playwright.sync_api import expect

from chowline import load_model
from tests.browser import button, check_screen, drop_file, open_tab, saved
from tests.harness import environment, small_table
from tests.product.tables import BROKEN, CELL, COLUMN, FLIPPED, NO, TARGET, YES, unruly


def test_from_upload_through_review_and_retrain_to_prediction(page, service, tmp_path):
    page.goto(service.url)
    drop_file(page, "<b>Unruly table.csv", unruly().write_csv())
    page.get_by_label("Column to predict").select_option(TARGET)
    expect(page.get_by_label("Model name")).to_have_value("b-Unruly-table")
    page.get_by_text("More settings").click()
    page.get_by_label("Kind of model").select_option("linear")
    check_screen(page)
    button(page, "Train").click()

    expect(page.get_by_text("Columns that matter")).to_be_visible()
    first = service.call("GET", "/models/b-Unruly-table")
    expect(page.locator(".headline strong")).to_have_text(str(first["flagged"]))
    expect(page.locator(".grid .bars").get_by_text(COLUMN)).to_be_visible()
    assert page.locator("circle").count() > 100
    check_screen(page)

    page.get_by_role("link", name="Broken cell", exact=True).click()
    expect(page.locator(".row h2")).to_have_text([f"Row {BROKEN}"])
    expect(page.locator(".faulty")).to_have_text(f"{COLUMN}9999")
    expect(button(page, "Retrain")).to_be_disabled()
    check_screen(page)
    for key in "jtd":
        page.keyboard.press(key)
    expect(button(page, "Drop")).to_have_attribute("aria-pressed", "true")
    page.reload()
    expect(button(page, "Drop")).to_have_attribute("aria-pressed", "true")

    page.get_by_role("link", name="Wrong label").click()
    page.get_by_role("button", name=re.compile(r"Accept \d+ suggested")).click()
    page.locator("#show-trusted").click()
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("Page 2 of")).to_be_visible()
    trust = button(page, "Trust").first
    for pressed in ("true", "false"):
        trust.click()
        expect(trust).to_have_attribute("aria-pressed", pressed)
    button(page, "Retrain").click()
    expect(page.locator(".title")).to_contain_text("version 2")
    second = service.call("GET", "/models/b-Unruly-table")
    decisions = {each["row"]: (each["action"], each["label"]) for each in second["spec"]["decisions"]}
    assert decisions == {BROKEN: ("drop", None), FLIPPED[0]: ("relabel", YES), FLIPPED[1]: ("relabel", NO)}
    open_tab(page, "Review")
    page.get_by_role("link", name="Decided").click()
    expect(page.locator(".row")).to_have_count(3)
    expect(page.locator(".verdict [aria-pressed=true]")).to_have_count(3)

    open_tab(page, "Predict")
    page.get_by_label("colour").fill(CELL)
    page.get_by_label("b", exact=True).fill("0")
    for value, label in (("2", YES), ("-2", NO)):
        page.get_by_label(COLUMN).fill(value)
        expect(page.locator("#answer strong")).to_have_text(label)
    check_screen(page)
    button(page, "Copy").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    line = page.evaluate("navigator.clipboard.readText()")
    shell = subprocess.run(["sh", "-c", line], cwd=tmp_path, env=environment(NO_PROXY="*"), capture_output=True)
    assert (json.loads(shell.stdout)["predictions"], json.loads(shell.stdout)["warnings"]) == ([NO], [])
    assert not list(tmp_path.iterdir())

    open_tab(page, "Files")
    cleaned = pl.read_parquet(saved(page, button(page.get_by_role("group", name="Cleaned table"), "Parquet")))
    assert len(cleaned) == second["rows"] - second["flagged"] - second["reasons"]["dropped"]
    assert len(pl.read_csv(saved(page, button(page.get_by_role("group", name="Row report"), "CSV")))) == second["rows"]
    assert load_model(saved(page, button(page, "Chowline"))).summary.target == TARGET

    open_tab(page, "Versions")
    button(page, "Roll back to version 1").click()
    expect(page.locator(".title")).to_contain_text("version 1 is serving")
    assert service.call("GET", "/models/b-Unruly-table")["id"] == first["id"]
    check_screen(page)

    page.get_by_role("link", name="Models").click()
    expect(page.locator(".listing").get_by_text("b-Unruly-table")).to_have_count(2)
    check_screen(page)
    page.goto(f"{service.url}/#/datasets/{first['spec']['dataset_id']}")
    expect(page.get_by_label("Model name")).to_have_value("b-Unruly-table-2")
    assert page.faults == []
    assert page.hosts == {service.url.removeprefix("http://")}


def test_a_regression_is_relabelled_and_outlives_its_table(page, service):
    rows = "".join(f"{2**60 + x},{x},{2 * x + (x % 3 - 1) / 10 + 90 * (x == 30)}\n" for x in range(100))
    dataset = service.upload(f"key,x,y\n{rows}")
    model = service.train(dataset, target="y", id_column="key")
    page.goto(f"{service.url}/#/models/{model}")
    expect(page.get_by_role("rowheader", name="RMSE").first).to_be_visible()
    open_tab(page, "Review")
    row = page.get_by_role("listitem", name="Row 30")
    expect(row).to_contain_text(str(2**60 + 30))
    row.get_by_label("New label").fill("60.5")
    button(row, "Relabel as").click()
    expect(page.get_by_text("1 decision")).to_be_visible()
    assert service.call("GET", f"/models/{model}/decisions")["items"][0]["label"] == 60.5

    service.call("DELETE", f"/datasets/{dataset}")
    page.reload()
    expect(page.get_by_text("has been deleted")).to_be_visible()
    expect(row).to_be_visible()
    open_tab(page, "Predict")
    page.get_by_label("x").fill("abc")
    expect(page.locator("#answer")).to_contain_text("is not a number")
    page.get_by_label("x").fill("10.25")
    expect(page.locator("#answer strong")).to_have_text(re.compile(r"^20\.\d+$"))


def test_a_row_with_no_label_gets_none_that_nobody_chose(page, service):
    model = service.train(service.upload(small_table() + "2,0,red,\n"))
    page.goto(f"{service.url}/#/models/{model}/review?show=no_label")
    expect(button(page, "Trust")).to_be_disabled()
    expect(page.get_by_label("New label")).to_have_value("")
    button(page, "Relabel as").click()
    expect(page.get_by_label("New label")).to_be_focused()
    page.get_by_label("New label").select_option(label="yes")
    button(page, "Relabel as").click()
    expect(page.locator("#show-decided")).to_have_text("Decided one by one1")
    decided = service.http.get(f"/models/{model}/rows?decided=true", headers={"Accept": "text/csv"})
    assert pl.read_csv(decided.content)["row"].to_list() == [80]
    assert service.call("GET", f"/models/{model}/decisions")["items"][0]["label"] == "yes"
    assert page.faults == []


def test_a_key_a_bad_file_and_a_cancelled_job(page, locked):
    page.goto(locked.url)
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not accepted")
    page.keyboard.type(f"{locked.key}\n")
    drop_file(page, "paper.pdf", "%PDF-1.7")
    expect(page.get_by_role("alert")).to_contain_text("table")
    file = {"name": "t.csv", "mimeType": "text/csv", "buffer": small_table().encode()}
    page.set_input_files("input[type=file]", file)
    button(page, "Train").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    page.reload()
    button(page, "Cancel").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Training was cancelled")
    page.goto(f"{locked.url}/#/models/absent")
    expect(page.get_by_role("alert")).to_contain_text("no model")


def test_only_the_consoles_own_files_are_served_and_nothing_else_may_run(locked):
    def get(path):
        return locked.http.get(path, headers={"Authorization": ""})

    policy = get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert get("/console/app.js").headers["content-type"].startswith("text/javascript")
    assert get("/console/..%2Fapp.py").status_code == 404
