"""New rows, judged by the detectors and the profile that a model stored."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from chowline.core.matrix import Matrix
from chowline.core.phrases import count, quote_some
from chowline.detection.audit import Audit
from chowline.detection.batch import Batch
from chowline.detection.evidence import Detector
from chowline.detection.new_rows import inspect_new_rows
from chowline.encoding.rows.base import Notes, Rows
from chowline.errors import InputError
from chowline.prediction.drift import find_drift, shifted_means
from chowline.prediction.labels import Labels, read_labels, reading_warnings
from chowline.prediction.pipeline import Pipeline
from chowline.prediction.profile import Profile, Reference
from chowline.prediction.screened import Screening
from chowline.reporting.findings import findings_of
from chowline.reporting.reasons import reason_columns
from chowline.reporting.unfamiliar import far_cells, unreadable_cells, unseen_levels
from chowline_schemas.screening import Drift
from chowline_schemas.summary import ModelSummary

NO_DETECTORS = (
    "This model holds no detectors, so only cells that are unreadable or far out of range are flagged. "
    "A model that is trained now, with the filter and no stated distribution, has them."
)
NO_PROFILE = "This model holds no profile of its training table, so only the means of numbers were checked for drift."


def screen(
    rows: Rows,
    pipeline: Pipeline,
    detectors: Sequence[Detector],
    reference: Reference,
    summary: ModelSummary,
    tolerance: float,
) -> Screening:
    if not 0 <= tolerance <= 1:
        raise InputError("`tolerance` must be a share of the rows, from 0 to 1.")
    encoder, classes, notes = pipeline.encoder, pipeline.classes, Notes(strict=False)
    target, blocks = summary.target, list(pipeline.encode(rows, notes))
    x, scores = Matrix.stacked(blocks), np.concatenate([pipeline.predictor.scores(block) for block in blocks])
    del blocks
    unlabelled = Labels(np.full(len(rows), np.nan), np.arange(0), [])
    labels = read_labels(rows, target, classes, reference.notation) or unlabelled
    batch = Batch(x, labels.y, encoder, target, classes, rows, np.ones(len(rows)), scores)
    evidence = inspect_new_rows(detectors, batch, list(unreadable_cells(notes, labels, target)), reference.typical)
    unexplained = Audit.of(evidence, len(rows)).leading < 0
    evidence += [*far_cells(pipeline, x, unexplained, flag=not detectors), *unseen_levels(batch, notes, unexplained)]
    audit = Audit.of(evidence, len(rows))

    warnings = reading_warnings(rows, encoder, notes.warnings) + [NO_DETECTORS] * (not detectors)
    drift: list[Drift] = []
    if reference.profile is None:
        drift = shifted_means(reference.typical, summary.rows, x.dense[~audit.flagged], encoder)
        warnings.append(NO_PROFILE)
    elif len(rows) > 1:  # a single row can be odd, but it cannot drift
        profile = Profile.of(encoder, x, labels.y, len(classes or ()))
        drift = find_drift(reference.profile, profile, encoder, target, classes, reference.moving)
    flagged = int(audit.flagged.sum())
    too_many = flagged > tolerance * len(rows)
    return Screening(
        passed=not (drift or too_many),
        text=_verdict(len(rows), flagged, tolerance if too_many else None, drift),
        rows=len(rows),
        flagged=flagged,
        drift=drift,
        findings=findings_of(evidence, labels.y, classes),
        warnings=warnings,
        items=_items(audit),
    )


def _verdict(rows: int, flagged: int, exceeded: float | None, drift: list[Drift]) -> str:
    flags = f"{flagged:,} of {count(rows, 'row')} {'is' if flagged == 1 else 'are'} flagged ({flagged / rows:.1%})"
    if exceeded is not None:
        flags += f", which is more than {exceeded * 100:g}%"
    if drift:
        flags += f", and {quote_some([each.column for each in drift])} {'has' if len(drift) == 1 else 'have'} drifted"
    return f"The batch {'fails' if drift or exceeded is not None else 'passes'}: {flags}."


def _items(audit: Audit) -> pl.DataFrame:
    entry, told = reason_columns(audit)
    by_row = pl.DataFrame({"row": np.arange(len(entry)), "suspicion": audit.suspicion, "flagged": audit.flagged})
    return by_row.hstack(told[entry])
