"""The console's main path in Firefox, over the W3C WebDriver protocol. Playwright drives only its own build."""

import shutil

import httpx
import pytest

from tests.harness import Program, free_port, until
from tests.product.tables import COLUMN, NO, YES, unruly

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
GECKODRIVER = shutil.which("geckodriver")

pytestmark = pytest.mark.skipif(not (FIREFOX and GECKODRIVER), reason="needs firefox and geckodriver on PATH")


class Firefox:
    def __init__(self, http):
        self._http = http

    def call(self, path, **body):
        response = self._http.post(path, json=body)
        assert response.is_success, response.text
        return response.json()["value"]

    def find(self, xpath):
        """Waits for the element."""
        [element] = self.call("element", using="xpath", value=xpath).values()
        return f"element/{element}"

    def press(self, text):
        self.call(self.find(f'//*[self::a or self::button or self::summary or self::option][.="{text}"]') + "/click")

    def type(self, xpath, text):
        self.call(self.find(xpath) + "/value", text=text)

    def text(self, selector):
        return self.call(
            "execute/sync", script="return document.querySelector(arguments[0]).innerText", args=[selector]
        )


@pytest.fixture
def firefox(tmp_path):
    port = free_port()
    options = {"moz:firefoxOptions": {"binary": FIREFOX, "args": ["-headless"]}, "timeouts": {"implicit": 60_000}}
    with (
        Program(tmp_path, [GECKODRIVER, "--port", str(port), "--websocket-port", "0"]) as driver,
        httpx.Client(timeout=120, trust_env=False) as http,
    ):
        driver.await_output("Listening on")
        sessions = f"http://127.0.0.1:{port}/session"
        session = http.post(sessions, json={"capabilities": {"alwaysMatch": options}}).json()["value"]
        http.base_url = address = f"{sessions}/{session['sessionId']}"
        yield Firefox(http)
        http.delete(address)


def test_from_upload_through_review_to_prediction(firefox, service, tmp_path):
    unruly().write_csv(table := tmp_path / "in firefox.csv")
    firefox.call("url", url=service.url)
    firefox.type("//input[@type='file']", str(table))
    firefox.call(firefox.find("//label[span='Column to predict']//option[contains(., 'touch ran')]") + "/click")
    firefox.press("More settings")
    firefox.press("Linear")
    firefox.press("Train")

    firefox.find("//article[contains(., '9999') or contains(., '9,999')]")
    firefox.press("See 1 row")
    firefox.call(firefox.find("//li[starts-with(@aria-label, 'Row')]//button[.='Drop']") + "/click")
    firefox.find("//button[.='Drop'][@aria-pressed='true']")
    firefox.press("Retrain")
    firefox.find("//span[.='version 2']")
    assert len(service.call("GET", "/models/in-firefox")["spec"]["decisions"]) == 1

    firefox.press("Quality")
    firefox.find("//h2[.='Calibration']")
    firefox.press("Predict")
    cell = f"//label[span='{COLUMN}']/input"
    for value, label in (("4", YES), ("-4", NO)):
        firefox.call(firefox.find(cell) + "/clear")
        firefox.type(cell, value)
        until(lambda label=label: firefox.text("#answer strong") == label, label)
    assert COLUMN in firefox.text("#why")
