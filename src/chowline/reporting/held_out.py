"""What a fit's held-out rows show: its metrics beside a plain fit's, and how far its predictions can be trusted."""

from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.core.phrases import count, quote
from chowline.learning.result import TableFit
from chowline.learning.roles import with_class_weights
from chowline.losses.logistic import scores_of
from chowline.prediction.conformal import Intervals, LabelSets
from chowline.prediction.pipeline import probabilities_of
from chowline.reporting.metrics import Outcomes, evaluate, figures
from chowline.reporting.paired_test import paired_test
from chowline.reporting.positive_class import find_positive
from chowline.reporting.remembering import class_weights
from chowline_schemas.evaluation import LOSS_METRICS
from chowline_schemas.summary import Comparison, Metrics

FEWEST_CALIBRATION_ROWS = 5
CLEARLY = 1.5  # standard errors; the held-out rows chose the model, so even noise gains a little

_VERDICTS = {"better": "better than", "worse": "worse than", "same": "about as well as"}


def held_out_metrics(fit: TableFit, groups: Ints | None) -> Metrics | None:
    if (held_out := fit.learned.held_out) is None:
        return None
    rows, classes = held_out.rows, fit.target.classes
    y, positive = fit.target.y[fit.used[rows]], find_positive(fit.spec.positive_class, classes)
    own = Outcomes(held_out.scores.astype(float), y, fit.weights[rows], classes, chosen_positive=positive)
    plain = replace(own, scores=held_out.plain_scores.astype(float))
    kept = ~fit.audit.flagged[fit.used[rows]] & (own.weights > 0)
    paired = ~np.isnan(plain.scores).any(axis=1) & (own.weights > 0)

    def compare(among: Mask) -> Comparison:
        return Comparison(rows=int(among.sum()), robust=figures(own[among]), plain=figures(plain[among]))

    metrics = Metrics(all_rows=compare(paired), trusted_rows=compare(paired & kept))
    if kept.any():
        metrics.held_out = evaluate(own[kept], [])
    if (among := paired & kept).any():
        metric, groups = LOSS_METRICS[fit.learned.predicts], None if groups is None else groups[rows[among]]
        difference = paired_test(own[among], plain[among], metric, class_weights(fit), groups)
        metrics.text = (
            f"On {count(int(among.sum()), 'held-out row')} that were not flagged, this model does "
            f"{_VERDICTS[difference.verdict]} a plain fit: {difference.figures}."
        )
    return metrics


def constant_warning(fit: TableFit) -> str | None:
    """Unless the held-out rows clearly show that the model does better than a guess that reads no column."""
    if (held_out := fit.learned.held_out) is None:
        return None
    classes, metric = fit.target.classes, LOSS_METRICS[fit.learned.predicts]
    y = fit.target.y[fit.used]
    weights = with_class_weights(fit.weights, fit.target, fit.used, fit.spec) * fit.influence
    weights *= ~fit.audit.flagged[fit.used]
    if np.count_nonzero(among := weights[held_out.rows] > 0) < 2 or not np.ptp(y[weights > 0]):
        return None
    y, weights = np.where(weights > 0, y, 0), weights / weights.sum()
    if classes is not None:
        constant = scores_of(np.bincount(y.astype(np.intp), weights, len(classes))[None] + 1e-9)
    elif metric == "mae":
        constant = np.quantile(y, [[0.5]], weights=weights, method="inverted_cdf")
    else:
        constant = np.array([[weights @ y]])
    rows = held_out.rows[among]
    own = Outcomes(held_out.scores[among].astype(float), y[rows], weights[rows], classes)
    guess = replace(own, scores=np.repeat(constant, len(rows), axis=0))
    with np.errstate(all="ignore"):
        gains = (guess.losses(metric) - own.losses(metric)) * own.weights
        gains /= abs(gains).max()
        if not gains.mean() <= CLEARLY * gains.std() / np.sqrt(len(gains)):
            return None
    return (
        f"This model is no better than a constant guess: on {count(len(rows), 'held-out row')}, "
        f"{paired_test(own, guess, metric).figures}. Its columns say too little about {quote(fit.target.name)}."
    )


def calibrate(fit: TableFit, x: Matrix) -> Intervals | LabelSets | None:
    """A flagged row counts by its chance of being honest: without those, honest rows' tails would be cut off."""
    if (held_out := fit.learned.held_out) is None:
        return None
    suspicion = fit.audit.suspicion[fit.used[held_out.rows]]
    weights = _rows_stood_for(fit)[held_out.rows] * np.where(suspicion > 0.5, 1 - suspicion, 1)
    among = weights * fit.influence[held_out.rows] > 0
    if np.count_nonzero(among) < FEWEST_CALIBRATION_ROWS:
        return None
    rows, scores, weights = held_out.rows[among], held_out.scores[among].astype(float), weights[among]
    y = fit.target.y[fit.used[rows]]
    if fit.target.classes is None:
        return Intervals.fit(x.dense[rows], scores[:, 0], y, weights, fit.learned.limits)
    return LabelSets.fit(probabilities_of(scores), y, weights)


def _rows_stood_for(fit: TableFit) -> Floats:
    """Coverage is a share of rows, whatever their weights. A long table's sample has more of its rare classes."""
    counted = (fit.weights > 0).astype(float)
    if fit.target.classes is None:
        return counted
    every, used = (labels[~np.isnan(labels)].astype(np.intp) for labels in (fit.labels, fit.labels[fit.used]))
    return np.asarray(counted * np.bincount(every)[used] / np.bincount(used)[used])
