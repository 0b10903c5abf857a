"""Choosing the class that a threshold is about, through the service."""

import re

import pytest
from playwright.sync_api import expect

from chowline import Client
from chowline_service.cli.main import main
from tests.browser import button, check_screen
from tests.model.test_positive_class import payments


@pytest.fixture(scope="module")
def table(service):
    return service.upload(payments(500, 0).write_csv())


def frauds(model):
    predicted = model.predict(payments(300, 1).drop("y"))
    return predicted["prediction"] == "fraud", predicted["probability_fraud"]


def test_the_class_reaches_every_route_and_the_next_version(service, table, capsys):
    service.train(table, target="y", name="payments")
    with Client(service.url) as client:
        client.model("payments").set_threshold(0.1).predict(payments(5, 1).drop("y"))  # cached for `ok`
        assert main(["threshold", "payments", "0.1", "--positive-class", "fraud", "--url", service.url]) == 0
        assert "predicts `fraud` wherever" in capsys.readouterr().out
        first = client.model("payments")
        for model in (first, first.retrain()):
            called, probability = frauds(model)
            assert (called == (probability >= 0.1)).all()
            assert model.summary.metrics.held_out.positive_class == model.download().summary.positive_class == "fraud"
        assert first.set_threshold(None).summary.positive_class == "fraud"
        called, probability = frauds(first.set_threshold(0.1))
        assert (called == (probability > 0.9)).all()


def test_the_console_proposes_the_rarer_class(page, service, table):
    model = service.train(table, target="y")
    ok = service.call("GET", f"/models/{model}")["metrics"]["held_out"]["by_class"][1]["average_precision"]
    page.goto(f"{service.url}/#/models/{model}/quality")
    expect(page.get_by_label("Class to find")).to_have_value("fraud")
    expect(page.get_by_role("status").filter(has_text="recall is")).to_contain_text("for fraud.")
    check_screen(page)
    button(page, "Use this threshold").click()
    expect(page.get_by_text(re.compile("This version predicts fraud from"))).to_be_visible()
    assert service.call("GET", f"/models/{model}")["positive_class"] == "fraud"

    page.get_by_label("Class to find").select_option("ok")
    expect(page.get_by_role("status").filter(has_text="recall is")).to_contain_text("for ok.")
    shown = page.get_by_role("row").filter(has_text="Average precision").locator("td").inner_text()
    assert float(shown) == pytest.approx(ok, abs=1e-3)
    assert page.faults == []
