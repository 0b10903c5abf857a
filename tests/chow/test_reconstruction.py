import numpy as np
import pytest

from benchmarks.concept_attacks import polynomial
from chowline.chow.reconstruction import reconstruct
from chowline.chow.statement import read_statement
from chowline_schemas.learning import LearningSpec
from tests.chow.draws import draw


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_reconstruction_reaches_its_target_chow_vector(degree):
    basis = read_statement(LearningSpec(distribution="gaussian"), 3, degree).basis
    x, fresh = draw("gaussian", 20_000, 3), draw("gaussian", 100_000, 3, seed=1)
    score = polynomial(3, degree, np.random.default_rng(0))
    points, y = basis.at(x), np.sign(score(x))
    target = y @ points / len(y)

    found = reconstruct(target, points, tolerance=0.01, most_steps=2000)

    assert 0 < found.steps < 2000
    assert np.linalg.norm((points @ found.polynomial).clip(-1, 1) @ points / len(y) - target) <= 0.0101
    assert np.mean(np.sign(basis.at(fresh) @ found.polynomial) != np.sign(score(fresh))) < 0.06


def test_a_target_that_no_function_has_ends_with_its_gap():
    points = np.column_stack([np.ones(5000), draw("gaussian", 5000, 1)])
    found = reconstruct(np.array([0.0, 2.0]), points, tolerance=0.01, most_steps=50)
    assert found.steps == 50
    assert found.gap == pytest.approx(2 - (2 / np.pi) ** 0.5, abs=0.03)
