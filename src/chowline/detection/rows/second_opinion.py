"""What the other rows suggest: one small model, fitted without the rows that it is to judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri, softmax

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.detection.batch import Batch
from chowline.detection.rows.ridge import Features, fit_ridge
from chowline.detection.rows.sample import some_of
from chowline.detection.rows.target_bins import TargetBins

if TYPE_CHECKING:
    import xgboost

FEWEST_OTHERS = 40
MOST_ROWS = 8_000
HELD_OUT = 4  # one row in this many
TREE_COLUMNS = 32
MOST_ROUNDS = 60
PATIENCE = 4
ROWS_A_SPREAD = 150
DOUBT = 0.005  # the weight of a guess from the bins' shares alone, so that no label is impossible


@dataclass(frozen=True)
class SecondOpinion:
    """Boosted trees on the best columns and on a ridge regression's predictions, which bring in the others."""

    bins: TargetBins
    features: Features
    weights: Floats
    trees: NDArray[np.uint8]
    centres: Floats  # for a quantity: some predictions, and the mean absolute error near each
    spreads: Floats

    @cached_property
    def _booster(self) -> "xgboost.Booster":
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.trees))

    def margins(self, x: Matrix) -> Floats:
        """Predicted normal scores, or the classes' logits."""
        scaled = self.features.of(x)
        inputs = _tree_inputs(self.features, scaled, scaled.times(self.weights))
        return np.asarray(self._booster.inplace_predict(inputs, predict_type="margin"), float).reshape(len(x), -1)

    def probabilities(self, x: Matrix, noise: float = 1.0, shift: Floats | float = 0.0) -> Floats:
        """For each row, the probability of each of `bins`. `noise` scales, and `shift` moves a quantity's score."""
        margins = self.margins(x)
        if self.bins.ordered:
            # Logistic noise, whose mean absolute value is log(4) times its scale.
            scale = noise * np.interp(margins, self.centres, self.spreads) / np.log(4)
            below = expit((ndtri(np.cumsum(self.bins.shares)[:-1]) - margins - shift) / scale)
            probabilities = np.diff(below, prepend=0, append=1)
        else:
            probabilities = softmax(margins / noise, axis=1) if len(self.bins) > 2 else expit(margins / noise * [-1, 1])
        return np.asarray((1 - DOUBT) * probabilities + DOUBT * self.bins.shares)


def ask_others(
    batch: Batch, others: Ints, judged: Ints, rng: np.random.Generator, hidden: Sequence[str] = ()
) -> tuple[SecondOpinion, Ints]:
    """A model of the rows `others`, and those of them that it was not fitted to. It needs `FEWEST_OTHERS` of them."""
    import xgboost

    others = rng.permutation(some_of(others, MOST_ROWS, rng))
    held, taught = np.split(others, [len(others) // HELD_OUT])
    bins = TargetBins.fit(batch.y[others], len(batch.classes or ()), batch.y[judged])
    x, outputs = batch.x[taught], bins.outputs(batch.y[taught])
    usable = ~np.isin(batch.encoder.layout.sources, [batch.encoder.columns.index(name) for name in hidden])
    features = Features.fit(x, outputs, usable)
    scaled, checked = features.of(x), features.of(batch.x[held])
    ridge = fit_ridge(scaled, outputs, rng)

    labels = bins.normal_scores if bins.ordered else np.arange(len(bins), dtype=float)
    settings = {"max_depth": 4, "eta": 0.3, "max_bin": 64, "lambda": 5, "min_child_weight": 2, "nthread": 1}
    if bins.ordered or len(bins) == 2:
        task = {"objective": "reg:squarederror" if bins.ordered else "binary:logistic"}
        task |= {"base_score": str(0 if bins.ordered else bins.shares[1])}
    else:
        task = {"objective": "multi:softprob", "num_class": str(len(bins))}
    given, truth = (labels[bins.of(batch.y[rows])] for rows in (taught, held))
    train = xgboost.DMatrix(_tree_inputs(features, scaled, ridge.held_out), given, nthread=1)
    check = xgboost.DMatrix(_tree_inputs(features, checked, checked.times(ridge.weights)), truth, nthread=1)
    stop = xgboost.callback.EarlyStopping(rounds=PATIENCE, min_delta=5e-4, save_best=True)
    booster = xgboost.train(
        settings | task, train, MOST_ROUNDS, evals=[(check, "held")], callbacks=[stop], verbose_eval=False
    )
    centres, spreads = _spreads(booster.predict(check), truth) if bins.ordered else np.empty((2, 0))
    trees = np.frombuffer(booster.save_raw("ubj"), np.uint8)
    return SecondOpinion(bins, features, ridge.weights, trees, centres, spreads), held


def _tree_inputs(features: Features, scaled: Matrix, lines: Floats) -> Floats:
    columns = np.union1d(np.arange(len(features.dense))[:TREE_COLUMNS], features.bent)
    return np.hstack([lines, scaled.dense[:, columns]], dtype=np.float32)


def _spreads(predicted: Floats, truth: Floats) -> tuple[Floats, Floats]:
    parts = np.array_split(np.argsort(predicted, kind="stable"), 1 + len(truth) // ROWS_A_SPREAD)
    errors = abs(truth - predicted)
    spreads = np.array([errors[part].mean() + errors.mean() for part in parts]) / 2
    return np.array([predicted[part].mean() for part in parts], float), np.maximum(spreads, 0.05)
