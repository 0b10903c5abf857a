from playwright.sync_api import expect

from tests.browser import PHONE, card, check_screen, open_tab
from tests.harness import small_table


def test_the_history_says_why_a_version_serves_and_who_changed_a_label(page, service, dataset_id):
    test_id = service.upload(small_table(200, seed=1))
    first = service.train(dataset_id, name="chronicled", test_dataset_id=test_id)
    for row, label in ((0, "<b>maybe</b>"), (5, "no")):
        decision = {"row": row, "action": "relabel", "label": label}
        service.call("PATCH", "/models/chronicled/decisions", json={"decisions": [decision]})
    service.call("DELETE", f"/datasets/{test_id}")
    service.train(dataset_id, name="chronicled")

    page.goto(f"{service.url}/#/models/{first}/versions")
    expect(card(page, "Which version serves")).to_contain_text("test table has been deleted, so each new version is")
    expect(card(page, "Version 1 beside version 2")).to_contain_text("(since deleted)")
    page.faults.clear()  # the request for that table's name
    open_tab(page, "History")
    expect(card(page, "What serves, and why")).to_contain_text("Version 2 was held back. It could not be compared.")
    events = card(page, "Who did what").get_by_role("listitem")
    expect(events).to_have_count(7)
    check_screen(page)
    page.get_by_label("Show").select_option("Decisions")
    expect(events).to_have_count(2)
    page.get_by_label("Decisions on row").fill("5")
    page.keyboard.press("Enter")
    expect(events.locator(".event")).to_have_text(["Relabelled row 5 as no."])

    page.set_viewport_size(PHONE)
    page.goto(f"{service.url}/#/models/{first}/review?show=decided")
    page.get_by_role("listitem", name="Row 0", exact=True).get_by_role("link", name="Who decided").click()
    expect(events.locator(".event")).to_have_text(["Relabelled row 0 as <b>maybe</b>."])
    expect(events).to_contain_text("(local)")
    check_screen(page)
    assert page.faults == []
