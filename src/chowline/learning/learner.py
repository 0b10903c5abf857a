"""The one way into the learners.

The learners are imported only when needed: a process that checks settings and predicts starts sooner without them.
"""

from importlib import import_module

import numpy as np

from chowline.core.blas import require_finite, steady_blas
from chowline.core.problem import FEWEST_ROWS, Problem, Progress, ignore_progress
from chowline.core.result import Learned, Verdicts
from chowline.errors import InputError
from chowline.hypotheses import registry  # noqa: F401 - registers the stored predictors
from chowline.hypotheses.nothing import Nothing
from chowline.hypotheses.polynomial import check_size
from chowline.losses import LOSSES
from chowline_schemas.learning import LearningSpec

NO_MODEL = "The table was audited with no target, so nothing was fitted."


def check(spec: LearningSpec, classes: int, rows: int, width: int) -> None:
    """Refuse settings that cannot work on a table of this shape, before any fitting."""
    if spec.loss != "auto" and (LOSSES[spec.loss](spec).predicts == "class") != bool(classes):
        task, other = ("regression", "has classes") if classes else ("classification", "is a number")
        raise InputError(f"`{spec.loss}` loss is for {task}, but the target {other}; change `loss` or `task`.")
    if spec.distribution != "unknown":
        from chowline.chow import check_concept

        check_concept(spec, classes, rows, width)
    elif spec.hypothesis == "intersection" and classes != 2:
        found = f"has {classes} classes" if classes else "is a number"
        raise InputError(f"An `intersection` separates two classes, but the target {found}.")
    elif spec.hypothesis == "polynomial":
        check_size(rows, width, spec.degree)


def preload() -> None:
    """Import all that a fit may need, for a process that forks to fit."""
    for module in (
        "chowline.chow",
        "chowline.learning.robust",
        "scipy.optimize",
        "sklearn.model_selection",
        "sklearn.tree",
        "xgboost",
    ):
        import_module(module)


def nothing(problem: Problem) -> Learned:
    """For a table that has no target, and is only audited."""
    return Learned(Nothing(), Verdicts.none(problem.y), None, "none", "none", NO_MODEL, 0.0, "mean")


def learn(problem: Problem, progress: Progress = ignore_progress) -> Learned:
    from chowline.chow import learn_concept
    from chowline.learning.robust import learn_from_few_rows, learn_from_table

    spec = problem.spec
    check(spec, problem.classes, len(problem.y), problem.x.dense.shape[1])
    with steady_blas():
        if spec.distribution != "unknown":
            learned = learn_concept(problem, progress)
        elif np.count_nonzero(problem.weights * problem.trust > 0) < FEWEST_ROWS:
            learned = learn_from_few_rows(problem)
        else:
            learned = learn_from_table(problem, progress)
        require_finite(learned.verdicts.suspicion, learned.predictor.scores(problem.x[:100]))
    return learned
