"""Floors under the probabilities: the rate at which each label turns up however sure the features are.

    P(label j | x) = floor_j + (1 - Σ floors) · softmax(scores / temperature + bias)_j

Wrong labels at random make such floors. So do honest outcomes that no column explains.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.result import Predictor
from chowline.hypotheses.links import Floored, floored
from chowline.hypotheses.sample import Sample
from chowline.losses.logistic import class_probabilities

Sharing = Literal["none", "shared", "each"]

MOST_CELLS = 100_000  # rows × classes, of which floors are fitted
MOST_NOISE = 0.8  # the floors' sum
MOST_INVERSE_TEMPERATURE = 6.0
PRIOR_STRENGTH = 1.0  # in nats: pulls the temperature towards 1 and the biases towards 0


@dataclass(frozen=True)
class Floors:
    inverse_temperature: float
    bias: Floats
    floors: Floats
    nats: float  # the labels' negative log-likelihood

    @classmethod
    def fit(cls, scores: Floats, held: Sample, sharing: Sharing) -> "Floors":
        """By maximum likelihood. `sharing` says whether there are no floors, one for all labels, or one each."""
        from scipy.optimize import minimize

        classes, outputs = held.classes, held.outputs
        basis = {"none": np.zeros((classes, 0)), "shared": np.ones((classes, 1)), "each": np.eye(classes)}[sharing]
        own, unit = (np.arange(len(held)), held.y.astype(np.intp)), 0.1 / classes

        def unpacked(point: Floats) -> tuple[float, Floats, Floats]:
            return float(point[0]), point[1 : 1 + outputs], unit * basis @ point[1 + outputs :]

        def objective(point: Floats) -> tuple[float, Floats]:
            inverse_temperature, bias, floors = unpacked(point)
            sure = class_probabilities(inverse_temperature * scores + bias)
            given = floors[own[1]] + (1 - floors.sum()) * sure[own]
            by_given = -held.weights / given
            by_scores = -sure
            by_scores[own] += 1
            by_scores = by_scores[:, -outputs:] * (by_given * (1 - floors.sum()) * sure[own])[:, None]
            by_floors = np.bincount(own[1], by_given, classes) - by_given @ sure[own]
            away = np.append(np.log(inverse_temperature), bias)
            gradient = np.concatenate([[np.vdot(by_scores, scores)], by_scores.sum(axis=0), unit * by_floors @ basis])
            gradient[: 1 + outputs] += 2 * PRIOR_STRENGTH * np.append(away[0] / inverse_temperature, bias)
            return float(PRIOR_STRENGTH * away @ away - held.weights @ np.log(given)), gradient

        count = basis.shape[1]
        bounds = (
            [(0.5, MOST_INVERSE_TEMPERATURE)] + [(-10, 10)] * outputs + [(1e-4, MOST_NOISE / classes / unit)] * count
        )
        start = np.concatenate([[1.2], np.zeros(outputs), np.full(count, 0.3)])
        options = {"maxiter": 60, "ftol": 0.02 / len(held)}
        found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return cls(*unpacked(found.x), float(found.fun))

    def sure(self, scores: Floats) -> Floats:
        """The probabilities without the floors."""
        return class_probabilities(self.inverse_temperature * scores + self.bias)

    def link(self, scores: Floats) -> Floats:
        return floored(scores, self.inverse_temperature, self.bias, self.floors)

    def around(self, predictor: Predictor) -> Predictor:
        return Floored(predictor, self.inverse_temperature, self.bias, self.floors)


def calibration_rows(sample: Sample) -> int:
    return max(MOST_CELLS // sample.classes, 2000)
