"""New rows, judged by the detectors and the profile that a model stored."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from scipy import sparse

from chowline.core.matrix import Ints, Matrix
from chowline.core.phrases import count, quote, quote_some
from chowline.detection.audit import Audit
from chowline.detection.batch import Batch
from chowline.detection.evidence import Detector, Evidence
from chowline.detection.inspection import run_detectors
from chowline.encoding.rows.base import Notes, Rows
from chowline.errors import InputError
from chowline.prediction.drift import find_drift
from chowline.prediction.labels import Labels, read_labels, reading_warnings
from chowline.prediction.pipeline import Pipeline
from chowline.prediction.profile import Profile, Reference
from chowline.prediction.screened import ITEM_TYPES, Screening
from chowline.reporting.findings import findings_of
from chowline_schemas.findings import FindingKind
from chowline_schemas.screening import Drift

FAR_CELL_SUSPICION = 0.75

NO_DETECTORS = (
    "This model holds no detectors, so only cells that are unreadable or far out of range are flagged. "
    "A model that is trained now, with the filter and no stated distribution, has them."
)
NO_PROFILE = "This model holds no profile of its training table, so drift was not checked. Train it again for that."


def screen(
    rows: Rows, pipeline: Pipeline, detectors: Sequence[Detector], reference: Reference, target: str, tolerance: float
) -> Screening:
    if not 0 <= tolerance <= 1:
        raise InputError("`tolerance` must be a share of the rows, from 0 to 1.")
    encoder, classes, notes = pipeline.encoder, pipeline.classes, Notes(strict=False)
    blocks = list(pipeline.encode(rows, notes))
    x, scores = _stacked(blocks), np.concatenate([pipeline.predictor.scores(block) for block in blocks])
    del blocks
    labels = read_labels(rows, target, classes) or Labels(np.full(len(rows), np.nan), np.arange(0), [])
    batch = Batch(x, labels.y, encoder, target, classes, rows, np.ones(len(rows)), scores)
    found = run_detectors(detectors, batch).evidence if detectors else _far_cells(pipeline, x)
    evidence = [*_unreadable(notes, labels, target), *found]
    audit = Audit.of(evidence, len(rows))

    warnings = reading_warnings(rows, encoder, notes.warnings) + [NO_DETECTORS] * (not detectors)
    drift = []
    if reference.profile is None:
        warnings.append(NO_PROFILE)
    else:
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


def _stacked(blocks: list[Matrix]) -> Matrix:
    if len(blocks) == 1:
        return blocks[0]
    many = None if blocks[0].sparse is None else sparse.vstack([block.sparse for block in blocks], format="csr")
    return Matrix(np.concatenate([block.dense for block in blocks]), many)


def _unreadable(notes: Notes, labels: Labels, target: str) -> Iterator[Evidence]:
    """Cells that `predict` would refuse, and labels that the model does not have."""
    for column, rows in notes.stray_rows.items():
        fault = f"{quote(column)} cannot be read"
        text = f"{fault} in {count(len(rows), 'row')}; one holds {quote(notes.strays[column])}"
        yield _flag("broken_cell", "unreadable", column, np.unique(rows), 1.0, text, fault)
    if len(labels.unknown):
        examples = quote_some(list(dict.fromkeys(labels.spellings)))
        text = f"{quote(target)} has an unknown label in {count(len(labels.unknown), 'row')}: {examples}"
        reasons = [f"the model does not know the label {quote(label)}" for label in labels.spellings]
        yield _flag("wrong_label", "unknown", target, labels.unknown, 1.0, text, reasons)


def _far_cells(pipeline: Pipeline, x: Matrix) -> Iterator[Evidence]:
    if pipeline.ranges is None or (far := pipeline.ranges.far_cells(x.dense)) is None:
        return
    encoder = pipeline.encoder
    for column in np.unique(far.columns).tolist():
        own, label = far.columns == column, encoder.layout.labels[column]
        reasons = [pipeline.ranges.describe(encoder, column, value) for value in far.values[own].tolist()]
        text = f"{quote(label)} is far outside what training saw in {count(len(reasons), 'row')}"
        name = encoder.columns[encoder.layout.sources[column]]
        yield _flag("broken_cell", f"far {label}", name, far.rows[own], FAR_CELL_SUSPICION, text, reasons)


def _flag(
    kind: FindingKind, key: str, column: str, rows: Ints, suspicion: float, text: str, reasons: str | list[str]
) -> Evidence:
    support = "Nothing like it was in the training table."
    return Evidence(
        kind, key, (column,), "set_aside", rows, np.full(len(rows), suspicion), text, "Flagged.", support, reasons
    )


def _verdict(rows: int, flagged: int, exceeded: float | None, drift: list[Drift]) -> str:
    flags = f"{flagged:,} of {count(rows, 'row')} {'is' if flagged == 1 else 'are'} flagged ({flagged / rows:.1%})"
    if exceeded is not None:
        flags += f", which is more than {exceeded * 100:g}%"
    if drift:
        flags += f", and {quote_some([each.column for each in drift])} {'has' if len(drift) == 1 else 'have'} drifted"
    return f"The batch {'fails' if drift or exceeded is not None else 'passes'}: {flags}."


def _items(audit: Audit) -> pl.DataFrame:
    explained = audit.explanations()
    rows = np.fromiter(explained, np.intp, len(explained))
    entry = np.zeros(len(audit.suspicion), np.intp)
    entry[rows] = 1 + np.arange(len(rows))
    names = {columns: at for at, columns in enumerate({(): None} | {each.columns: None for each in explained.values()})}
    named = np.array([0, *(names[each.columns] for each in explained.values())])
    columns = {
        "row": np.arange(len(entry)),
        "suspicion": audit.suspicion,
        "flagged": audit.flagged,
        "kind": pl.Series([None, *audit.kinds(rows)], dtype=pl.String).gather(entry),
        "reason": pl.Series([None, *(each.reason for each in explained.values())], dtype=pl.String).gather(entry),
        "columns": pl.Series([list(each) for each in names], dtype=pl.List(pl.String)).gather(named[entry]),
    }
    return pl.DataFrame(columns, ITEM_TYPES)
