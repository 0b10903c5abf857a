"""A trained model's scores on labelled rows that are new to it."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.phrases import count, nearest_name, quote, quote_some
from chowline.encoding.rows.base import Notes, Rows
from chowline.errors import InputError
from chowline.prediction.labels import read_labels, reading_warnings
from chowline.prediction.pipeline import Pipeline
from chowline.prediction.profile import Reference
from chowline.reporting.counting import groups_of, weights_of
from chowline.reporting.metrics import Outcomes, evaluate
from chowline.reporting.paired_test import paired_test
from chowline.reporting.positive_class import about_the_same
from chowline_schemas.evaluation import Evaluation, LossMetric, PairedTest
from chowline_schemas.summary import ModelSummary

_VERDICTS = {"better": "clearly better", "worse": "clearly worse", "same": "not clearly better or worse"}


@dataclass(frozen=True)
class Tested:
    outcomes: Outcomes  # of every row
    counted: Mask  # the rows that have a label and some weight
    warnings: list[str]
    groups: Ints | None

    def evaluation(self) -> Evaluation:
        return evaluate(self.outcomes[self.counted], self.warnings)


def score_labelled(rows: Rows, pipeline: Pipeline, summary: ModelSummary, reference: Reference) -> Tested:
    target, classes = summary.target, pipeline.classes
    if (labels := read_labels(pipeline.cleaned(rows)[0], target, pipeline, reference)) is None:
        hint = "Name them in `columns`." if rows.names is None else nearest_name(target, rows.names)
        raise InputError(f"To be scored, the rows need their labels in a column {quote(target)}. {hint}")
    scored, y = pipeline.score(rows), labels.y
    warnings = reading_warnings(rows, pipeline.encoder, scored.warnings)
    if len(labels.unknown):
        examples = quote_some(list(dict.fromkeys(labels.spellings)))
        if np.isnan(y).all():
            known = "a number" if classes is None else f"one of the model's classes, {quote_some(classes)}"
            raise InputError(f"No label in {quote(target)} is {known}; they are {examples}.")
        if classes is None:
            warnings.append(f"Some labels are not numbers: {examples}.")
        else:
            y[labels.unknown] = len(classes)
            warnings.append(
                f"Counted as wrong {count(len(labels.unknown), 'row')} of a class that the model lacks: {examples}."
            )
    weights = weights_of(rows, pipeline.encoder, reference, Notes(strict=True))
    if len(bad := np.flatnonzero(~(weights >= 0))):
        raise InputError(
            f"Row {bad[0]:,}, column {quote(reference.weight_column)}: a weight must be a number from 0 up."
        )
    if not (counted := ~np.isnan(y) & (weights > 0)).any():
        raise InputError(f"No row has a label in {quote(target)}{'' if weights.all() else ' and a weight above 0'}.")
    if unlabelled := int(np.isnan(y).sum()):
        warnings.append(f"Left out {count(unlabelled, 'row')} with no label.")
    outcomes = Outcomes(scored.scores.astype(float), y, weights, classes, summary.threshold, summary.positive_place)
    return Tested(outcomes, counted, warnings, groups_of(rows, pipeline.encoder, reference))


def compare(this: Tested, other: Tested, metric: LossMetric, class_weights: Floats | None) -> PairedTest:
    both = this.counted & other.counted
    groups = next((each.groups[both] for each in (this, other) if each.groups is not None), None)
    difference = paired_test(this.outcomes[both], other.outcomes[both], metric, class_weights, groups)
    rows = count(int(both.sum()), "test row")
    rows += "" if groups is None else f" in {count(len(np.unique(groups)), 'group')}"
    own = this.evaluation()
    return PairedTest(
        verdict=difference.verdict,
        text=f"On {rows} it is {_VERDICTS[difference.verdict]}: {difference.figures} "
        f"(p = {difference.p_value:.2g} in a paired test).",
        metric=metric,
        p_value=difference.p_value,
        this=own,
        other=about_the_same(other.evaluation(), own),
    )
