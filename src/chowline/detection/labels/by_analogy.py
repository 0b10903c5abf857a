"""Labels that the learner never saw, judged as it judged those that the model contradicts as much."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.result import HeldOut, Verdicts
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.labels.statements import unlearned_label_evidence
from chowline.detection.labels.value_noise import ValueNoise
from chowline.losses.logistic import margins


@dataclass(frozen=True)
class Analogy:
    """Isotonic regressions of the held-out rows' verdicts on how far each label is from its prediction."""

    values: ValueNoise | None  # the scale of a quantity's errors
    errors: Floats  # in rising order
    suspicion: Floats
    flagged: Floats

    @classmethod
    def fit(cls, batch: Batch, held_out: HeldOut, verdicts: Verdicts) -> "Analogy":
        from scipy.optimize import isotonic_regression

        judged = batch.trust[held_out.rows] > 0.5
        rows, y = held_out.rows[judged], batch.y[held_out.rows[judged]]
        values = None if batch.classes else ValueNoise.of(y)
        errors = _errors(held_out.scores[judged], y, values)
        order = np.argsort(errors)
        suspicion = isotonic_regression(verdicts.suspicion[rows[order]]).x
        flagged = isotonic_regression(verdicts.flagged[rows[order]].astype(float)).x
        return cls(values, errors[order], suspicion, flagged)

    def judge(self, batch: Batch, scores: Floats) -> list[Evidence]:
        errors = _errors(scores, batch.y, self.values)
        suspicion, share = (np.interp(errors, self.errors, each) for each in (self.suspicion, self.flagged))
        suspicion = 0.998 * suspicion + 0.001 * (1 + np.tanh(errors / 5))  # the fit has steps, so break its ties
        suspicion *= batch.trust > 0.5
        return unlearned_label_evidence(batch, scores, suspicion, (share > 0.5) & (suspicion > 0.5))


def _errors(scores: Floats, y: Floats, values: ValueNoise | None) -> Floats:
    return -margins(scores, y) if values is None else abs(values.from_model(y) - values.from_model(scores[:, 0]))
