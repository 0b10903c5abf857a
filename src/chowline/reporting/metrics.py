"""How well scores match labels."""

import math
from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.prediction.pipeline import chosen_classes, probabilities_of
from chowline_schemas.evaluation import CalibrationPoint, ClassFigures, Evaluation, LossMetric, ThresholdPoint
from chowline_schemas.tables import Label

SMALLEST_PROBABILITY = 1e-15
MOST_CONFUSED_CLASSES = 50
CALIBRATION_POINTS = 10
ROWS_A_POINT = 20
RECALL_STEPS = 50


@dataclass(frozen=True)
class Outcomes:
    """A model's scores beside the labels."""

    scores: Floats
    y: Floats  # values, or class numbers; the number after the last is any class that the model does not have
    weights: Floats  # all above 0
    classes: tuple[Label, ...] | None
    threshold: float | None = None

    def __getitem__(self, rows: Ints | Mask) -> "Outcomes":
        return replace(self, scores=self.scores[rows], y=self.y[rows], weights=self.weights[rows])

    def mean(self, values: Floats | Mask) -> float:
        return float(self.weights @ values / self.weights.sum())

    def losses(self, metric: LossMetric) -> Floats:
        """Each row's part of a metric; for `rmse`, of its square."""
        if metric == "log_loss":
            probabilities = np.pad(probabilities_of(self.scores), ((0, 0), (0, 1)))
            given = probabilities[np.arange(len(self.y)), self.y.astype(np.intp)]
            return np.asarray(-np.log(np.maximum(given, SMALLEST_PROBABILITY)))
        with np.errstate(over="ignore"):
            return np.asarray(abs(self.scores[:, 0] - self.y) ** (2 if metric == "rmse" else 1))


def figures(outcomes: Outcomes) -> dict[str, float]:
    """Those of `METRICS` that suit the task. One that overflows, or that the rows do not define, is left out."""
    if not len(outcomes.y):
        return {}
    with np.errstate(all="ignore"):
        found = _value_figures(outcomes) if outcomes.classes is None else _class_figures(outcomes)
    return {name: float(value) for name, value in found.items() if math.isfinite(value)}


def evaluate(outcomes: Outcomes, warnings: list[str]) -> Evaluation:
    y, classes = outcomes.y, outcomes.classes
    weighted = bool((outcomes.weights != outcomes.weights[:1]).any())
    evaluation = Evaluation(rows=len(y), metrics=figures(outcomes), weighted=weighted, warnings=warnings)
    if classes is None:
        evaluation.calibration = _calibration(outcomes, outcomes.scores[:, 0], y)
        return evaluation
    probabilities, labels = probabilities_of(outcomes.scores), y.astype(np.intp)
    chosen, size = chosen_classes(probabilities, outcomes.threshold), len(classes)
    evaluation.by_class = _by_class(classes, labels, chosen, outcomes.weights)
    if size <= MOST_CONFUSED_CLASSES:
        pairs = np.bincount(labels * size + chosen, minlength=size * size)
        evaluation.confusion = pairs[: size * size].reshape(size, size).tolist()
    if size == 2:
        evaluation.threshold = outcomes.threshold or 0.5
        evaluation.calibration = _calibration(outcomes, probabilities[:, 1], labels == 1)
        evaluation.precision_recall = _precision_recall(_Ranking.of(probabilities[:, 1], labels == 1, outcomes.weights))
    else:
        evaluation.calibration = _calibration(outcomes, probabilities.max(axis=1), labels == chosen)
    return evaluation


def _value_figures(outcomes: Outcomes) -> dict[str, float]:
    squared, mean = np.float64(outcomes.mean(outcomes.losses("rmse"))), outcomes.mean(outcomes.y)
    # Where labels of both signs nearly cancel, the ratio of totals says nothing.
    has_total = abs(mean) > outcomes.mean(abs(outcomes.y)) / 10
    return {
        "rmse": np.sqrt(squared),
        "mae": outcomes.mean(outcomes.losses("mae")),
        "r2": 1 - squared / outcomes.mean((outcomes.y - mean) ** 2) if np.ptp(outcomes.y) else math.nan,
        "total_ratio": outcomes.mean(outcomes.scores[:, 0]) / mean if has_total else math.nan,
    }


def _class_figures(outcomes: Outcomes) -> dict[str, float]:
    labels, probabilities, weights = outcomes.y.astype(np.intp), probabilities_of(outcomes.scores), outcomes.weights
    wrong, sizes = chosen_classes(probabilities, outcomes.threshold) != labels, np.bincount(labels, weights)
    found: dict[str, float] = {
        "error": outcomes.mean(wrong),
        "balanced_error": float(np.mean(np.bincount(labels, wrong * weights)[sizes > 0] / sizes[sizes > 0])),
        "log_loss": outcomes.mean(outcomes.losses("log_loss")),
    }
    # Two classes are ranked by the second; more are each ranked against the rest, and averaged.
    rankable = [1] if probabilities.shape[1] == 2 else range(probabilities.shape[1])
    ranked = [at for at in sizes.nonzero()[0].tolist() if at in rankable]
    if ranked and np.count_nonzero(sizes) > 1:
        rankings = (_Ranking.of(probabilities[:, at], labels == at, weights) for at in ranked)
        found["auc"], found["average_precision"] = np.mean([(r.auc, r.average_precision) for r in rankings], axis=0)
    return found


@dataclass(frozen=True)
class _Ranking:
    """The weight of the rows in and outside a class whose probability is at least each threshold, highest first."""

    thresholds: Floats
    hits: Floats
    misses: Floats

    @classmethod
    def of(cls, probabilities: Floats, inside: Mask, weights: Floats) -> "_Ranking":
        order = np.argsort(-probabilities)
        last = np.flatnonzero(np.diff(probabilities[order], append=-1))
        hits, misses = (np.cumsum((weights * side)[order])[last] for side in (inside, ~inside))
        return cls(probabilities[order[last]], hits, misses)

    @property
    def precision(self) -> Floats:
        return self.hits / (self.hits + self.misses)

    @property
    def auc(self) -> float:
        return float(np.trapezoid(np.append(0, self.hits), np.append(0, self.misses)) / self.hits[-1] / self.misses[-1])

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.hits, prepend=0) @ self.precision / self.hits[-1])


def _precision_recall(ranking: _Ranking) -> list[ThresholdPoint]:
    """Points at even steps of recall, and at even steps of the threshold."""
    if not ranking.hits[-1]:
        return []
    steps, recall = np.arange(1, RECALL_STEPS + 1) / RECALL_STEPS, ranking.hits / ranking.hits[-1]
    thresholds = np.union1d(ranking.thresholds[np.searchsorted(recall, steps)], steps)
    thresholds = thresholds[(thresholds > 0) & (thresholds < 1) & (thresholds <= ranking.thresholds[0])]
    places = np.searchsorted(-ranking.thresholds, -thresholds, side="right") - 1
    points = zip(thresholds.tolist(), ranking.precision[places].tolist(), recall[places].tolist(), strict=True)
    return [ThresholdPoint(threshold=at, precision=precision, recall=recall) for at, precision, recall in points]


def _by_class(classes: tuple[Label, ...], labels: Ints, chosen: Ints, weights: Floats) -> list[ClassFigures]:
    rows = np.bincount(labels, minlength=len(classes)).tolist()
    having = np.bincount(labels, weights, len(classes)).tolist()
    given = np.bincount(chosen, weights, len(classes)).tolist()
    right = np.bincount(labels, weights * (labels == chosen), len(classes)).tolist()
    return [
        ClassFigures(
            label=label,
            rows=rows[at],
            precision=right[at] / given[at] if given[at] else None,
            recall=right[at] / having[at] if having[at] else None,
        )
        for at, label in enumerate(classes)
    ]


def _calibration(outcomes: Outcomes, predicted: Floats, observed: Floats | Mask) -> list[CalibrationPoint]:
    """Groups of about one size. Equal predictions share a group."""
    groups = int(np.clip(len(predicted) // ROWS_A_POINT, 1, CALIBRATION_POINTS))
    group = np.searchsorted(np.quantile(predicted, np.arange(1, groups) / groups), predicted)
    shares = outcomes.weights / np.bincount(group, outcomes.weights)[group]
    means = (np.bincount(group, shares * values).tolist() for values in (predicted, observed))
    points = zip(*means, np.bincount(group).tolist(), strict=True)
    return [CalibrationPoint(predicted=mean, observed=seen, rows=rows) for mean, seen, rows in points if rows]
