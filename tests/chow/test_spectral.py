import numpy as np
import pytest
from scipy.special import erfc

from chowline.chow.spectral import clean_excess, spectral_filter
from tests.chow.draws import draw


def run(points, **settings):
    points = points.astype(np.float32)
    return spectral_filter(points, lambda t: erfc(t / 2**0.5), clean_excess(*points.shape), **settings)


@pytest.fixture
def planted():
    x = draw("gaussian", 5000, 20)
    x[:300, 0] = 4
    return x


def test_rounds_account_for_the_rows_and_end_below_the_level(planted):
    found = run(planted)
    assert not found.kept[:300].any()
    assert sum(step.removed for step in found.rounds) == np.sum(~found.kept) < 330
    assert found.rounds[0].eigenvalue == pytest.approx(0.06 * 15, abs=0.1)
    assert found.rounds[-1].threshold is None
    assert found.rounds[-1].eigenvalue < clean_excess(5000, 20)


def test_only_removed_rows_score_over_a_half(planted):
    found = run(planted)
    assert np.array_equal(found.score > 0.5, ~found.kept)
    assert found.score[found.kept].mean() < 0.03


def test_huge_rows_do_not_hide_modest_ones(planted):
    planted[300:400, 5] = 1e6
    found = run(planted)
    assert not found.kept[:400].any()
    assert found.kept[400:].mean() > 0.99


def test_protected_rows_stay_and_the_allowance_holds(planted):
    assert run(planted, protected=np.arange(5000) < 50).kept[:50].all()
    assert np.sum(~run(planted, most_removed=100).kept) == 100
