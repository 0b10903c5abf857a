import numpy as np
import pytest
from scipy.sparse import csr_array

from chowline.core.matrix import Matrix
from chowline.hypotheses import polynomial
from chowline.hypotheses.intersection import fit_intersection
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.polynomial import Polynomial, terms
from tests.chow.draws import draw


def test_a_polynomial_scores_both_blocks_across_row_blocks(monkeypatch):
    monkeypatch.setattr(polynomial, "BLOCK_CELLS", 1)
    x = draw("gaussian", 600, 3)
    model = Polynomial(terms(2, 2), Linear(np.array([[1.0], [0], [0], [2], [-1], [3]]), np.array([4.0])))
    found = model.scores(Matrix(x[:, :2], csr_array(x[:, 2:])))[:, 0]
    assert found == pytest.approx(x[:, 0] + 2 * x[:, 0] * x[:, 1] - x[:, 1] ** 2 + 3 * x[:, 2] + 4)


def test_the_largest_cell_does_not_overflow_the_highest_degree():
    model = Polynomial(terms(1, 6), Linear(np.full((6, 1), 1e4), np.zeros(1)))
    assert model.scores(Matrix(np.full((1, 1), 1e6, np.float32)))[0, 0] == pytest.approx(1e40, rel=1e-5)


@pytest.mark.parametrize("inside", [0, 1])
@pytest.mark.parametrize("dense_columns", [0, 2, 6])
def test_an_intersection_finds_its_inside_and_ignores_weightless_rows(inside, dense_columns):
    x = draw("exponential", 3000, 6).astype(np.float32)
    y = ((x[:, 1:4] < 0.6).all(axis=1) == inside) * 1.0
    weights = (np.arange(3000) >= 1000) * 1.0
    rows = Matrix(x[:, :dense_columns], csr_array(x[:, dense_columns:]) if dense_columns < 6 else None)
    model = fit_intersection(rows, np.where(weights > 0, y, 1 - y), weights, 3, np.random.default_rng(0))
    assert model.inside == inside
    assert np.mean((model.scores(rows)[:, 0] > 0) != y) < 0.02
