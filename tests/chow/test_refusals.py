"""A wrong statement is refused with its cause; corruption is not mistaken for one."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from chowline.chow import check_concept, learn_concept
from chowline.core.matrix import Matrix
from chowline.core.problem import Problem
from chowline.errors import InputError, LimitError
from chowline_schemas.learning import LearningSpec
from tests.chow.draws import draw, error, family, learn

GAUSSIAN = draw("gaussian", 4000, 20)


@pytest.mark.parametrize(
    ("x", "stated", "evidence"),
    [
        (GAUSSIAN + np.eye(20)[6] * 3, "gaussian", "feature column 7"),
        (GAUSSIAN * 3, "gaussian", "out of place"),
        (GAUSSIAN / 4, "gaussian", "out of place"),
        ((GAUSSIAN + GAUSSIAN[::-1, :1]) / 2**0.5, "gaussian", "combination of the columns"),
        (draw("uniform", 4000, 20), "gaussian", "columns' shapes"),
        (draw("laplace", 4000, 20), "gaussian", "columns' shapes"),
        (draw("hypercube", 4000, 20), "gaussian", "out of place"),
        (GAUSSIAN, "hypercube", "out of place"),
        ((GAUSSIAN > 0) * 1.0, "hypercube", "out of place"),
        (draw("hypercube", 4000, 20), "log_concave", "out of place"),
        (GAUSSIAN * 2, "log_concave", "the filter would remove"),
    ],
)
def test_a_distribution_that_the_data_lacks_is_refused(x, stated, evidence):
    with pytest.raises(InputError, match=f"The data is not .*{evidence}.*`unknown`"):
        learn(x, GAUSSIAN[:, 0], distribution=stated)


@pytest.mark.parametrize("name", ["gaussian", "hypercube", "laplace"])
@pytest.mark.parametrize("value", [-9999, 1, 0])
def test_a_fifth_of_the_rows_cannot_make_a_true_statement_fail(name, value):
    x = draw(name, 4000, 20)
    y = x @ np.linspace(-1, 2, 20)
    attacked = x.copy()
    attacked[:800] = value
    assert error(learn(attacked, y, distribution=family(name)), x, y) < 0.05


def test_a_higher_noise_rate_widens_the_tolerance():
    x = GAUSSIAN.copy()
    x[:1500] = 50
    with pytest.raises(InputError, match="at most 25%"):
        learn(x, GAUSSIAN[:, 0])
    assert error(learn(x, GAUSSIAN[:, 0], noise_rate=0.4), GAUSSIAN, GAUSSIAN[:, 0]) < 0.01


def test_good_rows_are_never_filtered_in_silence():
    x = np.random.default_rng(0).standard_t(3, (5000, 3)) / 3**0.5
    assert "have the label that the model expects" in learn(x, x[:, 0]).warnings[0]


@pytest.mark.parametrize(
    ("settings", "shape", "kind", "message"),
    [
        ({}, (3, 100, 5), InputError, "has 3 classes"),
        ({}, (0, 100, 5), InputError, "a number to predict"),
        ({}, (2, 100, 0), InputError, "has none"),
        ({"mean": [0, 0]}, (2, 100, 5), InputError, "has 5 feature columns"),
        ({"hypothesis": "polynomial", "degree": 4}, (2, 100, 50), LimitError, "316,251 monomials.* limit is 3,000"),
        ({"hypothesis": "polynomial"}, (2, 10**6, 50), LimitError, "1,326,000,000 numbers.* limit is 500,000,000"),
        ({"hypothesis": "intersection", "halfspaces": 8}, (2, 100, 999), LimitError, "8,000 coefficients"),
    ],
)
def test_a_job_that_cannot_work_is_refused_from_its_shape(settings, shape, kind, message):
    with pytest.raises(kind, match=message):
        check_concept(LearningSpec(distribution="gaussian", **settings), *shape)


def test_text_columns_are_refused():
    x = Matrix(GAUSSIAN, csr_array(np.ones((4000, 1))))
    with pytest.raises(InputError, match="text or many-valued categories"):
        learn_concept(Problem.of(x, (GAUSSIAN[:, 0] > 0) * 1.0, 2, LearningSpec(distribution="gaussian")))
