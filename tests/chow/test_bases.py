import numpy as np
import pytest
from numpy.polynomial.hermite_e import hermeval
from sklearn.preprocessing import PolynomialFeatures

from chowline.chow.bases import substitution
from chowline.chow.statement import read_statement
from chowline.hypotheses.polynomial import expand, terms
from chowline_schemas.learning import LearningSpec
from tests.chow.draws import DRAWS, draw, family


def statement_for(name, x, degree):
    spec = LearningSpec(distribution=family(name))
    return read_statement(spec, x.shape[1], degree, x if family(name) == "log_concave" else None)


def test_monomials_match_scikit_learn():
    x = draw("gaussian", 50, 4)
    assert np.allclose(expand(x, ((), *terms(4, 3))), PolynomialFeatures(3).fit_transform(x))


def test_the_gaussian_basis_is_hermite():
    x = draw("gaussian", 100, 1)
    values = statement_for("gaussian", x, 4).basis.at(x)
    assert np.allclose(values[:, 4], hermeval(x[:, 0], [0, 0, 0, 0, 1]) / 24**0.5, atol=1e-4)


@pytest.mark.parametrize("name", DRAWS)
@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_basis_is_orthonormal_and_its_polynomials_obey_the_tail_bound(name, degree):
    x = draw(name, 60_000, 3)
    statement = statement_for(name, x, degree)
    values = statement.basis.at(statement.standardise(x, np.isnan(x)))
    size = values.shape[1]
    assert np.allclose(values.T @ values / len(x), np.eye(size), atol=0.12)

    directions = np.hstack([np.eye(size - 1), draw("gaussian", size - 1, 5), values[:5, 1:].T])
    sizes = abs(values[:, 1:] @ (directions / np.linalg.norm(directions, axis=0)))
    thresholds = np.array([1.5, 2, 3, 4, 6])
    shares = np.array([(sizes >= threshold).mean(axis=0).max() for threshold in thresholds])
    assert (shares <= 1.1 * statement.law.tail(degree)(thresholds) + 1e-4).all()


def test_substitution_rewrites_monomials():
    x, matrix, shift = draw("gaussian", 20, 3), draw("gaussian", 3, 3, seed=1), np.array([1.0, -2, 0.5])
    monomials = ((), *terms(3, 3))
    rewritten = expand(x, monomials) @ substitution(monomials, matrix, shift).T
    assert np.allclose(rewritten, expand(x @ matrix + shift, monomials))
