"""Learn a concept under a stated distribution: filter, search, calibrate, and judge the rows."""

from dataclasses import replace

import numpy as np

from chowline.chow.baseline import quick_fit, textbook_fit
from chowline.chow.calibration import calibrate
from chowline.chow.filtering import chow_filter
from chowline.chow.limits import check_shape, concept_degree
from chowline.chow.localisation import Concept
from chowline.chow.parameters import monomial_means
from chowline.chow.search import Found, search
from chowline.chow.statement import Statement, read_statement
from chowline.chow.verdicts import broken_cells, judge, misstatement_warnings
from chowline.core.matrix import Mask
from chowline.core.problem import Problem, Progress, ignore_progress
from chowline.core.result import ChowVector, HeldOut, Learned, Predictor
from chowline.errors import InputError
from chowline.hypotheses.intersection import Intersection
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.polynomial import Polynomial
from chowline.hypotheses.scaled import Scaled
from chowline_schemas.learning import LearningSpec

FEWEST_HELD, MOST_HELD = 20, 2000


def learn_concept(problem: Problem, progress: Progress = ignore_progress) -> Learned:
    """Fit the spec's hypothesis to a two-class table whose clean rows have the spec's distribution."""
    spec, x = problem.spec, problem.x.dense
    if problem.x.sparse is not None:
        raise InputError(
            "A stated `distribution` describes columns of numbers, but the table has text or many-valued categories; "
            "`ignore` those columns, or leave `distribution` as `unknown`."
        )
    check_shape(spec, problem.classes, *x.shape)
    statement = read_statement(spec, x.shape[1], concept_degree(spec))
    rng = np.random.default_rng(spec.seed)
    y = np.where(problem.y > 0, np.float32(1), np.float32(-1))
    halfspaces = spec.halfspaces if spec.hypothesis == "intersection" else 1

    progress(0.05, "Filtering under the stated distribution")
    sample = chow_filter(x, statement, spec, problem.vouched, rng)
    points, held = sample.points, _held_out(len(y), rng)
    if spec.filter:
        found = search(sample, statement, y, held, halfspaces, rng, progress)
        plain = quick_fit(points, y, ~held, found.unseen)
    else:
        plain = textbook_fit(points, y, ~held, halfspaces, rng)
        found = Found(textbook_fit(points, y, np.ones_like(held), halfspaces, rng), plain, sample.filtered)

    progress(0.9, "Judging each row")
    kept, scores = found.filtered.kept, found.concept.scores(points)
    unseen_scores = found.unseen.scores(points[held])
    calibration = calibrate((unseen_scores * y[held])[kept[held]] if held.any() else (scores * y)[kept])
    cells = broken_cells(x, sample, statement)
    verdicts = judge(sample, found.filtered, scores, y, calibration, cells, spec.noise_rate if spec.filter else 0)
    slope = calibration.slope if spec.filter else 1.0
    held_out = HeldOut(np.flatnonzero(held), slope * unseen_scores[:, None], plain.scores(points[held])[:, None])
    return Learned(
        _predictor(replace(found.concept, faces=slope * found.concept.faces), statement, spec),
        verdicts,
        held_out if held.any() else None,
        hypothesis="linear" if spec.hypothesis == "auto" else spec.hypothesis,
        loss="logistic",
        choice=_choice(spec),
        corrupted_share=min(float(verdicts.suspicion.mean()), 1.0 if spec.noise_rate is None else spec.noise_rate),
        rounds=found.filtered.rounds,
        chow=ChowVector(statement.basis.terms, monomial_means(x, y, sample.filtered.kept, statement.basis.terms)),
        warnings=misstatement_warnings(sample, found.filtered, scores, y, statement),
    )


def _held_out(rows: int, rng: np.random.Generator) -> Mask:
    held = np.zeros(rows, bool)
    if rows // 5 >= FEWEST_HELD:
        held[rng.choice(rows, min(MOST_HELD, rows // 5), replace=False)] = True
    return held


def _predictor(concept: Concept, statement: Statement, spec: LearningSpec) -> Predictor:
    coefficients = statement.coefficients(concept.faces)
    linear = Linear(np.ascontiguousarray(coefficients[:, 1:].T), coefficients[:, 0].copy())
    if spec.hypothesis == "intersection":
        return Scaled(statement.scaling, Intersection(linear, int(concept.sign > 0)))
    return Scaled(statement.scaling, Polynomial(statement.basis.terms[1:], linear) if statement.degree > 1 else linear)


def _choice(spec: LearningSpec) -> str:
    concept = {
        "polynomial": f"A degree-{spec.degree} polynomial threshold",
        "intersection": f"An intersection of {spec.halfspaces} halfspaces",
    }.get(spec.hypothesis, "A halfspace")
    if not spec.filter:
        return f"{concept}, fitted to all rows because `filter` is off."
    return f"{concept}, learned from its Chow parameters because the distribution was stated as `{spec.distribution}`."
