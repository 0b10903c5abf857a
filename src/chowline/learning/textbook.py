"""`filter=false`: the hypothesis fitted to every row, as any library would."""

import numpy as np

from chowline.core.problem import Problem, Progress
from chowline.core.result import HeldOut, Learned, Verdicts
from chowline.detection.far_cells import Fences
from chowline.hypotheses.blend import blended
from chowline.hypotheses.registry import HYPOTHESES
from chowline.hypotheses.sample import Sample
from chowline.hypotheses.scaled import Scaled
from chowline.learning.standardise import fit_scaling
from chowline.losses import LOSSES
from chowline.selection.candidates import hypotheses_to_try, losses_to_try
from chowline.selection.cross_validation import LONG_TABLE, TUNING_ROWS, Folds, validate
from chowline.selection.target_scale import TargetScale, predictions

FEWEST_ROWS = 10  # below this, nothing can be held out or audited


def learn_plainly(problem: Problem, progress: Progress) -> Learned:
    spec, target, rows = problem.spec, TargetScale.of(problem), len(problem.y)
    scaling = fit_scaling(problem, Fences.none(problem.x.dense.shape[1]), np.ones(rows, bool))
    sample = Sample(scaling.apply(problem.x), target.y, np.ones(rows), problem.classes)
    loss, names, held_out = LOSSES[losses_to_try(problem)[-1]](spec), hypotheses_to_try(problem), None
    name = names[0]
    if rows >= FEWEST_ROWS:
        progress(0.0, "Validating")
        rng = np.random.default_rng(spec.seed)
        folds = Folds.single(target.y, rng) if rows > LONG_TABLE else Folds.covering(target.y, np.arange(rows), rng)
        folds = folds.first(TUNING_ROWS)
        held = sample[folds.held]
        tried = [validate(each, sample, folds, loss, spec, tune=False) for each in names]
        best = min(tried, key=lambda each: held.error(each.scores, loss))
        name, held_out = best.name, HeldOut(folds.held, target.restored(best.scores), target.restored(best.scores))

    progress(0.6, f"Fitting the {name} model")
    fitted = HYPOTHESES[name](sample, loss, spec, None, None).predictor
    expected = predictions(target.restored(fitted.scores(sample.x)), problem.classes)
    nothing = np.zeros(rows, np.intp)
    compared = f" It validated best among {', '.join(f'`{each}`' for each in names)}." if len(names) > 1 else ""
    return Learned(
        predictor=Scaled(scaling, blended([fitted], [target.scale], target.centre)),
        verdicts=Verdicts(np.zeros(rows), nothing, expected, nothing),
        held_out=held_out,
        hypothesis=name,
        loss=loss.name,
        choice=f"Fitted `{name}` with {loss.name} loss to every row.{compared}",
        corrupted_share=0.0,
        predicts=loss.predicts,
        warnings=(f"With fewer than {FEWEST_ROWS} rows, none can be audited.",) if spec.filter else (),
    )
