"""Trying the candidate hypotheses and losses on held-out rows. Suspects have no weight, so they cannot win a trial."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.phrases import roughly
from chowline.core.problem import Progress
from chowline.hypotheses.sample import Fit, Sample
from chowline.losses import LOSSES
from chowline.losses.base import Loss
from chowline.selection.cross_validation import TUNING_ROWS, Folds, Validated, validate
from chowline.selection.stacking import blend_weights
from chowline.selection.target_scale import predictions
from chowline_schemas.learning import LearningSpec

CLEAR_GAIN = 0.002  # a later loss must lower the error by this share to displace an earlier one


@dataclass(frozen=True)
class Trial:
    folds: Folds
    loss: Loss
    tried: tuple[Validated, ...]
    weights: Floats  # each hypothesis's part in the blend

    @property
    def chosen(self) -> list[tuple[Validated, float]]:
        """The hypotheses that have a part, the largest first."""
        return [(self.tried[at], float(self.weights[at])) for at in np.argsort(-self.weights) if self.weights[at]]

    @property
    def scores(self) -> Floats:
        """The blend's scores for `folds.held`."""
        return np.tensordot(self.weights, [each.scores for each in self.tried], 1)

    def scores_for(self, sample: Sample) -> Floats:
        """The blend's scores for every row, each from fits that did not see it."""
        scores = np.zeros((len(sample), sample.outputs))
        if len(self.folds.held) < len(sample):
            scores += sum(weight * each.fit.predictor.scores(sample.x) for each, weight in self.chosen)
        scores[self.folds.held] = self.scores
        return scores

    def explanation(self, sample: Sample, scale: float) -> str:
        held = sample[self.folds.held]

        def error(scores: Floats) -> str:
            missed = abs(predictions(scores, held.classes) - held.y)
            mean = np.average(missed > 0 if held.classes else missed * scale, weights=held.weights + 1e-12)
            return f"{mean:.1%}" if held.classes else roughly(float(mean))

        if len(self.tried) == 1:
            return f"Fitted `{self.tried[0].name}` with {self.loss.name} loss."
        parts = " + ".join(f"{weight / self.weights.sum():.0%} `{each.name}`" for each, weight in self.chosen)
        errors = ", ".join(f"{error(each.scores)} for `{each.name}`" for each in self.tried)
        measure = "error rate" if held.classes else "mean absolute error"
        return (
            f"Chose {parts} with {self.loss.name} loss, which fitted trusted held-out rows best. "
            f"The {measure} there was {errors}, and {error(self.scores)} for this choice."
        )


def choose_loss(names: list[str], sample: Sample, folds: Folds, spec: LearningSpec) -> Loss:
    """The loss whose linear fit has the least absolute error."""
    best, *others = (LOSSES[name](spec) for name in names)
    if not others:
        return best
    folds = folds.first(TUNING_ROWS)
    held = sample[folds.held]
    tried = validate("linear", sample, folds, best, spec)
    lowest = held.weights @ abs(tried.scores[:, 0] - held.y)
    for loss in others:
        error = held.weights @ abs(validate("linear", sample, folds, loss, spec).scores[:, 0] - held.y)
        if error < lowest * (1 - CLEAR_GAIN):
            best, lowest = loss, error
    return best


def run_trial(
    starts: Mapping[str, Fit | None], sample: Sample, folds: Folds, loss: Loss, spec: LearningSpec, progress: Progress
) -> Trial:
    """Validate each hypothesis named in `starts`, from its earlier fit if it has one, and blend them."""
    tried: list[Validated] = []
    for name, warm_start in starts.items():
        progress(len(tried) / len(starts), f"Fitting the {name} model")
        tried.append(validate(name, sample, folds, loss, spec, warm_start))
    return Trial(folds, loss, tuple(tried), blend_weights([each.scores for each in tried], sample[folds.held], loss))
