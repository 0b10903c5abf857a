"""Boosted trees, grown by XGBoost from the derivatives of any loss."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from chowline.core.matrix import Floats, Matrix
from chowline.core.stored import stored
from chowline.hypotheses.sample import Fit, Sample
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec

if TYPE_CHECKING:
    import xgboost

TEXTBOOK_ROUNDS = 100
MOST_ROUNDS = 200
PATIENCE = 10
CHECK_EVERY = 5


@stored("trees")
@dataclass(frozen=True)
class Trees:
    model: NDArray[np.uint8]  # XGBoost's UBJSON model, which its later versions promise to read
    bias: Floats

    @cached_property
    def booster(self) -> "xgboost.Booster":
        import xgboost  # slow to import, and most processes never need it

        return xgboost.Booster(model_file=bytearray(self.model))

    def scores(self, x: Matrix) -> Floats:
        summed = self.booster.inplace_predict(_joined(x), predict_type="margin", validate_features=False)
        return np.asarray(summed.reshape(len(x), len(self.bias)) + self.bias)


def fit_trees(sample: Sample, loss: Loss, spec: LearningSpec, warm_start: Fit | None, validation: Sample | None) -> Fit:
    import xgboost

    bins = 64 if sample.classes else 256
    settings = {
        "objective": "reg:squarederror",  # unused: the derivatives come from `loss`
        "num_target": sample.outputs,
        "base_score": 0.0,
        "max_bin": bins,
        "max_depth": 6,
        "eta": 0.15,
        "min_child_weight": 0.5 if sample.classes else 5,
        "colsample_bynode": 0.5,
        "seed": spec.seed,
    }
    rows = xgboost.QuantileDMatrix(_joined(sample.x), max_bin=bins)
    checked = xgboost.DMatrix(_joined(validation.x)) if validation else rows
    booster = xgboost.Booster(settings, [rows, checked])
    bias, weights = sample.constant_scores(), sample.weights[:, None]

    def scores_of(data: xgboost.DMatrix) -> Floats:
        summed = booster.predict(data, output_margin=True, validate_features=False)
        return np.asarray(summed.reshape(-1, sample.outputs) + bias)

    rounds = MOST_ROUNDS if validation else round(warm_start.complexity) if warm_start else TEXTBOOK_ROUNDS
    best, lowest = rounds, np.inf
    for done in range(1, rounds + 1):
        scores = scores_of(rows)
        if done % CHECK_EVERY == 1:
            loss = loss.rescaled(scores, sample.y, sample.weights)
        derivatives = loss.derivatives(scores, sample.y)
        booster.boost(rows, done - 1, grad=derivatives.gradient * weights, hess=derivatives.curvature * weights)
        if validation and done % CHECK_EVERY == 0:
            error = validation.error(scores_of(checked), loss)
            if error < lowest * (1 - 1e-3) - 1e-4:
                best, lowest = done, error
            elif done >= best + PATIENCE:
                break
    return Fit(Trees(np.frombuffer(booster[:best].save_raw("ubj"), np.uint8), bias), best)


def _joined(x: Matrix) -> Any:
    if x.sparse is None:
        return x.dense
    return sparse.csr_matrix(sparse.hstack([sparse.csr_array(x.dense), x.sparse]))  # XGBoost takes no csr_array
