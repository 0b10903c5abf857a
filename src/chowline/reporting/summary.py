"""A fit's description."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from chowline.chow.parameters import monomial_name
from chowline.core.matrix import Floats, Ints
from chowline.hypotheses.scaled import in_user_units
from chowline.learning.result import TableFit
from chowline.reporting.held_out import constant_warning, held_out_metrics
from chowline.reporting.positive_class import find_positive
from chowline_schemas.chow import ChowReport
from chowline_schemas.report import ReasonKind
from chowline_schemas.summary import ModelSummary

MOST_COEFFICIENTS = 100_000  # past this they stay in the model, and out of its summary


def summarise(fit: TableFit, groups: Ints | None, warnings: Sequence[str] = ()) -> ModelSummary:
    """`groups` are those of the used rows, and `warnings` those from before the fit."""
    learned, target, labels = fit.learned, fit.target, fit.pipeline.encoder.layout.labels
    reasons, positive = _count_reasons(fit), find_positive(fit.spec.positive_class, target.classes)
    chow = coefficients = intercept = None
    if learned.chow is not None:
        monomials = [monomial_name(term, labels) for term in learned.chow.terms]
        chow = ChowReport(monomials=monomials, values=learned.chow.values.tolist())
    linear = in_user_units(learned.predictor)
    if linear is not None and linear.weights.size <= MOST_COEFFICIENTS:
        coefficients = dict(zip(labels, map(_one_or_many, linear.weights), strict=False))
        intercept = _one_or_many(linear.bias)
    return ModelSummary(
        target=target.name,
        task="audit" if not target.name else "regression" if target.classes is None else "classification",
        hypothesis=learned.hypothesis,
        loss=learned.loss,
        predicts=learned.predicts,
        choice=learned.choice,
        classes=None if target.classes is None else list(target.classes),
        columns=fit.columns,
        rows=len(target.y),
        flagged=sum(reasons.values()) - len(fit.dropped),
        reasons=reasons,
        corrupted_share=fit.corrupted_share,
        review=learned.review,
        metrics=held_out_metrics(fit, groups),
        rounds=list(learned.rounds),
        chow=chow,
        coefficients=coefficients,
        intercept=intercept,
        positive_class=None if positive is None else (target.classes or ())[positive],
        caution=(caution := constant_warning(fit)),
        warnings=[*filter(None, [caution]), *warnings, *fit.warnings],
    )


def _count_reasons(fit: TableFit) -> dict[ReasonKind, int]:
    counts: dict[ReasonKind, int] = dict(Counter(filter(None, fit.audit.kinds(np.flatnonzero(fit.audit.flagged)))))
    counts["no_label"] = int(np.isnan(fit.labels).sum()) - len(fit.dropped)
    counts["dropped"] = len(fit.dropped)
    return {kind: rows for kind, rows in counts.items() if rows}


def _one_or_many(values: Floats) -> float | list[float]:
    return float(values[0]) if len(values) == 1 else values.astype(float).tolist()
