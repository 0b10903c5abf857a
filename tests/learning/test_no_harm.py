import numpy as np
import pytest
from scipy.special import expit
from threadpoolctl import threadpool_limits

from tests.learning.draws import error, features, fit, labelled, matrix, predict


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_a_clean_table_has_almost_no_flags(rng, classes):
    x, y, _ = labelled(rng, 1500, classes)
    assert fit(x, y, classes).verdicts.flagged.mean() < 0.01


@pytest.mark.parametrize("zeros", [0, 0.6, 0.9])
def test_a_long_tail_is_kept_and_squared_loss_predicts_its_mean(rng, zeros):
    x, signal = features(rng, 4000)
    y = np.exp(0.7 * signal + rng.normal(size=4000)) * (rng.random(4000) >= zeros)
    learned = fit(x, y, 0, hypothesis="linear", loss="squared")
    assert learned.predicts == "mean"
    assert learned.verdicts.flagged.mean() < 0.002
    assert predict(learned, x, 0).mean() == pytest.approx(y.mean(), rel=0.02)


@pytest.mark.parametrize("strength", [0, 1])
def test_a_rare_class_is_not_corruption(rng, strength):
    x, signal = features(rng, 4000)
    y = (rng.random(4000) < expit(strength * signal - 4.2)) * 1.0
    assert fit(x, y).verdicts.flagged[y == 1].mean() < 0.1


def test_an_exception_with_a_short_rule_is_learned(rng):
    x, y, _ = labelled(rng, 2000, 0)
    exception = x[:, 4] > np.quantile(x[:, 4], 0.94)
    y[exception] = 0
    learned = fit(x, y, 0)
    assert learned.verdicts.flagged[exception].mean() < 0.05
    assert np.median(abs(predict(learned, x[exception], 0))) < 10


def test_a_pocket_with_a_soft_edge_is_learned(rng):
    x = rng.normal(size=(6000, 10))
    pocket = (x[:, 1] > 1.3) & (x[:, 2] + 0.4 * x[:, 3] < -0.2)
    y = ((x[:, 0] + 0.3 * x[:, 2] > 1.2) | pocket) * 1.0
    learned = fit(x[:3000], y[:3000])
    assert learned.verdicts.flagged[pocket[:3000]].mean() < 0.2
    assert error(learned, x[3000:][pocket[3000:]], y[3000:][pocket[3000:]]) < 0.25


def test_two_classes_that_overlap_are_not_flips(rng):
    y = rng.integers(4, size=600)
    x = rng.normal(size=(600, 18)) + 4 * np.eye(18)[np.minimum(y, 2)]
    flagged = [fit(x, y * 1.0, 4, hypothesis="linear", seed=seed).verdicts.flagged.mean() for seed in range(3)]
    assert max(flagged) < 0.03


def test_a_curved_boundary_is_learned(rng):
    x = rng.normal(size=(4000, 4))
    y = (x[:, 0] * x[:, 1] + 0.3 * x[:, 2] > 0) * 1.0
    learned = fit(x[:2000], y[:2000])
    assert learned.verdicts.flagged.mean() < 0.01
    assert error(learned, x[2000:], y[2000:]) < 0.05


def test_probabilities_are_calibrated(rng):
    x, signal = features(rng, 3000)
    truth = expit(1.5 * signal)
    probabilities = expit(fit(x, (rng.random(3000) < truth) * 1.0).predictor.scores(matrix(x))[:, 0])
    for rows in np.array_split(np.argsort(probabilities), 5):
        assert probabilities[rows].mean() == pytest.approx(truth[rows].mean(), abs=0.04)


def test_units_do_not_change_the_flags(rng):
    x, y, _ = labelled(rng, 1000, 0)
    y[:50] += 200
    flags = [fit(x * unit, y / unit, 0, hypothesis="linear").verdicts.flagged for unit in (1, 1e9, 1e-9)]
    assert flags[0][:50].all()
    assert (flags == flags[0]).all()


@pytest.mark.parametrize(("classes", "hypothesis"), [(0, "auto"), (2, "auto"), (2, "trees")])
def test_the_same_seed_gives_the_same_model_with_any_number_of_threads(rng, classes, hypothesis):
    """The table is large enough for the folds of trees to run side by side; `auto` may give them no weight."""
    x, y, _ = labelled(rng, 2500, classes, width=40)
    scores = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            learned = fit(x, y, classes, hypothesis=hypothesis)
        scores.append(np.append(learned.predictor.scores(matrix(x)), learned.verdicts.suspicion))
    np.testing.assert_array_equal(*scores)
