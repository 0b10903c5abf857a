"""How well scores match labels."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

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
    chosen_positive: int | None = None  # the place of a `positive_class`

    @property
    def positive(self) -> int | None:
        return 1 if self.chosen_positive is None and len(self.classes or ()) == 2 else self.chosen_positive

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


class _Ranked(NamedTuple):
    auc: float
    average_precision: float


def figures(outcomes: Outcomes) -> dict[str, float]:
    """Those of `METRICS` that suit the task. One that overflows, or that the rows do not define, is left out."""
    return _figures(outcomes, _ranked(outcomes)) if len(outcomes.y) else {}


def _figures(outcomes: Outcomes, ranked: dict[int, _Ranked]) -> dict[str, float]:
    with np.errstate(all="ignore"):
        found = _value_figures(outcomes) if outcomes.classes is None else _class_figures(outcomes, ranked)
    return {name: float(value) for name, value in found.items() if math.isfinite(value)}


def evaluate(outcomes: Outcomes, warnings: list[str]) -> Evaluation:
    y, classes, positive, ranked = outcomes.y, outcomes.classes, outcomes.positive, _ranked(outcomes)
    weighted = bool((outcomes.weights != outcomes.weights[:1]).any())
    evaluation = Evaluation(rows=len(y), metrics=_figures(outcomes, ranked), weighted=weighted, warnings=warnings)
    if classes is None:
        evaluation.calibration = _calibration(outcomes, outcomes.scores[:, 0], y)
        return evaluation
    probabilities, labels = probabilities_of(outcomes.scores), y.astype(np.intp)
    chosen, size = chosen_classes(probabilities, outcomes.threshold, positive), len(classes)
    evaluation.by_class = _by_class(classes, labels, chosen, outcomes.weights, ranked)
    if size <= MOST_CONFUSED_CLASSES:
        pairs = np.bincount(labels * size + chosen, minlength=size * size)
        evaluation.confusion = pairs[: size * size].reshape(size, size).tolist()

    def curve(at: int) -> list[ThresholdPoint]:
        return _precision_recall(_Ranking.of(probabilities[:, at], labels == at, outcomes.weights))

    if positive is not None:
        evaluation.positive_class, evaluation.precision_recall = classes[positive], curve(positive)
        evaluation.threshold = outcomes.threshold or (0.5 if size == 2 else None)
    if positive is not None and size == 2:
        evaluation.other_precision_recall = curve(1 - positive)
        evaluation.calibration = _calibration(outcomes, probabilities[:, positive], labels == positive)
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


def _class_figures(outcomes: Outcomes, ranked: dict[int, _Ranked]) -> dict[str, float]:
    labels, probabilities, weights = outcomes.y.astype(np.intp), probabilities_of(outcomes.scores), outcomes.weights
    wrong = chosen_classes(probabilities, outcomes.threshold, outcomes.positive) != labels
    sizes = np.bincount(labels, weights)
    found: dict[str, float] = {
        "error": outcomes.mean(wrong),
        "balanced_error": float(np.mean(np.bincount(labels, wrong * weights)[sizes > 0] / sizes[sizes > 0])),
        "log_loss": outcomes.mean(outcomes.losses("log_loss")),
    }
    if ranked:
        found["auc"], mean = np.mean(list(ranked.values()), axis=0)
        if outcomes.positive is None:
            found["average_precision"] = mean
        elif outcomes.positive in ranked:
            found["average_precision"] = ranked[outcomes.positive].average_precision
    return found


def _ranked(outcomes: Outcomes) -> dict[int, _Ranked]:
    """Each class that some rows have and others lack, against the rest."""
    if outcomes.classes is None or not np.ptp(outcomes.y):
        return {}
    probabilities, labels = probabilities_of(outcomes.scores), outcomes.y.astype(np.intp)
    present = np.bincount(labels)[: len(outcomes.classes)].nonzero()[0].tolist()
    rankings = ((at, _Ranking.of(probabilities[:, at], labels == at, outcomes.weights)) for at in present)
    return {at: _Ranked(ranking.auc, ranking.average_precision) for at, ranking in rankings}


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


def _by_class(
    classes: tuple[Label, ...], labels: Ints, chosen: Ints, weights: Floats, ranked: dict[int, _Ranked]
) -> list[ClassFigures]:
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
            average_precision=ranked[at].average_precision if at in ranked else None,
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
