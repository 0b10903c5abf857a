"""The candidates, cross-validated and stacked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chowline.core.matrix import Floats, Mask, evenly
from chowline.core.phrases import roughly
from chowline.core.problem import Progress, ignore_progress
from chowline.core.result import Predictor
from chowline.hypotheses.blend import blended
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss
from chowline.selection.candidates import hypotheses_to_try, loss_for
from chowline.selection.cross_validation import Validated
from chowline.selection.race import race
from chowline.selection.splits import SplitPlan
from chowline.selection.stacking import stacking_weights
from chowline.selection.target_scale import TargetScale
from chowline_schemas.learning import LearningSpec

STACKING_ROWS = 30_000
_MEASURES = {"class": "log loss", "mean": "root mean squared error", "median": "mean absolute error"}


@dataclass(frozen=True)
class Ensemble:
    tried: Mapping[str, Validated]
    weights: Mapping[str, float]  # of those that have a part, the largest first
    loss: Loss
    scale: TargetScale
    explanation: str
    learned: Mask  # the rows that had some weight

    @classmethod
    def fit(
        cls,
        sample: Sample,
        plan: SplitPlan,
        spec: LearningSpec,
        names: Sequence[str] | None = None,
        progress: Progress = ignore_progress,
        proportions: Mapping[str, float] | None = None,
    ) -> "Ensemble":
        """`sample` has its target in the user's units. Rows of no weight cannot win a candidate its place.

        `proportions` are the weights that the labels as written chose. Only their total is then fitted.
        """
        loss = loss_for(spec, sample.classes)
        scale = TargetScale.of(sample, loss)
        sample = scale.apply(sample)
        suitable = hypotheses_to_try(sample, spec)
        wanted = proportions or names or suitable
        names = [name for name in suitable if name in wanted] or suitable
        rows = plan.tested[evenly(len(plan.tested), STACKING_ROWS)]
        held = sample[rows]
        tried = race(names, sample, plan, loss, spec, lambda scores: held.error(scores[rows], loss), progress)
        scores = [each.scores[rows] for each in tried.values()]
        if proportions is None:
            shares = np.ones(1) if spec.is_textbook else stacking_weights(scores, held, loss)
        else:
            shares = np.array([proportions[name] for name in names])
            shares = shares * stacking_weights([np.tensordot(shares, scores, 1)], held, loss)
        weights = {names[at]: float(shares[at]) for at in np.argsort(-shares, kind="stable") if shares[at]}
        errors = [_measured(each, held, loss, scale) for each in (*scores, np.tensordot(shares, scores, 1))]
        explanation = _explanation(names, weights, errors, loss, proportions is not None)
        return cls(tried, weights, loss, scale, explanation, sample.weights > 0)

    @property
    def name(self) -> str:
        return next(iter(self.weights)) if len(self.weights) == 1 else "blend"

    @cached_property
    def scores(self) -> Floats:
        """Out of fold and in the user's units, for each row of the sample; NaN where the plan tests none."""
        parts = [np.float32(weight) * self.tried[name].scores for name, weight in self.weights.items()]
        return self.scale.restored(np.sum(parts, axis=0))

    def refit(self, sample: Sample, plan: SplitPlan, spec: LearningSpec) -> Predictor:
        sample = self.scale.apply(sample)
        is_current = len(plan.tested) == len(sample) and bool(sample.weights[self.learned].all())
        parts = [self.tried[name].refit(sample, self.loss, spec, is_current) for name in self.weights]
        return blended(parts, [weight * self.scale.scale for weight in self.weights.values()], self.scale.centre)


def _measured(scores: Floats, held: Sample, loss: Loss, scale: TargetScale) -> float:
    error = held.error(scores, loss)
    return float(np.sqrt(2 * error) if loss.predicts == "mean" else error) * scale.scale


def _explanation(
    names: Sequence[str], weights: Mapping[str, float], errors: Sequence[float], loss: Loss, is_relabelled: bool
) -> str:
    if len(names) == 1:
        return f"Fitted `{names[0]}` with {loss.name} loss."
    parts = " + ".join(f"{weight / sum(weights.values()):.0%} `{name}`" for name, weight in weights.items())
    each = ", ".join(f"{roughly(error)} for `{name}`" for name, error in zip(names, errors, strict=False))
    rows, where = ("the labels as written", "on the corrected labels") if is_relabelled else ("held-out rows", "there")
    return (
        f"Chose {parts} with {loss.name} loss, which fitted {rows} best. "
        f"The {_MEASURES[loss.predicts]} {where} was {each}, and {roughly(errors[-1])} for this choice."
    )
