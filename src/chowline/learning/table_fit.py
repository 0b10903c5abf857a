"""From rows and a target to a rule: the part of training that a job and an estimator share."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from chowline.core.blas import steady_blas
from chowline.core.matrix import Ints, Matrix
from chowline.core.phrases import count, quote
from chowline.core.problem import FEWEST_ROWS, Problem, Progress, ignore_progress, within
from chowline.core.result import Learned
from chowline.core.review import Review
from chowline.detection.audit import Audit
from chowline.detection.batch import Batch
from chowline.detection.evidence import Detector
from chowline.detection.gathering import Gathering
from chowline.detection.inspection import Inspection, fit_detectors
from chowline.detection.labels.new_labels import NewClasses, NewValues
from chowline.detection.labels.statements import label_decisions, label_evidence
from chowline.detection.registry import DETECTORS
from chowline.detection.rows.leaks import Leaks
from chowline.encoding.rows.base import TrainingRows
from chowline.encoding.target import Target
from chowline.hypotheses.mapped import Mapped
from chowline.learning import learner
from chowline.learning.bounding import bound, with_suggestions
from chowline.learning.extents import fit_bounds
from chowline.learning.features import encode_features, without_identifiers
from chowline.learning.influence import bounded_weights
from chowline.learning.long_tables import Division
from chowline.learning.posing import posed
from chowline.learning.result import TableFit
from chowline.learning.roles import row_weights, with_class_weights
from chowline.learning.settling import Settling
from chowline.prediction.pipeline import Pipeline
from chowline_schemas.tables import ColumnInfo
from chowline_schemas.training import TrainingSpec

NO_REVIEW = Review()
SAMPLED = "The model learned from a sample of {}. To learn from every row, with more memory, state a `hypothesis`."
CURBED = "The weight of {} would outweigh all the rest, and counts for less. The first is row {:,}."


def fit_table(
    rows: TrainingRows,
    columns: list[ColumnInfo],
    target: Target,
    spec: TrainingSpec,
    review: Review = NO_REVIEW,
    *,
    sample_weight: ArrayLike | None = None,
    progress: Progress = ignore_progress,
) -> tuple[TableFit, Matrix]:
    """Encode `columns` and learn. Also returns the used rows' matrix, which is too large to keep in the result."""
    division = Division.of(target, review, spec)
    used, others = division.used, division.others
    columns, identifiers = without_identifiers(rows, columns, spec)
    settle, rng = Settling.among(used, review, spec), np.random.default_rng(spec.seed)
    stated = row_weights(rows, spec, sample_weight, used)
    weights = stated if spec.is_textbook else bounded_weights(stated, settle.trusted)
    curbed, weights = used[weights < stated], weights * division.stands_for
    own = rows.take(used) if len(used) < len(rows) else rows
    encoder, x, encoding_warnings = encode_features(own, columns, spec)
    given = Batch(
        x, target.y[used], encoder, target.name, target.classes, own, np.ones(len(x)), places=np.arange(len(x))
    )

    inspection, is_inspected = Inspection(given), spec.filter and spec.distribution == "unknown"
    if len(given) >= FEWEST_ROWS:
        progress(0.0, "Looking for faults")
        with steady_blas():  # a leak changes no row, so it is named even with no filter
            inspection = fit_detectors(DETECTORS if is_inspected else (Leaks,), given, rng, settle)

    bounded = bound(inspection, settle)
    inspection = bounded.inspection

    learned_at = 0.5 if len(others) else 1.0
    problem, markers = posed(given, bounded, spec, with_class_weights(weights, target, used, spec))
    learned = learner.learn(_reviewed(problem, given, target, used, settle), within(progress, 0.1, learned_at))
    if markers is not None:
        learned = replace(learned, predictor=Mapped(markers, learned.predictor))
    sound = (bounded.batch.trust * weights > 0) & ~learned.verdicts.flagged
    bounds = fit_bounds(given, bounded.batch.x, sound, inspection.evidence, spec, problem.times)

    gathering = Gathering(len(rows))
    labels = label_evidence(learned.verdicts, bounded.batch, used, review.findings)
    gathering.add(used, with_suggestions(inspection, learned).with_all(labels, settle).evidence)
    if is_inspected:
        unchecked = Settling.among(others, review, spec)  # every checked row is in the sample
        for part, evidence in division.audit_others(rows, target, bounded, learned, unchecked):
            gathering.add(part, evidence)
            within(progress, learned_at, 1)(part[-1] / len(rows), "Auditing the other rows")
    audit = gathering.audit()

    share = learned.corrupted_share + Audit.of(inspection.evidence, len(given)).flagged.mean()
    unlabelled = len(rows) - len(used) - len(others) - len(review.dropped)
    warnings = [
        *target.warnings,
        *[f"Left out {count(unlabelled, 'row')} with no label."] * bool(unlabelled),
        *[SAMPLED.format(count(len(used), "row"))] * bool(len(others)),
        *(f"Column {quote(name)} looks like an id and was left out." for name in identifiers),
        *[CURBED.format(count(len(curbed), "row"), row) for row in curbed[:1]],
        *encoding_warnings,
        *(each.text for each in inspection.evidence if each.kind == "leak"),
        *learned.warnings,
    ]
    fit = TableFit(
        pipeline=Pipeline(encoder, learned.predictor, target.classes, bounds),
        detectors=(*inspection.detectors, *_for_new_labels(bounded.batch, learned, rng)) if is_inspected else (),
        learned=learned,
        audit=audit,
        columns=columns,
        target=target,
        used=used,
        dropped=np.array(review.dropped, np.intp),
        weights=weights,
        influence=bounded.influence.weights * ~bounded.is_cut,
        review_order=_review_order(learned, audit, division, settle.checked),
        corrupted_share=min(float(share), 1.0 if spec.noise_rate is None else spec.noise_rate),
        warnings=warnings,
        spec=spec,
    )
    return fit, x


def _reviewed(problem: Problem, given: Batch, target: Target, used: Ints, settle: Settling) -> Problem:
    review = settle.review
    is_relabelled = np.isin(used, review.relabelled) & ~np.isnan(target.written[used])
    return replace(
        problem,
        checked=np.isin(np.arange(len(used)), settle.checked),
        written=np.where(is_relabelled, target.written[used], problem.y),
        dropped=len(review.dropped),
        decisions=label_decisions(given, review.findings),
    )


def _review_order(learned: Learned, audit: Audit, division: Division, checked: Ints) -> Ints:
    """Rows that were learned from come first: only they have an estimate of what a check would teach."""
    used, others, order = division.used, division.others, learned.verdicts.review_order
    if order is None:
        order = np.argsort(-audit.suspicion[used], kind="stable")
    by_suspicion = others[np.argsort(-audit.suspicion[others], kind="stable")]
    return np.append(used[order[~np.isin(order, checked)]], by_suspicion)


def _for_new_labels(batch: Batch, learned: Learned, rng: np.random.Generator) -> tuple[Detector, ...]:
    if (held_out := learned.held_out) is None:
        return ()
    rows = held_out.rows
    y = np.where(batch.trust[rows] > 0.5, batch.y[rows], np.nan)
    held = replace(batch, x=batch.x[rows], y=y, trust=1.0 - learned.verdicts.flagged[rows], scores=held_out.scores)
    return ((NewValues if batch.classes is None else NewClasses).fit(held, rng),)
