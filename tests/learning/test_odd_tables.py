import numpy as np
import pytest

from chowline.errors import InputError
from chowline.learning.learner import check
from chowline_schemas.learning import LearningSpec
from tests.learning.draws import fit, matrix

COLUMNS = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: np.full(n, 7.0),
    lambda rng, n: np.full(n, np.nan),
    lambda rng, n: rng.integers(2, size=n) * 1.0,
    lambda rng, n: np.where(rng.random(n) < 0.7, np.nan, rng.normal(size=n)),
    lambda rng, n: np.where(rng.random(n) < 0.1, 1e300, rng.normal(size=n)),
    lambda rng, n: np.where(rng.random(n) < 0.25, -9999, rng.random(n)),
    lambda rng, n: 1.7e9 + rng.random(n),
    lambda rng, n: 1e-200 * rng.normal(size=n),
    lambda rng, n: np.arange(n) == 0,
]
VALUES = [
    lambda rng, x: rng.normal(size=len(x)),
    lambda rng, x: np.full(len(x), 3.0),
    lambda rng, x: (np.arange(len(x)) == 1) * 5.0,
    lambda rng, x: np.where(np.arange(len(x)) == 1, 1e300, rng.normal(size=len(x))),
    lambda rng, x: 2 * np.nan_to_num(x[:, 0]).clip(-1e9, 1e9),
    lambda rng, x: rng.poisson(0.7, len(x)) * 1.0,
]


@pytest.mark.parametrize("seed", range(60))
def test_any_odd_table_gives_finite_answers(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([2, 5, 10, 11, 30, 70, 300]), rng.choice([1, 2, 6, 40])
    x = np.column_stack([COLUMNS[kind](rng, rows) for kind in rng.integers(len(COLUMNS), size=width)]) * 1.0
    classes = min(rows, rng.choice([0, 0, 2, 5]))
    if classes:
        y = np.append(np.arange(classes), rng.integers(rng.integers(classes) + 1, size=rows - classes)) * 1.0
    else:
        y = VALUES[rng.integers(len(VALUES))](rng, x)
    hypothesis = rng.choice(["auto", "linear", "trees", "network", "polynomial"])
    learned = fit(x, y, classes, hypothesis=hypothesis, filter=rng.random() < 0.8)
    assert np.isfinite(learned.predictor.scores(matrix(x))).all()
    assert ((learned.verdicts.suspicion >= 0) & (learned.verdicts.suspicion <= 1)).all()
    assert (learned.verdicts.suspicion[learned.verdicts.flagged] > 0.5).all()


@pytest.mark.parametrize("classes", [0, 2])
def test_a_wide_table_in_which_nothing_varies_gives_a_constant(classes):
    x = np.ones((100, 400))
    assert np.ptp(fit(x, np.arange(100) % 2.0, classes).predictor.scores(matrix(x))) == 0


@pytest.mark.parametrize(
    ("spec", "classes", "cause"),
    [
        ({"loss": "huber"}, 2, "is for regression"),
        ({"loss": "squared"}, 3, "is for regression"),
        ({"loss": "logistic"}, 0, "is for classification"),
        ({"hypothesis": "intersection"}, 3, "has 3 classes"),
        ({"hypothesis": "intersection"}, 0, "is a number"),
        ({"hypothesis": "polynomial", "degree": 4}, 2, "the limit is 3,000"),
    ],
)
def test_settings_that_cannot_work_are_refused(spec, classes, cause):
    with pytest.raises(InputError, match=cause):
        check(LearningSpec(**spec), classes, rows=100, width=30)
