import numpy as np
import pytest

from tests.harness import Service


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One real `chowline serve` with default settings, for all tests that do it no harm. Assume nothing is empty."""
    with Service(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture(scope="session")
def dataset_id(service):
    """`small_table`, uploaded. Do not delete it."""
    return service.upload()


@pytest.fixture(scope="session")
def model_id(service, dataset_id):
    """A linear model of `small_table`. Do not delete or review it."""
    return service.train(dataset_id)
