"""What the console says when something is wrong, in words that its user can act on."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.browser import button, drop_file, open_tab
from tests.harness import Service, free_port, small_table

RAW_ID = re.compile(r"(ds|mdl|job)_[0-9a-f]{8}")
SAY = """async ([text, settings]) => {
  const { message } = await import("./console/lib/messages.js");
  const { el } = await import("./console/lib/dom.js");
  return el("p", message(text, { settings })).textContent;
}"""


def named_upload(service, name, content):
    return service.call("POST", "/datasets", params={"name": name}, content=content)["id"]


def test_the_first_page_says_when_the_service_is_gone_or_wants_a_key(page, tmp_path):
    port = free_port()
    with Service(tmp_path, workers=0, port=port) as service:
        service.submit(service.upload(), name="awaited")
        page.goto(service.url)
        expect(page.get_by_text("queued")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.get_by_text("queued")).to_be_hidden()
    with Service(tmp_path, workers=0, port=port):
        expect(page.get_by_text("queued")).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
    with Service(tmp_path, workers=0, port=port, api_key="open-sesame"):
        page.get_by_label("API key").fill("open-sesame")
        page.keyboard.press("Enter")
        expect(page.get_by_text("queued")).to_be_visible()


def test_the_first_page_says_when_an_answer_never_comes(page, service):
    page.clock.install()
    page.goto(service.url)
    expect(page.locator(".drop-zone")).to_be_visible()
    page.route("**/jobs?*", lambda route: None)
    with page.expect_request("**/jobs?*"):
        page.clock.fast_forward(2_000)
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")


def test_messages_give_names_and_not_ids(page, service):
    table = named_upload(service, "january.csv", small_table())
    narrow = named_upload(service, "narrow.csv", pl.read_csv(small_table(seed=1).encode()).drop("b").write_csv())
    page.goto(f"{service.url}/#/datasets/{table}")
    page.get_by_text("More settings").click()
    page.get_by_role("combobox", name="Test table").select_option(narrow)
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("The test table narrow.csv lacks b.")

    model = service.train(table, name="named-in-messages")
    service.call("PUT", f"/models/{model}/pin")
    page.goto(f"{service.url}/#/models/{model}/downloads")
    service.call("DELETE", f"/datasets/{table}")
    button(page.get_by_role("group", name="Cleaned table"), "Parquet").click()
    expect(page.locator("#notices")).to_contain_text("has been deleted")
    expect(page.locator("body")).not_to_contain_text(RAW_ID)

    page.goto(f"{service.url}/#/datasets/{table}")
    expect(page.get_by_role("alert")).to_have_text("This dataset does not exist. It may have been deleted.")
    service.upload()
    page.get_by_role("link", name="Tables").click()
    expect(page.locator(".lines strong").first).to_contain_text("Table of")


def test_advice_leads_to_its_control_or_is_not_given(page, service):
    table = pl.read_csv(small_table(200).encode()).with_columns(told=pl.col("label") + "!")
    model = service.train(service.upload(table.write_csv()), name="leaky")
    page.goto(f"{service.url}/#/models/{model}")
    page.locator(".finding", has_text="Untick it").get_by_role("link", name="Change the settings").click()
    expect(page.get_by_label("Use told")).to_be_checked()
    expect(page.get_by_label("Model name")).to_have_value("leaky")

    page.go_back()
    open_tab(page, "Quality")
    latin = table.with_columns(colour=pl.lit("marrón")).write_csv().encode("windows-1252")
    page.set_input_files("input[type=file]", {"name": "t.csv", "mimeType": "text/csv", "buffer": latin})
    expect(page.locator(".warnings")).to_contain_text("not Unicode")
    expect(page.locator(".warnings")).not_to_contain_text(re.compile("state its|Encoding"))
    page.get_by_role("link", name="Models").click()
    page.get_by_text("How to read the file").click()
    page.get_by_label("Encoding").fill("ascii")
    drop_file(page, "t.csv", "a,b\né,1\n")
    expect(page.get_by_role("alert")).to_contain_text("state its “Encoding”")


@pytest.mark.parametrize(
    ("text", "settings", "said"),
    [
        ("It is day first. Set `day_first` if that is wrong.", [], "It is day first."),
        ("Not ascii. Save it as UTF-8, or state its `encoding`.", [], "Not ascii. Save it as UTF-8."),
        ("Taken as classes; `task` can say otherwise.", ["task"], "Taken as classes; “Task” can say otherwise."),
        ("`a. b` lacks `c`. Give another `test_dataset_id`, or use `ignore`.", [], "a. b lacks c."),
        ("It is text. Train with it in `ignore`, or use the model file.", [], "It is text. Use the model file."),
        ("`task` is 1.5; `name` is `x; y`. One ` is odd", [], "task is 1.5; name is x; y. One ` is odd"),
    ],
)
def test_only_advice_that_cannot_be_followed_is_cut_from_a_message(page, service, text, settings, said):
    page.goto(service.url)
    assert page.evaluate(SAY, [text, settings]) == said
