"""What the console says before a deletion is what then happens."""

from playwright.sync_api import expect

from tests.browser import button, check_screen, open_tab
from tests.harness import small_table


def two_months(service, name):
    """Version 1 is trained on January, and version 2 on both months. Gives the tables' ids by their names."""
    tables = {
        month: service.call("POST", f"/datasets?name={name}-{month}", content=small_table(seed=seed))["id"]
        for seed, month in enumerate(("<b>jan", "feb", "test"))
    }
    service.train(tables["<b>jan"], name=name, test_dataset_id=tables["test"])
    job = service.call("POST", f"/models/{name}/retrain", json={"dataset_id": tables["feb"], "append": True})
    return tables | {"both": service.wait(job["id"])["spec"]["dataset_id"]}


def ask(page, service, table):
    page.goto(f"{service.url}/#/tables")
    button(page.get_by_role("listitem", name=table, exact=True), "Delete").click()
    return page.get_by_role("dialog").get_by_role("listitem")


def confirm(page):
    check_screen(page)
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def left(service, name, tables):
    versions = [model["version"] for model in service.call("GET", f"/models?name={name}")["items"]]
    return versions, [key for key, table in tables.items() if service.http.get(f"/datasets/{table}").is_success]


def test_a_plain_delete_names_the_versions_and_the_table_that_keep_its_rows(page, service):
    tables = two_months(service, "kept")
    ask(page, service, "kept-<b>jan")
    button(page, "Keep").click()
    said = ["Version 1 of kept will still predict", "Its rows stay in the table kept-<b>jan + kept-feb."]
    expect(ask(page, service, "kept-<b>jan")).to_contain_text(said)
    confirm(page)
    assert left(service, "kept", tables) == ([2, 1], ["feb", "test", "both"])


def test_an_erasure_names_the_appended_table_the_versions_and_the_gate(page, service):
    tables = two_months(service, "gone")
    lines = ask(page, service, "gone-feb")
    page.get_by_label("Erase all").check()
    said = ["The table gone-<b>jan + gone-feb", "Version 2 of gone will be deleted. Version 2 is serving", "1 job will"]
    expect(lines).to_contain_text(said)
    confirm(page)
    assert left(service, "gone", tables) == ([1], ["<b>jan", "test"])

    service.call("PUT", "/models/gone/pin")
    ask(page, service, "gone-<b>jan")
    page.get_by_label("Erase all").check()
    expect(lines).to_contain_text(["Version 1 is pinned, so unpin it first."])
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_role("alert")).to_contain_text("is pinned to the model gone, version 1.")
    button(page, "Keep").click()

    service.call("DELETE", "/models/gone/pin")
    ask(page, service, "gone-<b>jan")
    page.get_by_label("Erase all").check()
    expect(lines).to_contain_text(["The name stops answering, and loses its review and its gate."])
    confirm(page)
    assert left(service, "gone", tables) == ([], ["test"])


def test_deleting_a_test_table_names_the_gate_that_closes(page, service):
    two_months(service, "shut")
    lines, closed = ask(page, service, "shut-test"), "shut loses its test table. Its new versions will be held back"
    expect(lines).to_contain_text([closed])
    page.get_by_label("Erase all").check()
    expect(lines).to_contain_text(["Versions 1 and 2 of shut will stay, without test figures.", closed])
    confirm(page)
    assert service.call("GET", "/models/shut")["metrics"]["test"] is None
    third = service.wait(service.call("POST", "/models/shut/retrain")["id"])["model_id"]
    page.goto(f"{service.url}/#/models/{third}")
    expect(page.locator("p.warnings")).to_contain_text("This version is held back")
    open_tab(page, "History")
    expect(page.get_by_text("Erased a table")).to_be_visible()


def test_deleting_the_only_version_names_the_gate(page, service, dataset_id):
    model = service.train(dataset_id, test_dataset_id=service.upload(small_table(seed=1)))
    page.goto(f"{service.url}/#/models/{model}/versions")
    button(page, "Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("stops answering, and loses its review and its gate.")
