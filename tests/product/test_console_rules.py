"""Rules, audits with no target, and the cleaned files, in Chromium."""

import json
import random
import re

import polars as pl
import pytest
from playwright.sync_api import expect

from chowline_schemas.rules import RULES
from tests.browser import button, card, check_screen, drop_file, open_tab, saved
from tests.harness import Service
from tests.product.tables import CELL, COLUMN

AGE = {"kind": "range", "column": COLUMN, "min": 0, "max": 120}
CITY = {"kind": "map", "column": "city", "values": {CELL: "Paris"}}
EACH_KIND = [
    AGE,
    CITY,
    {"kind": "missing", "column": "city", "values": ["007", 7, True, "two\nlines"]},
    {"kind": "allowed", "column": "label", "values": ["yes", "no"]},
    {"kind": "scale", "column": "net", "factor": 0.01, "min": 1000, "decimals": 2},
    {"kind": "order", "columns": ["net", "gross"], "action": "set_aside"},
    {"kind": "sum", "columns": ["net", "pressure"], "total": "gross", "tolerance": 0},
    {"kind": "determines", "columns": ["city", "net"]},
    {"kind": "swap", "columns": ["net", "gross"], "first": [-2, -1], "second": [1e-7, 1]},
    {"kind": "trigger", "values": {"city": "Atlantis"}},
    {"kind": "keep", "column": "gross"},
]


def people(rows=300):
    """Row 0 is 3,830 years old, row 1 has a strange city, and each twentieth row has -999 for its `pressure`."""
    rng = random.Random(0)
    ages, nets = [rng.randint(18, 90) for _ in range(rows)], [rng.randint(20, 80) for _ in range(rows)]
    columns = {
        COLUMN: [3830, *ages[1:]],
        "city": [CELL if row == 1 else rng.choice(["Paris", "Rome", "Oslo"]) for row in range(rows)],
        "pressure": [-999.0 if row % 20 == 5 else round(rng.gauss(120, 12), 1) for row in range(rows)],
        "net": nets,
        "gross": [net + rng.randint(1, 40) for net in nets],
        "label": ["yes" if age > 50 else "no" for age in ages],
    }
    return pl.DataFrame(columns).write_csv()


@pytest.fixture(scope="module")
def table(service):
    return service.upload(people())


def stated(service, model):
    listed = service.call("GET", f"/models/{model}/rules")
    return [{key: each[key] for key in each.keys() - {"status", "by"}} for each in listed if each["status"] == "stated"]


def lines(page, title="Stated"):
    return card(page, title).get_by_role("listitem")


def choose_file(page, label, rules):
    content = rules if isinstance(rules, str) else json.dumps(rules)
    page.get_by_label(label).set_input_files({"name": "r.json", "mimeType": "text/plain", "buffer": content.encode()})


def save(within):
    form = within.locator(".rule-form")
    button(form, "Save").press("Enter")
    expect(form).to_have_count(0)


def test_a_findings_rule_is_accepted_changed_or_rejected_in_one_step(page, service, table):
    model = service.train(table)
    page.goto(f"{service.url}/#/models/{model}")
    code, limit = (page.get_by_role("group", name="Rule").filter(has_text=text) for text in ("pressure", COLUMN))
    expect(code).to_contain_text(re.compile("In pressure, -999 stands for missing"))
    expect(page.locator(".retrain")).to_be_hidden()
    button(code, "Accept the rule").click()
    expect(code).to_contain_text("for later tables too")
    expect(page.locator(".retrain")).to_contain_text("1 decision saved")
    assert stated(service, model) == [{"kind": "missing", "column": "pressure", "values": [-999]}]
    button(code, "Reject the rule").click()
    expect(code).to_contain_text("Rule rejected")

    button(limit, "Change it").press("Enter")
    limit.get_by_label("At most").fill("100")
    limit.get_by_label("At least").fill("150")
    page.keyboard.press("Enter")
    expect(limit.get_by_role("alert")).to_contain_text("has its lower end above its upper one")
    check_screen(page)
    limit.get_by_label("At least").fill("21")
    save(page)
    expect(limit).to_contain_text(f"{COLUMN} is from 21 to 100")
    expect(button(limit, "Change it")).to_be_focused()
    decisions = {each["action"]: each for each in service.call("GET", f"/models/{model}/decisions")["items"]}
    assert [(rule["min"], rule["max"]) for rule in decisions["repair"]["rules"]] == [(21, 100)]

    button(page, "Retrain").click()
    expect(page.locator(".title .badge").first).to_have_text("version 2")
    open_tab(page, "Files")
    drop_file(page, "next.csv", "")
    expect(page.get_by_role("alert")).to_be_visible()
    with page.expect_download() as download:
        drop_file(page, "next.csv", f"{COLUMN},pressure\n20,-999\n21,120\n")
    assert download.value.suggested_filename == "next-cleaned.csv"
    assert pl.read_csv(download.value.path()).rows() == [(None, -999), (21, 120)]
    assert [fault for fault in page.faults if "422" not in fault] == []


def test_rules_are_added_edited_moved_adopted_rejected_and_removed(page, service, table):
    model = service.train(table)
    page.goto(f"{service.url}/#/models/{model}/rules")
    button(lines(page, "Applied").filter(has_text=COLUMN), "Reject").press("Enter")
    expect(lines(page)).to_contain_text([f"Rejected: {COLUMN}"])
    button(lines(page, "Applied"), "Adopt").press("Enter")
    expect(card(page, "Applied")).to_have_count(0)
    expect(button(page, "Add a rule")).to_be_focused()

    page.keyboard.press("Enter")
    page.get_by_label("Kind of rule").select_option("map")
    page.get_by_role("combobox", name="Column").select_option("city")
    button(page, "Add a spelling").click()
    for at, (written, meant) in enumerate([(CELL, "Paris"), (CELL, "007")]):
        page.get_by_label("Written").nth(at).fill(written)
        page.get_by_label("Meant").nth(at).fill(meant)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("names the same thing twice")
    check_screen(page)
    page.get_by_label("Written").last.fill("__proto__")
    save(page)
    button(lines(page).last, "Up").press("Enter")
    expect(lines(page)).to_contain_text(["Rejected", f"In city, {CELL} means Paris", "In pressure"])
    expect(button(lines(page).nth(1), "Up")).to_be_focused()
    assert stated(service, model)[1]["values"] == {CELL: "Paris", "__proto__": "007"}
    expect(page.locator(".retrain")).to_contain_text("Retrain to apply 3 changes.")

    button(lines(page).last, "Edit").click()
    page.get_by_label("Value", exact=True).fill("0")
    save(page)
    button(lines(page).nth(1), "Remove").click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(lines(page)).to_have_count(2)
    assert stated(service, model)[1] == {"kind": "missing", "column": "pressure", "values": [0]}
    check_screen(page)
    open_tab(page, "Result")
    expect(page.get_by_role("group", name="Rule").filter(has_text=COLUMN)).to_contain_text("Rule rejected")
    assert page.faults == []


def test_every_kind_of_rule_survives_import_its_form_and_export(page, service, table):
    assert {each["kind"] for each in EACH_KIND} == set(RULES.json_schema()["items"]["discriminator"]["mapping"])
    model = service.train(table, rules=[AGE | {"max": 99}])
    page.goto(f"{service.url}/#/models/{model}/rules")
    for content, words in (("{", "holds a list in JSON"), ([{"kind": "range", "column": "net"}], "needs a min or")):
        choose_file(page, "Import a file", content)
        expect(page.get_by_role("alert")).to_contain_text(words)
    choose_file(page, "Import a file", [*EACH_KIND, AGE | {"max": 1, "status": "offered"}])
    expect(page.get_by_role("dialog")).to_contain_text("is from 0 to 99")
    button(page, "Replace the rules").click()
    expect(lines(page)).to_have_count(len(EACH_KIND))
    for line in lines(page).all():
        button(line, "Edit").click()
        check_screen(page)
        save(page)
    assert json.loads(saved(page, button(page, "Export")).read_text()) == stated(service, model) == EACH_KIND


def test_a_stale_tab_overwrites_nothing(page, service, table):
    model = service.train(table, rules=[AGE])
    page.goto(f"{service.url}/#/models/{model}/rules")
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")  # as in a tab that was left
    button(page, "Edit").click()
    page.get_by_label("At most").fill("110")
    service.call("PUT", f"/models/{model}/rules", json=[AGE, CITY])
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Someone has just changed the rules")
    save(page)
    assert stated(service, model) == [AGE | {"max": 110}, CITY]

    button(lines(page).first, "Edit").click()
    service.call("PUT", f"/models/{model}/rules", json=[AGE | {"max": 90}])
    for words in ("just changed", "changed or removed that rule"):
        button(page, "Save").click()
        expect(page.get_by_role("alert")).to_contain_text(words)
    assert stated(service, model) == [AGE | {"max": 90}]


def test_a_reviewers_key_reads_the_rules(page, tmp_path):
    with Service(tmp_path, api_key="k" * 32) as service:
        service.train(service.upload(people()), name="read", rules=[AGE])
        key = service.call("POST", "/keys", json={"name": "ann", "role": "review", "models": ["read"]})["key"]
        page.add_init_script(f"sessionStorage.setItem('chowline-key', {json.dumps(key)})")
        page.goto(f"{service.url}/#/models/read/rules")
        expect(lines(page)).to_contain_text([f"{COLUMN} is from 0 to 120by (service key)"])
        expect(page.get_by_role("button")).to_have_text(["Export"])
        expect(page.get_by_label("Import a file")).to_have_count(0)


def test_a_table_is_audited_with_no_target(page, service):
    page.goto(service.url)
    drop_file(page, "people.csv", people())
    page.get_by_text("More settings").click()
    page.get_by_label("Kind of model").select_option("trees")
    page.get_by_label("Column to predict").select_option(label="None: only audit the table")
    expect(page.get_by_label("Kind of model")).to_be_hidden()
    choose_file(page, "Choose a rules file", [CITY])
    expect(page.get_by_role("group", name="Rules")).to_contain_text(f"{CELL} means Paris")
    check_screen(page)
    button(page, "Audit").click()
    expect(page.locator(".title")).to_contain_text("An audit of 6 columns")
    tabs = ["Result", "Review", "Rules", "Screen", "Versions", "History", "Files"]
    expect(page.locator(".tabs a")).to_have_text(tabs)

    open_tab(page, "Review")
    row = page.get_by_role("listitem", name="Row 0", exact=True)
    expect(row.locator(".verdict button")).to_have_text(["Trust", "Drop"])
    button(row, "Trust").click()
    expect(page.locator(".retrain")).to_contain_text("1 decision saved")
    button(page, "Retrain").click()
    expect(page.locator(".title .badge").first).to_have_text("version 2")
    for tab in tabs:
        open_tab(page, tab)
        expect(page.locator(".problem:visible")).to_have_count(0)
        assert not re.search(r"null|undefined|NaN|Predicts|ONNX|plain fit|[Ll]abels", page.inner_text("main")), tab
        check_screen(page)

    typed = pl.read_parquet(saved(page, button(page.get_by_role("group", name="Typed table"), "Parquet")))
    assert (typed[0, COLUMN], typed[1, "city"], typed[5, "pressure"], typed.height) == (3830, "Paris", None, 300)
    cells = pl.read_csv(saved(page, button(page.get_by_role("group", name="Changed cells"), "CSV")))
    assert cells.select("row", "column", "repair", "applied").row(0) == (1, "city", "Paris", True)
    open_tab(page, "Screen")
    drop_file(page, "next.csv", people())
    expect(card(page, "next.csv")).to_be_visible()
    assert page.faults == []
