"""XGBoost for macOS has no OpenMP. Here its Linux build stands in, with OpenMP's limits hidden from Chowline."""

import threading

import numpy as np
import pytest
import xgboost
from threadpoolctl import threadpool_limits

from chowline import RobustRegressor
from chowline.core import threads


@pytest.fixture
def without_openmp(monkeypatch):
    monkeypatch.setattr(threads, "_follows_openmp", lambda: False)
    monkeypatch.setattr(threads, "_without_openmp", threading.local())
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    with threadpool_limits():
        yield


@pytest.mark.usefixtures("without_openmp")
def test_the_allowance_starts_from_the_variable_and_is_shared_out():
    assert threads.nthread() == 4
    with threads.side_by_side(2) as mapped:
        assert list(mapped(lambda _: threads.nthread(), range(2))) == [2, 2]
    threads.limit_threads(3)
    assert threads.nthread() == 3


@pytest.mark.usefixtures("without_openmp")
def test_every_booster_and_matrix_is_given_the_allowance(rng, monkeypatch):
    made = []

    def watch(kind):
        make = kind.__init__

        def watched(self, *arguments, **options):
            if arguments or options:  # a slice of a booster starts empty, and is only saved
                settings = next(iter(arguments), {}) if kind is xgboost.Booster else options
                made.append((kind, settings.get("nthread")))
            make(self, *arguments, **options)

        monkeypatch.setattr(kind, "__init__", watched)

    for kind in (xgboost.Booster, xgboost.DMatrix, xgboost.QuantileDMatrix):
        watch(kind)
    threads.limit_threads(1)
    x = rng.normal(size=(400, 3))
    RobustRegressor(hypothesis="trees").fit(x, np.sign(x[:, 0]) * x[:, 1]).model_.predict(x, explain=True)
    assert len({kind for kind, _ in made}) == 3
    assert {count for _, count in made} == {1}
