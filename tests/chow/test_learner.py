"""What a fit under a stated distribution reports, and the settings that it honours."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from chowline.core.matrix import Matrix
from chowline.core.result import Reason
from chowline.core.stored import pack, unpack
from chowline.hypotheses.scaled import in_user_units
from tests.chow.draws import draw, error, learn, scores

X = draw("gaussian", 10_000, 5)
Y = np.sign(X @ [2, -1, 0, 0.5, 1] + 0.5)
FLIPPED = np.where(np.arange(len(Y)) < 800, -Y, Y)
MIXING, MEAN = np.array([[20, 5, 0], [0, 1, 0.02], [0, 0, 0.01]]), np.array([1000, -5, 0])
UNITS = {"mean": MEAN.tolist(), "covariance": (MIXING.T @ MIXING).tolist()}


def test_coefficients_are_in_the_users_units():
    x = X[:, :3] @ MIXING + MEAN
    linear = in_user_units(learn(x, x @ [0.1, -0.5, 40] - 102, **UNITS).predictor)
    found = np.append(linear.weights, linear.bias)
    assert found / found[0] == pytest.approx([1, -5, 400, -1020], rel=0.03)


@pytest.mark.parametrize("hypothesis", ["polynomial", "intersection"])
def test_correlated_columns_survive_storage(hypothesis):
    x, y = X[:, :3] @ MIXING + MEAN, 0.8 - abs(X[:, 1] - 0.3)
    learned, arrays = learn(x, y, hypothesis=hypothesis, **UNITS), {}
    restored = unpack(pack(learned.predictor, arrays), arrays)
    assert error(learned, x, y) < 0.002
    assert np.array_equal(restored.scores(Matrix(x))[:, 0], scores(learned, x))


@pytest.mark.parametrize("flips", [0, 1000])
def test_probabilities_are_those_of_the_uncorrupted_label(flips):
    chance = expit(4 * X[:, 0] + 1)
    y = np.where(np.random.default_rng(1).random(len(X)) < chance, 1, -1)
    y[:flips] *= -1
    learned = learn(X, y)
    assert abs(expit(scores(learned, X)) - chance).mean() < 0.025
    assert learned.corrupted_share == pytest.approx(flips / len(X), abs=0.025)


def test_flipped_labels_are_flagged_with_the_right_label():
    learned = learn(X, FLIPPED)
    assert np.mean(learned.verdicts.flagged != (FLIPPED != Y)) < 0.002
    assert set(learned.verdicts.reason) == {Reason.NONE, Reason.WRONG_LABEL}
    assert np.mean(learned.verdicts.expected == (Y > 0)) > 0.998
    assert learned.corrupted_share == pytest.approx(0.08, abs=0.003)


def test_held_out_scores_never_saw_their_labels():
    first = learn(X, FLIPPED).held_out
    changed = FLIPPED.copy()
    changed[first.rows[::4]] *= -1
    second = learn(X, changed).held_out
    assert np.corrcoef(first.scores[:, 0], second.scores[:, 0])[0, 1] == pytest.approx(1, abs=1e-9)
    assert np.array_equal(first.plain_scores, second.plain_scores)


def test_the_plain_scores_show_what_the_filter_gained():
    x, y = X.copy(), Y.copy()
    x[:600], y[:600] = [4, 0, 4, 0, 0], -1
    held = learn(x, y).held_out
    good = held.rows >= 600
    ours, plain = (np.mean(np.sign(s[good, 0]) != Y[held.rows[good]]) for s in (held.scores, held.plain_scores))
    assert ours < 0.003
    assert 0.05 < plain < 0.4


def test_broken_cells_are_named():
    x = X.copy()
    x[3, 1], x[7, 4], x[9, 0] = -9999, np.inf, 1e300
    audit = learn(x, Y, hypothesis="polynomial", degree=5).verdicts
    assert (audit.cells.rows.tolist(), audit.cells.columns.tolist()) == ([3, 7, 9], [1, 4, 0])
    assert (audit.reason[[3, 7, 9]] == Reason.BROKEN_CELL).all()
    assert audit.cells.high.tolist() == X.max(axis=0)[[1, 4, 0]].tolist()


def test_missing_cells_are_not_corruption():
    x = X[:, :3] @ MIXING + MEAN
    incomplete = np.where(np.random.default_rng(1).random(x.shape) < 0.1, np.nan, x)
    learned = learn(incomplete, X[:, :3].sum(axis=1), **UNITS)
    assert error(learned, x, X[:, :3].sum(axis=1)) < 0.02
    assert learned.verdicts.flagged.mean() < 0.01
    assert np.isfinite(scores(learned, incomplete)).all()


def test_trusted_rows_are_kept_and_never_flagged():
    x = X.copy()
    x[:5] = 30
    audit = learn(x, FLIPPED, trusted=np.arange(len(X)) < 100).verdicts
    assert not audit.suspicion[:100].any()
    assert not audit.flagged[:100].any()
    assert audit.flagged[100:800].mean() > 0.98


def test_the_noise_rate_is_only_an_upper_bound():
    tight, loose = (learn(X, FLIPPED, noise_rate=rate).verdicts.flagged for rate in (0.02, 0.3))
    assert tight.sum() == tight[:800].sum() == 200
    assert np.array_equal(loose, learn(X, FLIPPED).verdicts.flagged)


def test_without_the_filter_it_is_logistic_regression():
    learned = learn(X, FLIPPED, filter=False)
    textbook = LogisticRegression(C=np.inf, tol=1e-8).fit(X, FLIPPED)
    assert in_user_units(learned.predictor).weights[:, 0] == pytest.approx(textbook.coef_[0], abs=1e-4)
    assert not learned.verdicts.flagged.any()
    assert learned.chow.values[1:] == pytest.approx(FLIPPED @ X / len(X))


def test_the_seed_fixes_the_model():
    first, again, other = (scores(learn(X, FLIPPED, hypothesis="intersection", seed=seed), X) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("rows", [2, 7, 120])
@pytest.mark.parametrize("width", [1, 12])
@pytest.mark.parametrize("hypothesis", ["auto", "polynomial", "intersection"])
def test_tiny_tables_fit(rows, width, hypothesis):
    x = draw("gaussian", rows, width)
    y = x[:, 0] - np.median(x[:, 0])
    learned = learn(x, y, hypothesis=hypothesis)
    assert np.isfinite(learned.verdicts.suspicion).all()
    assert error(learned, x, y) < 0.2
    assert (learned.held_out is None) == (rows < 100)
