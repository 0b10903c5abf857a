"""The review tab in Chromium, mostly with a second reviewer."""

import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.browser import button, check_screen, drop_file, open_tab
from tests.harness import Service, small_table
from tests.product.tables import BROKEN, CELL, FLIPPED, damaged

WRONG = 30
ACCEPT = re.compile(r"Accept \d+ suggested")


@pytest.fixture(scope="module")
def classes(service):
    return service.upload(damaged().write_csv())


@pytest.fixture(scope="module")
def prices(service):
    """Near 1,000,237, where four digits say nothing."""
    rows = "".join(f"{x},{1_000_177 + 2 * x + (x % 3 - 1) / 10 + 900 * (x == WRONG)}\n" for x in range(100))
    return service.upload(f"x,y\n{rows}")


def review(page, service, model, query=""):
    page.goto(f"{service.url}/#/models/{model}/review?{query}")
    expect(page.locator(".retrain")).to_be_visible()
    return page


def row_of(page, row):
    return page.get_by_role("listitem", name=f"Row {row}", exact=True)


def press(within, name, pressed=True):
    button(within, name).click()
    expect(button(within, name)).to_have_attribute("aria-pressed", str(pressed).lower())


def said(decisions):
    return {each.get("finding", each["row"]): each["label"] or each.get("cells", each["action"]) for each in decisions}


def stored(service, model):
    return said(service.call("GET", f"/models/{model}/decisions")["items"])


def stop_hearing(page):
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")  # as in a tab that was left


def await_version(page, version):
    expect(page.locator(".title .badge").first).to_have_text(f"version {version}")


def test_two_reviewers_across_a_retrain(page, service, classes):
    model = service.train(classes, name="two-reviewers")
    ann, bob = (
        review(page, service, model, "show=flagged"),
        review(page.context.new_page(), service, model, "show=flagged"),
    )
    press(row_of(ann, BROKEN), "Drop")
    button(ann, "Retrain").dblclick()
    await_version(ann, 2)
    press(row_of(bob, FLIPPED[0]), "Drop")
    open_tab(ann, "Review")
    expect(row_of(ann, BROKEN)).to_have_count(0)
    ann.locator("#show-flagged").click()
    press(row_of(ann, FLIPPED[1]), "Trust")
    expect(ann.locator(".retrain")).to_contain_text("3 decisions saved. Retrain to apply 2 changes.")

    button(bob, "Retrain").click()
    await_version(bob, 3)
    versions = service.call("GET", "/models?name=two-reviewers")
    assert versions["total"] == 3
    assert said(versions["items"][0]["spec"]["decisions"]) == {BROKEN: "drop", FLIPPED[0]: "drop", FLIPPED[1]: "trust"}

    open_tab(bob, "Versions")
    button(bob, "Roll back to version 1").dblclick(delay=300)
    expect(bob.locator(".title")).to_contain_text("version 1 is serving")
    assert service.call("GET", "/models/two-reviewers/pin")["pinned"]
    assert page.faults == []


def test_accepting_suggestions_spares_what_another_has_decided(page, service, classes):
    model = service.train(classes)
    ann, bob = review(page, service, model, "show=wrong_label"), page.context.new_page()
    stop_hearing(review(bob, service, model, "show=wrong_label"))
    press(row_of(ann, FLIPPED[0]), "Trust")
    with bob.expect_response("**/decisions") as answer:
        bob.get_by_role("button", name=ACCEPT).click()
    assert FLIPPED[0] in said(answer.value.request.post_data_json["decisions"])
    assert [stored(service, model)[row] for row in FLIPPED] == ["trust", "no"]
    expect(button(row_of(ann, FLIPPED[1]), "Relabel as")).to_have_attribute("aria-pressed", "true")


def test_a_row_shows_the_label_that_is_stored(page, service, prices):
    model = service.train(prices, target="y")
    row = row_of(review(page, service, model, "show=wrong_label"), WRONG)
    box, relabel = row.get_by_label("New label"), button(row, "Relabel as")
    assert float(box.input_value()) == pytest.approx(1_000_237, abs=0.5)
    for label in (11111, 111111):
        box.fill(str(label))
        expect(relabel).to_have_attribute("aria-pressed", "false")
        press(row, "Relabel as")
        assert stored(service, model) == {WRONG: label}
    box.fill("5")
    box.press("Enter")
    expect(relabel).to_have_attribute("aria-pressed", "true")
    assert stored(service, model) == {WRONG: 5}

    page.route("**/decisions", lambda route: route.abort(), times=1)
    box.fill("6")
    relabel.click()
    expect(page.locator("#notices")).to_contain_text("does not answer")
    expect(box).to_have_value("5")

    press(row, "Relabel as", pressed=False)
    box.fill("222222")
    page.get_by_role("button", name=ACCEPT).click()
    expect(relabel).to_have_attribute("aria-pressed", "true")
    assert float(box.input_value()) == stored(service, model)[WRONG] == pytest.approx(1_000_237, abs=0.5)

    button(row, "Drop").dblclick(delay=300)
    expect(button(row, "Drop")).to_have_attribute("aria-pressed", "true")
    open_tab(page, "Result")
    assert stored(service, model) == {WRONG: "drop"}


def test_a_finding_is_decided_and_a_cell_corrected(page, service, classes):
    model = service.train(classes)
    finding = service.call("GET", f"/models/{model}/rows?row={BROKEN}")["items"][0]["finding"]
    review(page, service, model).get_by_text("Decide on many rows at once").click()
    queue = service.call("GET", f"/models/{model}/rows?order=review&limit=20")["items"]
    expect(page.locator(".row h2")).to_have_text([f"Row {item['row']}" for item in queue])
    page.locator(f"a[href$='{finding}']").click()
    press(page, "Drop these rows")
    assert stored(service, model) == {finding: "drop"}
    press(page, "Drop these rows", pressed=False)

    row = row_of(page, BROKEN)
    row.press("c")
    page.keyboard.type("much\n")
    expect(page.locator("#notices")).to_contain_text("is not a number")
    check_screen(page)
    row.get_by_label("New a").fill("1.25")
    button(row, "Save").click()
    expect(row.locator("ins")).to_have_text("1.25")
    press(row, "Trust")
    press(row, "Trust", pressed=False)
    assert stored(service, model) == {BROKEN: {"a": "1.25"}}
    row.press("c")
    page.keyboard.type("9999\n")
    expect(row.locator("mark")).to_have_text("9999")
    assert stored(service, model) == {}


def test_a_failed_retrain_leads_back_and_another_table_takes_the_review(page, service, classes):
    model, table = service.train(classes), damaged()
    every_yes = [{"row": row, "action": "drop"} for row in (table["label"] == "yes").arg_true()]
    service.call("PATCH", f"/models/{model}/decisions", json={"decisions": every_yes})
    button(review(page, service, model), "Retrain").click()
    page.get_by_role("link", name="Back to the review").click()
    service.call("PATCH", f"/models/{model}/decisions", json={"undo": [each["row"] for each in every_yes[2:]]})
    expect(page.locator("#show-decided")).to_have_text("Decided one by one2")

    page.get_by_text("Retrain on another table").click()
    drop_file(page, "later.csv", table.slice(2).reverse().write_csv())
    await_version(page, 2)
    open_tab(page, "Review")
    expect(page.locator(".retrain")).to_contain_text("with no row here: 1.")

    page.get_by_text("Retrain on another table").click()
    page.get_by_label("Add its rows").check()
    drop_file(page, "more.csv", table.head(2).select(pl.nth(3, 2, 1, 0)).write_csv())
    await_version(page, 3)
    open_tab(page, "Review")
    expect(page.locator(".retrain")).to_have_text("2 decisions saved. This version has them all.Retrain")
    expect(page.get_by_text("is newer")).to_have_count(0)
    expect(review(page, service, model).locator(".warnings")).to_contain_text("table and settings of version 1")


def test_a_review_stored_by_the_release_opens_and_goes_on(page, tmp_path):
    service = Service(tmp_path, "api", redis_url=f"unix://{tmp_path}/absent.sock")
    shutil.copytree(Path(__file__).parents[1] / "service/stored/0.1.0/store", service.store)
    with service:
        row = row_of(review(page, service, "linear@1", "show=decided"), 0)
        expect(button(row, "Relabel as")).to_have_attribute("aria-pressed", "true")
        expect(row.get_by_label("New label").locator(":checked")).to_have_text("no")
        press(row, "Drop")
        assert stored(service, "linear@2") == {0: "drop"}

        expect(button(review(page, service, "trees"), "Retrain")).to_be_enabled()  # with no decision, for its findings


def test_choosing_another_class_for_a_relabelled_row_saves_it(page, service, classes):
    model = service.train(classes, target="colour")
    row = row_of(review(page, service, model, "show=flagged"), BROKEN)
    row.get_by_label("New label").select_option(label="red")
    press(row, "Relabel as")
    with page.expect_response("**/decisions"):
        row.get_by_label("New label").select_option(label="blue")
    expect(button(row, "Relabel as")).to_have_attribute("aria-pressed", "true")
    assert stored(service, model) == {BROKEN: "blue"}

    press(row, "Drop")
    row.get_by_label("New label").select_option(label="green")  # it is not relabelled now, so this decides nothing
    open_tab(page, "Result")
    assert stored(service, model) == {BROKEN: "drop"}


def test_a_suggested_label_has_the_columns_precision(page, service, prices):
    row = row_of(review(page, service, service.train(prices, target="y"), "show=wrong_label"), WRONG)
    expect(row.get_by_label("New label")).to_have_value(re.compile(r"^100023\d(\.\d)?$"))


def test_the_rows_of_a_decided_finding_look_decided(page, service, classes):
    model = service.train(classes)
    finding = service.call("GET", f"/models/{model}/rows?row={FLIPPED[0]}")["items"][0]["finding"]
    review(page, service, model, f"finding={finding}")
    first, second = (row_of(page, row) for row in FLIPPED)
    press(page, "Drop these rows")
    expect(first).to_contain_text("dropped with its finding")
    expect(first.locator("dd").first).to_have_css("text-decoration-line", "line-through")
    expect(page.locator(".findings-to-decide .badge")).to_have_text("dropped")
    expect(page.get_by_role("button", name=ACCEPT)).to_have_count(0)
    press(second, "Trust")
    expect(second).not_to_contain_text("finding")

    page.locator("#show-flagged").click()
    expect(row_of(page, BROKEN)).not_to_contain_text("finding")
    expect(first).to_contain_text("dropped with its finding")
    service.call("PATCH", f"/models/{model}/decisions", json={"undo": [finding]})
    expect(first).not_to_contain_text("finding")


def test_a_number_is_read_as_its_column_writes_them(page, service):
    rows = "".join(f"{x},25;{1800 + x + 900 * (x == WRONG)},{x % 7}0\n" for x in range(100))
    model = service.train(service.upload(f"x;y\n{rows}"), target="y")
    row = row_of(review(page, service, model, "show=wrong_label"), WRONG)
    box = row.get_by_label("New label")
    for typed, label, shown in (("1,851", 1.851, "1.8510"), ("1.852", 1852, "1852"), ("1850,50", 1850.5, "1850.5")):
        box.clear()
        box.press_sequentially(f"{typed}\n")
        expect(box).to_have_value(shown)
        expect(button(row, "Relabel as")).to_have_attribute("aria-pressed", "true")
        assert stored(service, model) == {WRONG: label}
    row.get_by_title("Correct x").click()
    page.keyboard.type("30,125\n")
    expect(row.locator("ins").last).to_have_text("30.125")
    assert '"30,125","1850,5"' in service.http.get(f"/models/{model}/cleaned").text


def test_a_tab_that_was_left_deletes_no_newer_decision(page, service, classes):
    model = service.train(classes)
    row = row_of(review(page, service, model, "show=flagged"), BROKEN)

    def colleague(**decision):
        service.call("PATCH", f"/models/{model}/decisions", json={"decisions": [{"row": BROKEN, **decision}]})

    press(row, "Drop")
    stop_hearing(page)
    colleague(action="trust")
    button(row, "Drop").click()
    expect(page.locator("#notices")).to_contain_text("Someone has since decided on row 3")
    expect(button(row, "Trust")).to_have_attribute("aria-pressed", "true")
    press(row, "Trust", pressed=False)

    row.get_by_title("Correct a").click()
    colleague(action="correct", cells={"a": 1.5})
    button(row, "Save").click()
    expect(button(row, "Save")).to_have_count(0)
    assert stored(service, model) == {BROKEN: {"a": 1.5}}

    press(row_of(page, FLIPPED[0]), "Drop")  # which brings the page up to date
    row.get_by_title("Correct a").click()
    colleague(action="correct", cells={"a": 2.5})
    with page.expect_response("**/decisions") as answer:
        page.keyboard.type("9999\n")
    assert (answer.value.status, stored(service, model)[BROKEN]) == (409, {"a": 2.5})


def test_a_tab_that_was_left_asks_before_leaving_out_a_newer_table(page, service, classes):
    model = service.train(classes, name="left-open")
    press(row_of(review(page, service, model, "show=flagged"), BROKEN), "Drop")
    month = {"dataset_id": service.upload(small_table(100, 1)), "append": True}
    service.wait(service.call("POST", f"/models/{model}/retrain", json=month)["id"])
    button(page, "Retrain").click()
    expect(page.get_by_role("dialog")).to_contain_text("Version 2 was trained on another table")
    check_screen(page)
    button(page, "Cancel").click()
    assert service.call("GET", "/models/left-open")["rows"] == 300
    button(page, "Retrain").click()
    button(page, "Retrain without it").click()
    await_version(page, 3)
    expect(page.locator("main")).to_contain_text("which this retrain of version 1 leaves out")


def test_unmatched_decisions_are_shown_and_taken_back(page, service, classes):
    model = service.train(classes)
    decisions = [{"row": 0, "action": "correct", "cells": {"colour": CELL}}]
    decisions += [{"row": row, "action": "drop"} for row in range(1, 23)]
    service.call("PATCH", f"/models/{model}/decisions", json={"decisions": decisions})
    other = {"dataset_id": service.upload(small_table(100, 1))}
    second = service.wait(service.call("POST", f"/models/{model}/retrain", json=other)["id"])["model_id"]
    review(page, service, second).get_by_text("23 decisions with no row here").click()
    lines = page.locator(".unmatched li")
    expect(lines.first).to_contain_text(f"colour corrected to {CELL}")
    button(page, "Show more").click()
    expect(lines).to_have_count(23)
    check_screen(page)
    button(lines.first, "Take back").click()
    expect(lines.first).to_have_text(re.compile("^Row 1 of Table of .*: dropped"))
    assert stored(service, model) == dict.fromkeys(range(1, 23), "drop")
    assert page.faults == []
