"""Evidence on new rows that needs no detector: cells that cannot be read, or that training never saw."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from chowline.core.matrix import Ints, Mask, Matrix
from chowline.core.phrases import count, quote, quote_some
from chowline.detection.evidence import Evidence
from chowline.encoding.rows.base import Notes
from chowline.prediction.labels import Labels
from chowline.prediction.pipeline import Pipeline
from chowline.prediction.unusual import describe
from chowline_schemas.findings import FindingKind

FLAGGED_SUSPICION = 0.9
NOTED_SUSPICION = 0.3

_OUTWARDS = np.array([-1, 1])


def unreadable_cells(notes: Notes, labels: Labels, target: str) -> Iterator[Evidence]:
    """Cells that `predict` would refuse, and labels that the model does not have."""
    for column, rows in notes.stray_rows.items():
        if column not in notes.untidy:
            fault = f"{quote(column)} cannot be read"
            text = f"{fault} in {count(len(rows), 'row')}; one holds {quote(notes.strays[column])}."
            yield _flagged("broken_cell", "unreadable", column, rows, text, fault)
    if len(labels.unknown):
        examples = quote_some(list(dict.fromkeys(labels.spellings)))
        text = f"{quote(target)} has an unknown label in {count(len(labels.unknown), 'row')}: {examples}."
        reasons = [f"the model does not know the label {quote(label)}" for label in labels.spellings]
        yield _flagged("wrong_label", "unknown", target, labels.unknown, text, reasons)


def far_cells(pipeline: Pipeline, x: Matrix, among: Mask) -> Iterator[Evidence]:
    """A number is flagged from a span past training's range, and a date from ten times its room for later ones."""
    if (far := pipeline.bounds.far_cells(x.dense)) is None:
        return
    encoder, wanted = pipeline.encoder, among[far.rows]
    for column in np.unique(far.columns[wanted]).tolist():
        own, label = wanted & (far.columns == column), encoder.layout.labels[column]
        reasons = [describe(pipeline.bounds, encoder, column, value) for value in far.values[own].tolist()]
        text = f"{quote(label)} is far outside what training saw in {count(len(reasons), 'row')}."
        name = encoder.name_of(column)
        evidence = _flagged("broken_cell", f"far {label}", name, far.rows[own], text, reasons)
        usual, seen = pipeline.bounds.usual[:, column], pipeline.bounds.seen[:, column]
        ends = seen + (10 * (usual - seen) if column in encoder.layout.dates else np.ptp(seen) * _OUTWARDS)
        is_flagged = (far.values[own] != far.values[own].clip(*ends)) & (ends[0] < ends[1])
        suspicion = np.where(is_flagged, FLAGGED_SUSPICION, NOTED_SUSPICION)
        yield replace(evidence, suspicion=suspicion) if is_flagged.any() else _noted(evidence)


def _flagged(kind: FindingKind, key: str, column: str, rows: Ints, text: str, reasons: str | list[str]) -> Evidence:
    suspicion, support = np.full(len(rows), FLAGGED_SUSPICION), "Nothing like it was in the training table."
    return Evidence(kind, key, (column,), "set_aside", rows, suspicion, text, "Flagged.", support, reasons)


def _noted(evidence: Evidence) -> Evidence:
    suspicion = np.full(len(evidence.rows), NOTED_SUSPICION)
    return replace(evidence, treatment="noted", suspicion=suspicion, action="Not flagged, since it may be true.")
