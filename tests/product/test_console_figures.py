"""The console says what its figures stand on, and keeps them in view."""

import re

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from tests.browser import PHONE, card, check_screen, drop_file, open_tab
from tests.harness import small_table

UPPERMOST = """(part) => {
  const { x, y, width, height } = part.getBoundingClientRect();
  return part.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


def visits(rows=200, seed=0):
    row = pl.int_range(rows)
    return pl.read_csv(small_table(rows, seed).encode()).with_columns(
        visit_id=row, day=pl.date(2024, 1, 13) + pl.duration(days=row), site=row % 9, size=row % 3 + 1, ward=row % 4
    )


def test_the_result_shows_what_the_model_was_told(page, service):
    table = service.call("POST", "/datasets?name=visits.csv", content=visits().write_csv())["id"]
    roles = {"time_column": "day", "group_column": "site", "weight_column": "size"}
    model = service.train(table, **roles, ignore=["colour"], column_types={"ward": "category"}, class_weight={"no": 2})
    page.goto(f"{service.url}/#/models/{model}")
    told = card(page, "What the model was told")
    expect(told).to_be_visible()
    assert dict(zip(*(told.locator(part).all_inner_texts() for part in ("dt", "dd")), strict=True)) == {
        "Table": "visits.csv",
        "Test table": "None",
        "Column that names each row": "None",
        "Time column": "day",
        "Group column": "site",
        "Weight column": "size",
        "Left out": "colour, visit_id",
        "Read as": "ward as category",
        "Class weights": "no × 2",
        "Kind of model": "Linear",
    }
    check_screen(page)
    assert page.faults == []


def test_figures_say_their_threshold_and_their_weights_and_so_does_a_prediction(page, service):
    table, test = (service.upload(visits(seed=seed).write_csv()) for seed in (0, 1))
    model = service.train(table, name="weighted", weight_column="size", test_dataset_id=test)
    page.goto(f"{service.url}/#/models/{model}")
    basis = page.locator(".basis")
    expect(basis).to_have_text(re.compile(r"\(threshold 0.5\)\. Figures are weighted by size"))
    open_tab(page, "Predict")
    expect(page.locator("main")).not_to_contain_text("threshold")

    service.call("PUT", f"/models/{model}/threshold", json={"threshold": 0.2, "positive_class": "no"})
    page.reload()
    expect(card(page, "Predicted")).to_contain_text("predicts no from a probability of 0.2 up")
    open_tab(page, "Quality")
    expect(basis).to_contain_text("(threshold 0.5), though this version now predicts no from a probability of 0.2 up")
    drop_file(page, "even.csv", visits(seed=2).drop("size").write_csv())
    expect(basis).to_contain_text("predicting no from a probability of 0.2 up. Every row counts the same.")

    second = service.train(table, name="weighted", weight_column="size")
    service.call("DELETE", f"/models/{second}/threshold")
    page.goto(f"{service.url}/#/models/{second}/versions")
    expect(basis).to_contain_text([re.compile(r"Version 2: .*threshold 0\.5"), re.compile(r"Version 1: .* 0\.2 up")])


def test_a_table_that_was_appended_is_marked_as_trained_on(page, service):
    first = service.train(service.upload(small_table()), name="two-months")
    page.goto(f"{service.url}/#/models/{first}")
    page.get_by_role("link", name="Retrain on another table").click()
    expect(page.get_by_label("Add its rows")).to_be_in_viewport()
    page.get_by_label("Add its rows").check()
    drop_file(page, "february.csv", small_table(seed=2))
    expect(page.locator(".title")).to_contain_text("version 2")
    open_tab(page, "Versions")
    expect(page.get_by_label("On the rows of")).to_contain_text("february.csv, 80 rows (trained on)")
    expect(page.get_by_label("On the rows of")).to_contain_text("unnamed + february.csv")
    expect(card(page, "beside version 1")).not_to_contain_text("Task")  # a retrain only states what `auto` chose


def test_an_interval_has_the_digits_to_hold_its_prediction(page, service):
    rows = "".join(f"{x},{10_133_200 + x / 50 + (x % 3 - 1) / 100:.2f}\n" for x in range(100))
    model = service.train(service.upload(f"x,y\n{rows}"), target="y")
    page.goto(f"{service.url}/#/models/{model}/predict")
    expect(page.locator("#answer")).to_contain_text("interval")
    shown = re.findall(r"10,133,[\d.]+", page.locator("#answer").inner_text())
    prediction, low, high = (float(each.replace(",", "")) for each in shown)
    assert low < prediction < high


@pytest.fixture(scope="module")
def wide(service):
    """70 columns and 10 classes."""
    rng = np.random.default_rng(0)
    x, classes = rng.normal(size=(300, 70)).round(2), np.arange(300) % 10
    x[np.arange(300), classes] += 5
    table = pl.DataFrame(x, [f"c{at}" for at in range(70)]).with_columns(pl.Series("label", classes))
    return service.train(
        service.upload(table.with_columns(label=pl.format("kind {}", "label")).write_csv()), filter=False
    )


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 600}])
def test_the_answer_and_its_errors_stay_in_view_from_the_last_column(page, service, wide, size):
    page.set_viewport_size(size)
    page.goto(f"{service.url}/#/models/{wide}/predict")
    page.get_by_text("Show all 70 columns").click()
    cell = page.get_by_label("c69")
    for typed, part in (("1", "strong"), ("1e9", ".warnings"), ("much", ".problem")):
        cell.fill(typed)
        expect(page.locator(f"#answer {part}")).to_be_in_viewport(ratio=0.99)
        expect(cell).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#answer")).to_have_text("Column c69: much is not a number.")
    for name in ("c30", "c0"):  # and the answer covers no cell that has the focus
        page.get_by_label(name, exact=True).focus()
        assert page.get_by_label(name, exact=True).evaluate(UPPERMOST)


def test_a_scrolled_confusion_table_keeps_its_labels(page, service, wide):
    page.set_viewport_size(PHONE)
    page.goto(f"{service.url}/#/models/{wide}/quality")
    frame = card(page, "Classes").locator(".sideways")
    frame.evaluate("frame => { frame.style.maxHeight = '12rem'; frame.scrollIntoView(); frame.scrollTo(9999, 9999) }")
    assert frame.evaluate("frame => frame.scrollLeft > 200 && frame.scrollTop > 100")
    for label in (page.get_by_role("rowheader", name="kind 9"), page.get_by_role("columnheader", name="Precision")):
        assert label.evaluate(UPPERMOST)
