"""Whether one model's loss on some rows differs from another's by more than noise."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.special import stdtr

from chowline.core.matrix import Floats, Ints
from chowline.core.phrases import roughly
from chowline.prediction.groups import design_effect, likeness, pair_share
from chowline.prediction.pipeline import probabilities_of
from chowline.reporting.metrics import SMALLEST_PROBABILITY, Outcomes
from chowline_schemas.evaluation import METRICS, LossMetric

SIGNIFICANCE = 0.02  # both ways together, so an equal version is held to be worse once in 100
LEAST_CHANGE = 0.01  # of the metric; on a long table, even a change of seed is significant
DRAWS = 4000
DRAWN_ROWS = 200
FEWEST_FLIPPED_GROUPS = 12


@dataclass(frozen=True)
class Difference:
    verdict: Literal["better", "worse", "same"]
    p_value: float
    figures: str  # such as "log loss 0.31 against 0.25"


def paired_test(
    this: Outcomes, other: Outcomes, metric: LossMetric, class_weights: Floats | None = None, groups: Ints | None = None
) -> Difference:
    """Both hold the same rows, which count by the weights and the classes of `this`."""
    weights, by_class = this.weights, np.ones(len(this.classes or ()) + 1)
    if class_weights is not None:
        by_class = np.append(class_weights, class_weights.mean())
        counted = weights * by_class[this.y.astype(np.intp)]
        this = replace(this, weights=counted) if counted.any() else this
    largest = np.finfo(float).max ** 0.25  # keeps sums of squares finite
    losses = [np.minimum(each.losses(metric), largest) for each in (this, other)]
    own, others = (this.mean(each) ** (0.5 if metric == "rmse" else 1) for each in losses)
    differences = (losses[0] - losses[1]) * this.weights
    p_value = _over_rows(differences, groups)
    if metric == "log_loss" and set(this.classes or ()) == set(other.classes or ()):
        opposite = _had_the_label_differed(this, other, differences, by_class[:-1]) * weights
        p_value = max(p_value, _over_labels(differences, opposite, _rows_a_label(this.y, groups)))
    clear = p_value < SIGNIFICANCE and abs(own - others) > LEAST_CHANGE * min(own, others)
    title = METRICS[metric].title
    title = "class-weighted " * (class_weights is not None) + (title if title.isupper() else title.lower())
    figures = f"{title} {roughly(own)} against {roughly(others)}"
    return Difference("same" if not clear else "worse" if own > others else "better", p_value, figures)


def _over_rows(differences: Floats, groups: Ints | None) -> float:
    """Fisher's randomisation test. Unlike a t-test, it keeps its power where a few rows hold most of the loss.

    A group is flipped as one. A few groups have too few flips to show anything, so their sums get a t-test (Ibragimov
    and Müller, 2010). A single group can only speak for its own rows.
    """
    if groups is not None and len(sums := np.bincount(np.unique(groups, return_inverse=True)[1], differences)) > 1:
        if len(sums) < FEWEST_FLIPPED_GROUPS and (error := sums.std(ddof=1) / math.sqrt(len(sums))):
            return float(2 * stdtr(len(sums) - 1, -abs(sums.mean()) / error))
        differences = sums.astype(float)
    return _p_value(_redrawn_sums(differences, -differences), differences.sum())


def _over_labels(differences: Floats, opposite: Floats, rows_a_label: float) -> float:
    """Flips cannot tell what rows of a rare class would have shown, had the table held any. Other labels can."""
    return _p_value(_redrawn_sums(differences, opposite) * math.sqrt(rows_a_label), differences.sum())


def _had_the_label_differed(this: Outcomes, other: Outcomes, differences: Floats, by_class: Floats) -> Floats:
    """Each row's mean difference in loss over the classes that would have favoured the other version."""
    order = [(other.classes or ()).index(label) for label in this.classes or ()]
    own, others = (probabilities_of(each.scores).clip(SMALLEST_PROBABILITY) for each in (this, other))
    by_label = np.log(others[:, order] / own) * by_class
    chances = (own + others[:, order]) * (by_label * differences[:, None] < 0)
    return np.asarray((chances * by_label).sum(axis=1) / chances.sum(axis=1).clip(SMALLEST_PROBABILITY))


def _rows_a_label(y: Floats, groups: Ints | None) -> float:
    """How many rows tell as much as one label drawn by itself. With one class in sight, a whole group may."""
    if groups is None or (pairs := pair_share(groups)) == 1:
        return 1.0
    marks = sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), y.astype(np.intp))))
    alike = likeness(marks, np.zeros(marks.shape[1], np.intp), 1, groups)[0] if np.ptp(y) else 1.0
    return design_effect(len(y), pairs, alike)


def _redrawn_sums(values: Floats, opposite: Floats) -> Floats:
    """Sums in which each row has its value or its opposite, with the chances that make its mean 0.

    The rows that vary most are drawn one by one, and the sum of the rest is taken as normal.
    """
    rng, variances = np.random.default_rng(0), -values * opposite
    order = np.argsort(-variances)
    drawn = order[: min(DRAWN_ROWS, np.count_nonzero(variances))]
    gaps = values[drawn] - opposite[drawn]
    sums = (rng.random((DRAWS, len(drawn)), np.float32) < -opposite[drawn] / gaps) @ gaps + opposite[drawn].sum()
    return np.asarray(sums + rng.normal(size=DRAWS) * math.sqrt(variances[order[len(drawn) :]].sum()))


def _p_value(sums: Floats, total: float) -> float:
    """Twice the chance on the side of `total`, since the sums may be lopsided."""
    beyond = np.count_nonzero(sums * np.sign(total) >= abs(total) * (1 - 1e-9))
    return min(1.0, 2 * (1 + int(beyond)) / (1 + DRAWS))
