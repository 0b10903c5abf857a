"""From rows and a target to a rule: the part of training that a job and an estimator share."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from chowline.core.blas import steady_blas
from chowline.core.matrix import Ints, Mask, Matrix
from chowline.core.phrases import count, quote
from chowline.core.problem import FEWEST_ROWS, Progress, ignore_progress, within
from chowline.core.result import Learned
from chowline.core.review import Review
from chowline.detection.audit import REASON_KINDS, Audit
from chowline.detection.batch import Batch
from chowline.detection.evidence import Detector, Evidence
from chowline.detection.inspection import Inspection, fit_detectors
from chowline.detection.labels.new_labels import NewClasses, NewValues
from chowline.detection.labels.statements import label_decisions, label_evidence
from chowline.detection.registry import DETECTORS
from chowline.detection.rows.leaks import Leaks
from chowline.detection.treatment import bounded, decided
from chowline.encoding.encoder import fit_encoder
from chowline.encoding.identifiers import is_identifier
from chowline.encoding.rows.base import Notes, TrainingRows
from chowline.encoding.target import Target
from chowline.errors import InputError
from chowline.hypotheses.mapped import Mapped
from chowline.learning import learner
from chowline.learning.posing import posed
from chowline.learning.result import TableFit
from chowline.learning.roles import row_weights, with_class_weights
from chowline.prediction.pipeline import Pipeline
from chowline_schemas.tables import ColumnInfo
from chowline_schemas.training import TrainingSpec

NO_REVIEW = Review()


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
    dropped = np.array(review.dropped, np.intp)
    used = np.setdiff1d(np.flatnonzero(~np.isnan(target.y)), dropped, assume_unique=True)
    warnings = list(target.warnings)
    if unlabelled := len(rows) - len(used) - len(dropped):
        warnings.append(f"Left out {count(unlabelled, 'row')} with no label.")

    columns, identifiers = _without_identifiers(rows, columns, spec)
    warnings += [f"Column {quote(name)} looks like an id and was left out." for name in identifiers]
    notes = Notes(strict=False)
    types = {column.name: column.type for column in columns}
    weights = row_weights(rows, spec, sample_weight, used)
    rows = rows.take(used) if len(used) < len(rows) else rows
    encoder, x = fit_encoder(rows, types, spec, notes)
    warnings += _check_overrides(notes, spec, encoder.columns, x, encoder.layout.sources)
    if not x.width:
        raise InputError("There is nothing to learn from: no word or category occurs in more than one row.")

    y = target.y[used]
    given = Batch(x, y, encoder, target.name, target.classes, rows, np.ones(len(y)))
    trusted, checked = np.isin(used, review.trusted), np.isin(used, [*review.trusted, *review.relabelled])
    settle = partial(_settled, trusted=trusted, checked=checked, review=review, spec=spec)
    inspection, rng = Inspection(given), np.random.default_rng(spec.seed)
    is_inspected = spec.filter and spec.distribution == "unknown"
    if len(y) >= FEWEST_ROWS:
        progress(0.0, "Looking for faults")
        with steady_blas():  # a leak changes no row, so it is named even with no filter
            inspection = fit_detectors(DETECTORS if is_inspected else (Leaks,), given, rng, settle)
    warnings += [each.text for each in inspection.evidence if each.kind == "leak"]

    problem, markers = posed(given, inspection, spec, with_class_weights(weights, target, used, spec))
    written = np.where(
        np.isin(used, review.relabelled) & ~np.isnan(target.written[used]), target.written[used], problem.y
    )
    problem = replace(
        problem,
        checked=checked,
        written=written,
        dropped=len(dropped),
        decisions=label_decisions(given, review.findings),
    )
    learned = learner.learn(problem, within(progress, 0.1, 1))
    if markers is not None:
        learned = replace(learned, predictor=Mapped(markers, learned.predictor))

    share = learned.corrupted_share + Audit.of(inspection.evidence, len(y)).flagged.mean()
    for evidence in label_evidence(learned.verdicts, inspection.batch, used, review.findings):
        inspection = Inspection(
            inspection.batch, (*inspection.evidence, settle(evidence, inspection)), inspection.detectors
        )
    audit = Audit.of(inspection.evidence, len(y))
    order = learned.verdicts.review_order
    if order is None:
        order = np.argsort(-audit.suspicion, kind="stable")
    fit = TableFit(
        pipeline=Pipeline(encoder, learned.predictor, target.classes),
        detectors=(*inspection.detectors, *_for_new_labels(inspection.batch, learned, rng)) if is_inspected else (),
        learned=learned,
        audit=audit,
        columns=columns,
        target=target,
        used=used,
        dropped=dropped,
        weights=weights,
        review_order=order[~checked[order]],
        corrupted_share=min(float(share), 1.0 if spec.noise_rate is None else spec.noise_rate),
        warnings=[*warnings, *learned.warnings],
        spec=spec,
    )
    return fit, x


def _for_new_labels(batch: Batch, learned: Learned, rng: np.random.Generator) -> tuple[Detector, ...]:
    if (held_out := learned.held_out) is None:
        return ()
    rows = held_out.rows
    y = np.where(batch.trust[rows] > 0.5, batch.y[rows], np.nan)
    held = replace(batch, x=batch.x[rows], y=y, trust=1.0 - learned.verdicts.flagged[rows], scores=held_out.scores)
    return ((NewValues if batch.classes is None else NewClasses).fit(held, rng),)


def _settled(
    evidence: Evidence, so_far: Inspection, *, trusted: Mask, checked: Mask, review: Review, spec: TrainingSpec
) -> Evidence:
    """A new label vouches for the label alone; trusting a row vouches for its cells too."""
    is_about_labels = evidence.columns == (spec.target,) or REASON_KINDS.get(evidence.kind) == "wrong_label"
    is_overruled = is_about_labels or review.findings.get(evidence.id) == "drop"  # a row's own decision comes first
    evidence = decided(evidence, checked if is_overruled else trusted, review.findings)
    if spec.noise_rate is None:
        return evidence
    return bounded(evidence, Audit.of(so_far.evidence, len(trusted)).flagged, int(spec.noise_rate * len(trusted)))


def _without_identifiers(
    rows: TrainingRows, columns: list[ColumnInfo], spec: TrainingSpec
) -> tuple[list[ColumnInfo], list[str]]:
    position = {name: at for at, name in enumerate(rows.names)}
    identifiers = [
        column.name
        for column in columns
        if column.name not in (*spec.column_types, spec.time_column)
        and is_identifier(rows, position[column.name], column)
    ]
    if len(identifiers) == len(columns):
        return columns, []
    return [column for column in columns if column.name not in identifiers], identifiers


def _check_overrides(notes: Notes, spec: TrainingSpec, names: tuple[str, ...], x: Matrix, sources: Ints) -> list[str]:
    """Reading the table has already warned of stray cells, except under the types that the spec sets."""
    warnings = []
    for name, kind in spec.column_types.items():
        if name in notes.strays:
            encoded = np.flatnonzero(sources == names.index(name))
            if not len(encoded) or np.isnan(x.dense[:, encoded[0]]).all():
                raise InputError(
                    f"No cell of {quote(name)} can be read as a {kind}; one is {quote(notes.strays[name])}."
                )
            warnings.append(
                f"Cells of {quote(name)} such as {quote(notes.strays[name])} are no {kind}, and count as missing."
            )
    return warnings
