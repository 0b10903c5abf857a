"""The console after the first model: findings, figures, thresholds, versions, explanations and screening."""

import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.browser import button, card, check_screen, drop_file, open_tab, saved
from tests.harness import Service, small_table
from tests.product.tables import BROKEN, COLUMN, TARGET, YES, unruly
from tests.service.checks import assert_problem


@pytest.fixture(scope="module")
def model(service):
    return service.train(service.upload(unruly().write_csv()), target=TARGET)


def test_findings_lead_the_result_and_link_to_their_rows(page, service, model):
    findings = service.call("GET", f"/models/{model}/findings")["items"]
    page.goto(f"{service.url}/#/models/{model}")
    expect(page.locator(".finding h3")).to_have_text([each["text"].replace("`", "") for each in findings])
    assert page.locator(".finding .plot").count() == sum(each["plot"] is not None for each in findings)
    assert "finding" in page.locator(".card").first.get_attribute("class")
    expect(page.get_by_text("The filter's rounds")).to_have_count(0)
    expect(card(page, "Beside a plain fit")).to_contain_text(service.call("GET", f"/models/{model}")["metrics"]["text"])
    check_screen(page)
    page.locator(".finding").filter(has_text=re.compile("9,?999")).get_by_role("link", name="See 1 row").click()
    expect(page.locator(".row h2")).to_have_text([f"Row {BROKEN}"])

    open_tab(page, "Files")
    assert "Audit of" in saved(page, button(page, "HTML")).read_text()
    assert page.faults == []


def test_a_disputed_group_leads_to_the_adversary_setting(page, service):
    table = pl.read_csv(small_table(600).encode())
    group = pl.DataFrame({"a": [2 + row / 400 for row in range(40)], "b": [-1 - row % 7 / 70 for row in range(40)]})
    table = pl.concat([table, group.with_columns(colour=pl.lit("red"), label=pl.lit("no"))])
    model = service.train(service.upload(table.write_csv()), hypothesis="auto", name="disputed")
    page.goto(f"{service.url}/#/models/{model}")
    page.get_by_role("link", name="train again with").click()
    expect(page.get_by_label("Bad rows come from").locator(":checked")).to_have_text("An adversary")
    expect(page.get_by_label("Model name")).to_have_value("disputed")


def test_a_file_is_evaluated_and_a_threshold_is_chosen_on_it(page, service, model):
    page.goto(f"{service.url}/#/models/{model}/quality")
    definitions, later = service.call("GET", "/metric-definitions"), unruly(90).write_csv()
    expect(card(page, "Metrics")).to_contain_text(definitions["auc"]["meaning"])
    drop_file(page, "<b>later.csv", later)
    expect(page.locator(".source[aria-pressed=true]")).to_have_text("<b>later.csv90 rows")
    evaluation = service.call("POST", f"/models/{model}/evaluate", content=later)
    expect(page.locator(".metrics td").first).to_have_text(f"{evaluation['metrics']['error']:.1%}")
    expect(page.locator(".count")).to_have_text([str(rows) for line in evaluation["confusion"] for rows in line])
    expect(card(page, "Calibration").locator("circle")).to_have_count(len(evaluation["calibration"]))
    check_screen(page)

    plot = card(page, "Threshold").get_by_role("img")
    plot.click(position={"x": 0.9 * plot.bounding_box()["width"], "y": 50})
    shown = float(card(page, "Threshold").locator("strong").inner_text())
    button(page, "Use this threshold").click()
    expect(button(page, "Back to the likeliest class")).to_be_visible()
    assert 0.7 < shown == pytest.approx(service.call("GET", f"/models/{model}")["threshold"], abs=1e-3)
    button(page, "Back to the likeliest class").click()
    expect(button(page, "Back to the likeliest class")).to_have_count(0)
    assert service.call("GET", f"/models/{model}")["threshold"] is None
    assert page.faults == []


def test_a_worse_version_says_why_it_is_held_back_and_can_be_deleted(page, service, dataset_id):
    first = service.train(dataset_id, name="gated-in-console", test_dataset_id=service.upload(small_table(200, seed=1)))
    second = service.train(dataset_id, name="gated-in-console", ignore=["a"])
    reason = service.call("GET", f"/models/{second}")["gate"]["reason"].replace("`", "")
    page.goto(f"{service.url}/#/models/{second}")
    warning = page.locator("p.warnings", has_text="held back")
    expect(warning).to_contain_text(reason.removesuffix(" Pin it to serve it anyway."))
    expect(warning).not_to_contain_text("Pin it")  # the button there is "Serve version 2"
    page.get_by_role("link", name="Compare the versions").click()
    line = page.get_by_role("listitem", name="Version 2")
    expect(line.locator(".badge")).to_have_text("held back")
    comparison = card(page, "Version 2 beside version 1")
    expect(comparison.get_by_role("heading", name="On the same")).to_have_text("On the same 200 rows worse")
    expect(comparison.locator(".points code").get_by_text("a", exact=True).first).to_be_visible()
    check_screen(page)
    page.get_by_label("On the rows of").select_option(
        service.call("GET", f"/models/{first}")["spec"]["test_dataset_id"]
    )
    expect(page.locator("#compare-on [selected]")).to_contain_text("200 rows")

    button(line, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.locator(".title")).to_contain_text("version 1")
    expect(line).to_have_count(0)
    assert service.http.get(f"/models/{second}").status_code == 404
    assert page.faults == []


def test_a_prediction_is_explained_and_typed_numbers_keep_the_tables_notation(page, service):
    lines = [f"{f'{1000 * x + 97:,}'.replace(',', '.')};{x % 7},5;{2 * x + x % 3}" for x in range(1, 200)]
    model = service.train(service.upload("\n".join(["people;rate;y", *lines])), target="y")
    page.goto(f"{service.url}/#/models/{model}/predict")
    page.get_by_label("rate").fill("2,5")
    for typed, expected in (("76.097", r"^15\d\."), ("20097", r"^4\d\.")):
        page.get_by_label("people").fill(typed)
        expect(page.locator("#answer strong")).to_have_text(re.compile(expected))
    expect(page.locator("#answer")).to_contain_text(re.compile(r"90% interval: [\d.]+ to [\d.]+"))
    expect(page.locator("#why li").first).to_contain_text(re.compile(r"people 20097-1\d\d"))
    check_screen(page)


def test_a_file_is_screened(page, service, model):
    page.goto(f"{service.url}/#/models/{model}/screen")
    drop_file(page, "same.csv", unruly().drop(TARGET).write_csv())
    expect(card(page, "same.csv").locator(".badge")).to_have_text("passed")
    expect(page.locator(".flagged tbody tr").first).to_contain_text(f"{BROKEN}Broken cell")
    drop_file(page, "shifted.csv", unruly().with_columns(pl.col(COLUMN) + 3, pl.lit(YES).alias(TARGET)).write_csv())
    expect(card(page, "shifted.csv").locator(".badge")).to_have_text("did not pass")
    expect(card(page, "Columns that have drifted")).to_contain_text(COLUMN)
    check_screen(page)
    assert page.faults == []


def test_every_tab_opens_for_the_models_of_the_first_release(page, tmp_path):
    service = Service(tmp_path, "api", redis_url=f"unix://{tmp_path}/absent.sock")
    shutil.copytree(Path(__file__).parents[1] / "service/stored/0.1.0/store", service.store)
    with service:
        models = {model["task"]: model for model in service.call("GET", "/models")["items"]}
        for model in models.values():
            page.goto(f"{service.url}/#/models/{model['id']}")
            expect(page.get_by_text("older than findings")).to_be_visible()
            for tab, shown in (("Quality", ".metrics"), ("Predict", "#answer .headline"), ("Versions", ".lines")):
                open_tab(page, tab)
                expect(page.locator(shown).first).to_be_visible()
                expect(page.get_by_role("alert")).to_have_count(0)
            for part in ("findings", "audit"):
                assert_problem(service.http.get(f"/models/{model['id']}/{part}"), 409, "retrain")


def test_a_name_whose_versions_are_all_held_back_can_be_made_to_serve(page, service, dataset_id):
    first = service.train(dataset_id, name="stranded", test_dataset_id=service.upload(small_table(200, seed=1)))
    worse = [service.train(dataset_id, name="stranded", ignore=["a"]) for _ in range(2)]
    service.call("DELETE", f"/models/{first}")
    page.goto(f"{service.url}/#/models/{worse[0]}")
    page.get_by_role("link", name="no version is serving").click()
    expect(page.get_by_role("heading", name="On the same 200 rows")).to_be_visible()
    button(page, "Serve version 2").click()
    expect(page.locator(".title")).to_contain_text("serving, pinned")
