"""How well held-out scores match the labels."""

import math

import numpy as np

from chowline.core.matrix import Floats, Mask
from chowline.core.result import HeldOut
from chowline.prediction.pipeline import probabilities_of
from chowline_schemas.summary import Comparison, Metrics

SMALLEST_PROBABILITY = 1e-15


def measure(held_out: HeldOut, y: Floats, flagged: Mask, classified: bool) -> Metrics:
    """`y` and `flagged` have an entry for each training row."""
    figures = _class_figures if classified else _value_figures

    def compare(among: Mask) -> Comparison:
        labels = y[held_out.rows[among]]
        robust, plain = (
            {name: value for name, value in figures(scores[among], labels).items() if math.isfinite(value)}
            if len(labels)
            else {}
            for scores in (held_out.scores, held_out.plain_scores)
        )
        return Comparison(rows=len(labels), robust=robust, plain=plain)

    return Metrics(all_rows=compare(np.ones(len(held_out.rows), bool)), trusted_rows=compare(~flagged[held_out.rows]))


def _class_figures(scores: Floats, y: Floats) -> dict[str, float]:
    labels, probabilities = y.astype(np.intp), probabilities_of(scores)
    wrong, sizes = probabilities.argmax(axis=1) != labels, np.bincount(labels)
    given = probabilities[np.arange(len(labels)), labels]
    return {
        "error": float(wrong.mean()),
        "balanced_error": float(np.mean(np.bincount(labels, wrong)[sizes > 0] / sizes[sizes > 0])),
        "log_loss": float(-np.log(np.maximum(given, SMALLEST_PROBABILITY)).mean()),
    }


def _value_figures(scores: Floats, y: Floats) -> dict[str, float]:
    with np.errstate(all="ignore"):  # a figure that overflows, or r² of a constant, is left out
        residuals = scores[:, 0] - y
        squared = np.mean(residuals**2)
        return {
            "rmse": float(np.sqrt(squared)),
            "mae": float(abs(residuals).mean()),
            "r2": float(1 - squared / y.var()),
        }
