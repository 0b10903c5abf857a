"""Boosted trees, grown by XGBoost from the derivatives of any loss."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from chowline.core.matrix import Floats, Matrix, evenly
from chowline.core.result import Predictor
from chowline.core.stored import stored
from chowline.core.threads import nthread, on_one_thread
from chowline.hypotheses.forest import FEW_ROWS, Forest
from chowline.hypotheses.leaves import Leaves
from chowline.hypotheses.mapped import Mapped
from chowline.hypotheses.path import Choice, Hypothesis, Step
from chowline.hypotheses.sample import Sample
from chowline.hypotheses.tree_inputs import TreeInputs
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec

if TYPE_CHECKING:
    import xgboost

# The search measures the held-out error once a step. A step's length is its rounds times their learning rate.
STEP, ROUNDS_A_STEP, MOST_STEPS = 0.75, 5, 60
RATE = STEP / ROUNDS_A_STEP
PATIENCE = 3
# Rounds that are quick enough for a search leave noise, so a very short final fit is made in more and smaller ones.
FEWEST_ROUNDS = 50
FURTHER = 1.2  # the search stops where its gains grow small, which is short of the best
QUANTILE_ROWS = 50_000
FEW_COLUMNS = 12
# Rows × trees. XGBoost's idle threads and numpy's spin, and in a shorter call they only hold each other up.
THREADED_WALKS = 5_000_000
# XGBoost's own equals of these losses, each with the base score that stands for 0. They keep Python out of a round.
OBJECTIVES = {"logistic": ("binary:logistic", 0.5), "squared": ("reg:squarederror", 0.0)}


@stored("trees")
@dataclass(frozen=True)
class Trees:
    model: NDArray[np.uint8]  # XGBoost's UBJSON model, which its later versions promise to read
    bias: Floats

    @cached_property
    def booster(self) -> "xgboost.Booster":
        import xgboost  # slow to import, and most processes never need it

        return xgboost.Booster({"nthread": nthread()}, model_file=bytearray(self.model))

    @cached_property
    def forest(self) -> Forest:
        return Forest.of(self.booster.save_raw("json"))

    @cached_property
    def leaves(self) -> Leaves:
        return Leaves.of(self.forest)

    def scores(self, x: Matrix) -> Floats:
        if len(x) <= FEW_ROWS and x.sparse is None:
            return self.forest.sums(x.dense) + self.bias
        walks = len(x) * len(self.bias) * self.booster.num_boosted_rounds()
        with on_one_thread() if walks < THREADED_WALKS else nullcontext():
            summed = self.booster.inplace_predict(_joined(x), predict_type="margin", validate_features=False)
        return np.asarray(summed.reshape(len(x), len(self.bias)) + self.bias)


class _Boosting:
    """A model that grows a round at a time."""

    def __init__(self, sample: Sample, loss: Loss, spec: LearningSpec, rate: float) -> None:
        import xgboost

        self.sample, self.loss, self.bias = sample, loss, sample.constant_scores()
        self.inputs, cells = TreeInputs.fit(sample, np.random.default_rng([spec.seed, len(sample)]))
        bins = 255 if cells.shape[1] * sample.outputs <= FEW_COLUMNS else 96 if sample.classes else 160
        cuts = xgboost.QuantileDMatrix(_cuts(cells, bins), max_bin=bins, nthread=nthread())
        self.rows = xgboost.QuantileDMatrix(cells, max_bin=bins, ref=cuts, nthread=nthread())
        self.is_built_in = sample.outputs == 1 and loss.name in OBJECTIVES
        if self.is_built_in:
            labels = sample.y if sample.y.ndim == 1 else sample.y[:, 1].clip(0, 1)
            self.rows.set_info(label=labels, weight=sample.weights, base_margin=np.repeat(self.bias, len(sample)))
        objective, base_score = OBJECTIVES[loss.name if self.is_built_in else "squared"]
        settings = {
            "objective": objective,
            "num_target": sample.outputs,
            "base_score": base_score,
            "max_bin": bins,
            "max_depth": int(np.clip(np.log2(len(sample)) / 2.1, 4, 8)),
            "eta": rate,
            "lambda": 3,
            "min_child_weight": 0.3 if sample.classes else np.clip(len(sample) / 600, 2, 10),
            "subsample": 0.8,
            "colsample_bynode": 0.7 if cells.shape[1] <= FEW_COLUMNS else 0.5,
            "nthread": nthread(),
            "seed": spec.seed,
            "seed_per_iteration": True,  # its generator belongs to the thread, which other folds use too
        }
        self.booster, self.rounds = xgboost.Booster(settings, [self.rows]), 0

    def grow(self, rounds: int) -> None:
        for _ in range(rounds):
            if self.is_built_in:
                self.booster.update(self.rows, self.rounds)
            else:
                self._boost_by_derivatives()
            self.rounds += 1

    def _boost_by_derivatives(self) -> None:
        scores, y, weights = self.scores(self.rows), self.sample.y, self.sample.weights
        if self.rounds % ROUNDS_A_STEP == 0:
            self.loss = self.loss.rescaled(scores, y, weights)
        gradient, curvature = (each * weights[:, None] for each in self.loss.derivatives(scores, y))
        self.booster.boost(self.rows, self.rounds, grad=gradient, hess=curvature)

    def scores(self, rows: "xgboost.DMatrix") -> Floats:
        """XGBoost remembers its sums for a matrix, and adds only the new trees."""
        summed = self.booster.predict(rows, output_margin=True, validate_features=False)
        return np.asarray(summed.reshape(-1, len(self.bias)) + self.bias)

    def predictor(self, rounds: int) -> Predictor:
        return Mapped(self.inputs, Trees(np.frombuffer(self.booster[:rounds].save_raw("ubj"), np.uint8), self.bias))


def _cuts(cells: Floats, bins: int) -> Floats:
    """Quantiles that crowd towards both ends: even bins would hide a rare outcome at the end of a range."""
    ordered = np.sort(cells[evenly(len(cells), QUANTILE_ROWS)].T, axis=1)
    places = (1 - np.cos(np.linspace(0, np.pi, bins))) / 2 * (ordered.shape[1] - 1)
    cuts = np.ascontiguousarray(ordered[:, places.round().astype(np.intp)].T)
    cuts[0], cuts[-1] = cells.min(axis=0), cells.max(axis=0)
    return cuts


def _path(sample: Sample, held: Sample, loss: Loss, spec: LearningSpec) -> Iterator[Step]:
    import xgboost

    boosting = _Boosting(sample, loss, spec, RATE)
    rows = xgboost.DMatrix(boosting.inputs.apply(held.x).dense, nthread=nthread())
    for steps in range(1, MOST_STEPS + 1):
        boosting.grow(ROUNDS_A_STEP)
        error = held.error(boosting.scores(rows), loss)
        yield Step(steps * STEP, error, partial(boosting.predictor, boosting.rounds))


def _refit(sample: Sample, loss: Loss, spec: LearningSpec, choice: Choice) -> Predictor:
    length = FURTHER * choice.complexity * np.sqrt(len(sample) / choice.rows)  # more rows bear more rounds
    rounds = max(FEWEST_ROUNDS, round(length / RATE))
    boosting = _Boosting(sample, loss, spec, length / rounds)
    boosting.grow(rounds)
    return boosting.predictor(boosting.rounds)


TREES = Hypothesis(_path, _refit, PATIENCE, threaded_cells=10_000)


def _joined(x: Matrix) -> Any:
    """Trees of the first model format were grown on both blocks."""
    if x.sparse is None:
        return x.dense
    return sparse.csr_matrix(sparse.hstack([sparse.csr_array(x.dense), x.sparse]))  # XGBoost takes no csr_array
