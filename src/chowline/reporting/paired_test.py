"""Whether one model's loss on some rows differs from another's by more than noise."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.phrases import roughly
from chowline.reporting.metrics import Outcomes
from chowline_schemas.evaluation import METRICS, LossMetric

SIGNIFICANCE = 0.02  # both ways together, so an equal version is held to be worse once in 100
LEAST_CHANGE = 0.01  # of the metric; on a long table, even a change of seed is significant
FLIPS = 4000
FLIPPED_ROWS = 200


@dataclass(frozen=True)
class Difference:
    verdict: Literal["better", "worse", "same"]
    p_value: float
    figures: str  # such as "log loss 0.31 against 0.25"


def paired_test(this: Outcomes, other: Outcomes, metric: LossMetric, class_weights: Floats | None = None) -> Difference:
    """Both hold the same rows, which count by the weights and the classes of `this`."""
    if class_weights is not None:
        weights = this.weights * np.append(class_weights, class_weights.mean())[this.y.astype(np.intp)]
        this = replace(this, weights=weights) if weights.any() else this
    largest = np.finfo(float).max ** 0.25  # keeps sums of squares finite
    losses = [np.minimum(each.losses(metric), largest) for each in (this, other)]
    own, others = (this.mean(each) ** (0.5 if metric == "rmse" else 1) for each in losses)
    p_value = _sign_flip_p_value((losses[0] - losses[1]) * this.weights)
    clear = p_value < SIGNIFICANCE and abs(own - others) > LEAST_CHANGE * min(own, others)
    title = METRICS[metric].title
    title = "class-weighted " * (class_weights is not None) + (title if title.isupper() else title.lower())
    figures = f"{title} {roughly(own)} against {roughly(others)}"
    return Difference("same" if not clear else "worse" if own > others else "better", p_value, figures)


def _sign_flip_p_value(differences: Floats) -> float:
    """Fisher's randomisation test. Unlike a t-test, it keeps its power where a few rows hold most of the loss.

    The largest differences are flipped one by one, and the sum of the rest is taken as normal.
    """
    rng, sizes = np.random.default_rng(0), np.sort(abs(differences))[::-1]
    largest, rest = sizes[:FLIPPED_ROWS], sizes[FLIPPED_ROWS:]
    signs = 2.0 * rng.integers(0, 2, (FLIPS, len(largest)), np.int8) - 1
    sums = signs @ largest + rng.normal(size=FLIPS) * math.sqrt(rest @ rest)
    return (1 + int(np.count_nonzero(abs(sums) >= abs(differences.sum()) * (1 - 1e-9)))) / (1 + FLIPS)
