"""From rows and a target to a rule: the part of training that a job and an estimator share."""

import numpy as np
from numpy.typing import ArrayLike

from chowline.core.matrix import Ints, Matrix
from chowline.core.phrases import count, quote
from chowline.core.problem import Problem, Progress, ignore_progress
from chowline.core.review import Review
from chowline.detection.audit import Audit
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.inspection import Inspection, fit_detectors
from chowline.detection.labels.statements import label_evidence
from chowline.detection.treatment import bounded, decided
from chowline.encoding.encoder import fit_encoder
from chowline.encoding.identifiers import copies_of_target, is_identifier
from chowline.encoding.rows.base import Notes, TrainingRows
from chowline.encoding.target import Target
from chowline.errors import InputError
from chowline.learning import learner
from chowline.learning.result import TableFit
from chowline.prediction.pipeline import Pipeline
from chowline_schemas.learning import LearningSpec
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
    rows = rows.take(used) if len(used) < len(rows) else rows
    encoder, x = fit_encoder(rows, types, spec, notes)
    warnings += _check_overrides(notes, spec, encoder.columns, x, encoder.layout.sources)
    if not x.width:
        raise InputError("There is nothing to learn from: no word or category occurs in more than one row.")

    y, classes = target.y[used], len(target.classes or ())
    warnings += copies_of_target(encoder, x, y, classes)
    trusted, checked = np.isin(used, review.trusted), np.isin(used, [*review.trusted, *review.relabelled])

    def settle(evidence: Evidence, so_far: Inspection) -> Evidence:
        evidence = decided(evidence, trusted, review.findings)
        if spec.noise_rate is None:
            return evidence
        return bounded(evidence, Audit.of(so_far.evidence, len(y)).flagged, int(spec.noise_rate * len(y)))

    inspection = Inspection(Batch(x, y, encoder, target.name, target.classes, rows, np.ones(len(y))))
    if spec.filter and spec.distribution == "unknown" and len(y) >= 10:
        inspection = fit_detectors(inspection.batch, np.random.default_rng(spec.seed), settle)
    batch = inspection.batch
    settings = LearningSpec.model_construct(**{name: getattr(spec, name) for name in LearningSpec.model_fields})
    sources = encoder.layout.sources[: x.dense.shape[1]]
    problem = Problem(batch.x, batch.y, classes, settings, checked if checked.any() else None, sources, batch.trust)
    learned = learner.learn(problem, progress)
    for evidence in label_evidence(learned.verdicts, batch):
        inspection = inspection.with_evidence(settle(evidence, inspection))
    audit = Audit.of(inspection.evidence, len(y))
    order = np.argsort(-audit.suspicion, kind="stable")
    return TableFit(
        Pipeline(encoder, learned.predictor, target.classes),
        inspection.detectors,
        learned,
        audit,
        columns,
        target,
        used,
        dropped,
        np.ones(len(y)),
        order[~checked[order]],
        max(learned.corrupted_share, float(audit.flagged.mean())),
        [*warnings, *learned.warnings],
        spec,
    ), x


def _without_identifiers(
    rows: TrainingRows, columns: list[ColumnInfo], spec: TrainingSpec
) -> tuple[list[ColumnInfo], list[str]]:
    position = {name: at for at, name in enumerate(rows.names)}
    identifiers = [
        column.name
        for column in columns
        if column.name not in spec.column_types and is_identifier(rows, position[column.name], column)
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
