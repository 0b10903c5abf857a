import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import softmax
from sklearn.linear_model import LinearRegression, LogisticRegression

from chowline.hypotheses.scaled import in_user_units
from chowline.losses.huber import Huber
from chowline.losses.logistic import Logistic
from chowline.losses.squared import Squared
from chowline.losses.tweedie import Tweedie
from tests.learning.draws import features, fit, matrix


def coefficients(learned):
    linear = in_user_units(learned.predictor)
    return np.append(linear.bias, linear.weights[:, 0])


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x, signal = features(rng, 400, 5)
    return x, signal + rng.standard_t(2, size=400)


def test_squared_loss_gives_least_squares(table):
    expected = LinearRegression().fit(*table)
    found = coefficients(fit(*table, 0, hypothesis="linear", loss="squared", filter=False))
    np.testing.assert_allclose(found, [expected.intercept_, *expected.coef_], rtol=1e-4)


@pytest.mark.parametrize("threshold", [0.7, 1.345])
def test_huber_loss_gives_statsmodels_robust_fit(table, threshold):
    x, y = table
    expected = sm.RLM(y, sm.add_constant(x), sm.robust.norms.HuberT(threshold)).fit(tol=1e-12, maxiter=500).params
    found = coefficients(fit(x, y, 0, hypothesis="linear", loss="huber", huber_threshold=threshold, filter=False))
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_logistic_loss_gives_the_unpenalised_fit(table):
    x, y = table[0], (table[1] > 0) * 1.0
    expected = sm.Logit(y, sm.add_constant(x)).fit(disp=False).params
    np.testing.assert_allclose(coefficients(fit(x, y, hypothesis="linear", filter=False)), expected, rtol=1e-3)


def test_many_classes_give_multinomial_regression(table):
    x, y = table[0], np.digitize(table[1], [-0.7, 0.7]) * 1.0
    expected = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(x, y).predict_proba(x)
    scores = fit(x, y, 3, hypothesis="linear", filter=False).predictor.scores(matrix(x))
    np.testing.assert_allclose(softmax(scores, axis=1), expected, atol=1e-4)


def test_nothing_is_flagged_or_blanked(table):
    x, y = table
    x[0, 0] = 1e7
    learned = fit(x, y, 0, hypothesis="linear", filter=False)
    assert not learned.verdicts.flagged.any()
    np.testing.assert_allclose(coefficients(learned)[2:], LinearRegression().fit(x, y).coef_[1:], rtol=1e-3)


@pytest.mark.parametrize(
    ("loss", "outputs"), [(Squared(), 1), (Huber(0.5), 1), (Tweedie(), 1), (Logistic(), 1), (Logistic(), 4)]
)
def test_gradients_match_finite_differences(loss, outputs):
    rng = np.random.default_rng(0)
    scores, y = 3 * rng.normal(size=(50, outputs)), rng.integers(max(2, outputs), size=50) * 1.0
    for step in 1e-6 * np.eye(outputs):
        measured = (loss.values(scores + step, y) - loss.values(scores - step, y)) / 2e-6
        np.testing.assert_allclose(loss.derivatives(scores, y).gradient[:, step.argmax()], measured, atol=1e-6)
