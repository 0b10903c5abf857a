import pytest

from chowline import Client
from tests.harness import Service


@pytest.fixture
def client(service):
    with Client(service.url, api_key="") as connected:
        yield connected


@pytest.fixture(scope="package")
def locked(tmp_path_factory):
    """A service that needs a key. It has no worker, so its jobs stay queued."""
    with Service(tmp_path_factory.mktemp("locked"), api_key="open-sesame", workers=0) as running:
        yield running
