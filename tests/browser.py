"""Real browsers, and the steps that the console's tests share."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# Chromium otherwise calls its maker's servers in the background.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PHONE = {"width": 340, "height": 700}

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    if CHROMIUM is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE) as browser:
        yield browser


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=title))


def open_tab(page, name):
    page.locator(".tabs").get_by_role("link", name=name).press("Enter")
    expect(page.locator(".tabs [aria-current]")).to_have_text(name)


def check_screen(page):
    """No markup has come alive, and nothing sticks out at a phone's width."""
    assert page.locator("main :is(img, script, b, [onclick])").count() == 0
    wide = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.set_viewport_size(wide)


def drop_file(page, name, text):
    script = "([name, text]) => { const d = new DataTransfer(); d.items.add(new File([text], name)); return d }"
    page.dispatch_event(".drop-zone", "drop", {"dataTransfer": page.evaluate_handle(script, [name, text])})


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()
