"""The class that a threshold, recall and average precision are about."""

from collections.abc import Sequence

from chowline.core.checking import checked
from chowline.core.phrases import quote, quote_some
from chowline.errors import InputError
from chowline.tables.cells.levels import LevelFinder
from chowline_schemas.evaluation import CalibrationPoint, Evaluation
from chowline_schemas.models import Threshold
from chowline_schemas.summary import Comparison, Metrics, ModelSummary
from chowline_schemas.tables import Label


def find_positive(label: Label | None, classes: Sequence[Label] | None) -> int | None:
    """The place of the class that `label` names, in any spelling that training would take for it."""
    if label is None:
        return None
    if classes is None:
        raise InputError("`positive_class` is for classification, but the target is a number.")
    finder = LevelFinder(classes)
    for place, known in enumerate(classes):
        if label == known or finder.key(label) == finder.key(known):
            return place
    raise InputError(f"`positive_class` is {quote(label)}, but the classes are {quote_some(classes, 10)}.")


def with_threshold(summary: ModelSummary, threshold: float | None, positive_class: Label | None) -> ModelSummary:
    """Its stored figures turn to a newly chosen class too."""
    choice = checked(Threshold, {"threshold": threshold, "positive_class": positive_class})
    chosen, classes = summary.model_copy(update={"threshold": choice.threshold}), summary.classes or []
    place = find_positive(choice.positive_class, summary.classes)
    if place is None and choice.threshold is not None and len(classes) == 2 and summary.positive_place != 1:
        place = 1  # what a bare threshold means must not depend on what someone else chose
    if place is not None:
        chosen.positive_class = classes[place]
        if summary.metrics is not None and place != summary.positive_place:
            chosen.metrics = _turned(summary.metrics, place)
    if chosen.threshold is not None and chosen.positive_place is None:
        unless = ", unless `positive_class` names the class that it is for" if classes else ""
        raise InputError(f"Only a model of two classes can have a threshold{unless}.")
    return chosen


def _turned(metrics: Metrics, place: int) -> Metrics:
    """A figure that was not measured for the class at `place` is left out."""

    def beside_plain(both: Comparison) -> Comparison:
        return Comparison(rows=both.rows, robust=_with(both.robust, None), plain=_with(both.plain, None))

    return Metrics(
        all_rows=beside_plain(metrics.all_rows),
        trusted_rows=beside_plain(metrics.trusted_rows),
        held_out=metrics.held_out and _about(metrics.held_out, place),
        text=metrics.text,
        test=metrics.test and _about(metrics.test, place),
    )


def about_the_same(evaluation: Evaluation, leading: Evaluation) -> Evaluation:
    """`evaluation` for the positive class of `leading`, so that their figures can stand side by side."""
    labels, label = [each.label for each in evaluation.by_class or ()], leading.positive_class
    if label is None or label not in labels or label == evaluation.positive_class:
        return evaluation
    return _about(evaluation, labels.index(label))


def _about(evaluation: Evaluation, place: int) -> Evaluation:
    by_class, turned = evaluation.by_class or [], evaluation.model_copy()
    turned.positive_class = by_class[place].label
    turned.metrics = _with(evaluation.metrics, by_class[place].average_precision)
    turned.precision_recall, turned.threshold = evaluation.other_precision_recall, None
    if len(by_class) == 2:
        turned.threshold = evaluation.threshold and round(1 - evaluation.threshold, 12)
        turned.other_precision_recall = evaluation.precision_recall
        turned.calibration = [
            CalibrationPoint(predicted=1 - point.predicted, observed=1 - point.observed, rows=point.rows)
            for point in reversed(evaluation.calibration)
        ]
    return turned


def _with(figures: dict[str, float], average_precision: float | None) -> dict[str, float]:
    changed = figures | {"average_precision": average_precision}
    return {name: value for name, value in changed.items() if value is not None}
