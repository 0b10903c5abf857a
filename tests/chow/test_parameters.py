"""The paper's claims about the Chow filter."""

import doctest

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import PolynomialFeatures

from benchmarks.concept_attacks import far_cluster, halfspaces, labelled
from chowline.chow import chow_parameters, parameters
from chowline.errors import InputError, LimitError
from tests.chow.draws import DRAWS, draw, family

HALF_NORMAL_MEAN = (2 / np.pi) ** 0.5


def test_the_error_is_flat_in_the_dimension_while_the_unfiltered_error_grows():
    rng = np.random.default_rng(0)
    robust, plain = [], []
    for width in (10, 100, 500):
        score = halfspaces(width, 1, 0, rng)
        clean = labelled(rng.standard_normal((20_000, width)), score)
        attacked = far_cluster(clean, 2000, rng)
        # Measured from the clean sample's own estimate, so that sampling error is not counted as the attack's.
        untouched = np.append(clean.y.mean(), clean.y @ clean.x / 20_000)
        for errors, filtered in ((robust, True), (plain, False)):
            errors.append(np.linalg.norm(chow_parameters(attacked.x, attacked.y, filter=filtered).values - untouched))
    assert max(robust) < 0.07  # under ε
    assert plain[0] > 0.3
    assert plain[1] > 2.5 * plain[0]
    assert plain[2] > 2 * plain[1]


@pytest.mark.parametrize(
    ("name", "degree", "reach"),
    [("gaussian", 1, 2.3), ("gaussian", 1, 4), ("gaussian", 2, 2.5), ("gaussian", 3, 3), ("laplace", 1, 4.5)],
)
def test_the_filter_removes_more_bad_rows_than_good(name, degree, reach):
    x = draw(name, 20_000, 5)
    x[:2000, 0] = reach + 0.2 * x[:2000, 0]
    kept = chow_parameters(x, np.sign(x[:, 1]), degree=degree, distribution=family(name)).kept
    assert np.sum(~kept[:2000]) > max(1000, np.sum(~kept[2000:]))


def test_a_cluster_that_only_degree_two_can_see_is_removed():
    x = draw("gaussian", 20_000, 4)
    x[:2000, :2] = 0  # these hide the variance that the four far corners add
    x[:320, :2] = 2.5 * draw("hypercube", 320, 2)
    low, high = (chow_parameters(x, np.sign(x[:, 2]), degree=degree).kept for degree in (1, 2))
    assert low.all()
    assert high[:320].mean() < 0.1
    assert high[320:].mean() > 0.99


@pytest.mark.parametrize("name", DRAWS)
@pytest.mark.parametrize(("rows", "width", "degree"), [(300, 4, 3), (2000, 100, 1), (8000, 8, 2), (8000, 4, 4)])
def test_a_clean_sample_loses_under_one_percent(name, rows, width, degree):
    x = draw(name, rows, width)
    reference = draw(name, 30_000, width, seed=1) if family(name) == "log_concave" and degree > 1 else None
    found = chow_parameters(x, np.sign(x[:, 0]), degree=degree, distribution=family(name), reference=reference)
    assert found.kept.mean() > 0.99


def test_values_are_for_plain_monomials_in_the_users_units():
    z = draw("gaussian", 100_000, 2)
    frame = pd.DataFrame({"a": 3 + 2 * z[:, 0], "b": z[:, 0] + z[:, 1]})
    frame.iloc[:5000] = 40.0
    frame.iloc[5000:15_000, 1] = np.nan
    found = chow_parameters(frame, np.sign(z[:, 0]), degree=2, mean=[3, 0], covariance=[[4, 2], [2, 2]])
    assert found.monomials == ["1", "a", "b", "a^2", "a*b", "b^2"]
    assert found.values == pytest.approx(HALF_NORMAL_MEAN * np.array([0, 2, 1, 12, 3, 0]), abs=0.15)
    assert not found.kept[:5000].any()
    assert found.kept[5000:].mean() > 0.999


def test_the_hypercube_has_no_powers():
    x = draw("hypercube", 5000, 3)
    found = chow_parameters(x, x[:, 0] * x[:, 2], degree=2, distribution="hypercube")
    assert found.monomials == ["1", "x0", "x1", "x2", "x0*x1", "x0*x2", "x1*x2"]
    assert found.values == pytest.approx([0, 0, 0, 0, 0, 1, 0], abs=0.05)


def test_higher_moments_and_a_reference_sample_do_the_same_job():
    reference, x = (5 + 2 * draw("laplace", 20_000, 3, seed) for seed in (0, 1))
    x[:600] = 12
    monomials = PolynomialFeatures(2).fit_transform(reference)
    settings = {"degree": 2, "distribution": "log_concave"}
    y = np.sign(x[:, 0] - 5)
    given = chow_parameters(x, y, moments=monomials.T @ monomials / len(monomials), **settings)
    assert np.array_equal(given.kept, chow_parameters(x, y, reference=reference, **settings).kept)
    assert not given.kept[:600].any()
    with pytest.raises(InputError, match="Give `moments`"):
        chow_parameters(x, y, **settings)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.full(50, 2)}, "between -1 and 1, but row 0 has 2"),
        ({"y": np.full(50, np.nan)}, "between -1 and 1"),
        ({"y": np.ones(49)}, "one value a row"),
        ({"x": [["a"]] * 50}, "array of numbers"),
        ({"degree": 0}, "`degree`"),
        ({"distribution": "unknown"}, "needs a stated"),
        ({"mean": [0]}, "`mean` has 1 entries, but the table has 2"),
        ({"covariance": np.eye(3)}, "2 rows of 2 numbers"),
        ({"covariance": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"covariance": [[1, 1], [1, 1]]}, "positive definite"),
        ({"covariance": [[1, 0.5], [0.5, 1]], "distribution": "hypercube"}, "diagonal"),
        ({"moments": np.eye(3)}, "only for the `log_concave`"),
        ({"reference": np.ones((5, 2))}, "has 5 rows"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        chow_parameters(**{"x": draw("gaussian", 50, 2), "y": np.ones(50), **change})


def test_a_large_basis_is_refused():
    with pytest.raises(LimitError, match="176,851 monomials, and the limit is 3,000"):
        chow_parameters(np.zeros((5, 100)), np.ones(5), degree=3)


def test_the_docstring_example_runs():
    assert tuple(doctest.testmod(parameters)) == (0, 5)
