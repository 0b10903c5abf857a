import pytest

from chowline import Client
from chowline_service.cli.main import main
from tests.browser import chromium
from tests.harness import Service


@pytest.fixture
def client(service):
    with Client(service.url, api_key="") as connected:
        yield connected


@pytest.fixture
def run(capsys):
    def run(*arguments, code=0):
        assert main(arguments) == code, capsys.readouterr()
        return capsys.readouterr()

    return run


@pytest.fixture(scope="package")
def locked(tmp_path_factory):
    """A service that needs a key. It has no worker, so its jobs stay queued."""
    with Service(tmp_path_factory.mktemp("locked"), api_key="open-sesame", workers=0) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """`page.faults` gathers console messages, uncaught errors and dialogs; `page.hosts`, every host that is called."""
    with browser.new_context(reduced_motion="reduce", permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.faults, page.hosts = [], set()
        page.on("console", lambda message: page.faults.append(message.text))
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        page.on("dialog", lambda dialog: (page.faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: page.hosts.add(request.url.split("/")[2]))
        yield page
