"""Looking for faults in a batch of new rows, beyond those that a model's rules know."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from chowline.core.blas import steady_blas
from chowline.core.matrix import Floats, Ints
from chowline.detection.batch import Batch
from chowline.detection.cells.levels import Spellings
from chowline.detection.cells.placeholders import Placeholders
from chowline.detection.cells.stuck import StuckValues
from chowline.detection.cells.swaps import Swaps
from chowline.detection.cells.units import Units
from chowline.detection.cells.unlikely import UnlikelyCells
from chowline.detection.evidence import Detector, Evidence
from chowline.detection.inspection import Inspection, Settle
from chowline.encoding.category import Category

FEWEST_NEW_ROWS = 100  # that show a fault by themselves

# The model's own bounds know more of far values than a batch does, and its levels more of spellings.
_FITTED = (Placeholders, Swaps, Units, StuckValues, UnlikelyCells)


def inspect_new_rows(
    batch: Batch, known: Sequence[Evidence], levels: Iterable[tuple[Category, Ints]], typical: Floats, settle: Settle
) -> Inspection:
    """With `known` and all that the detectors add. `typical` is training's mean of each dense column."""
    inspection = Inspection(batch)
    for evidence in known:
        inspection = inspection.with_evidence(evidence)
    spellings = Spellings.among(inspection.batch, levels)
    inspection = inspection.with_all(spellings.score(inspection.batch), settle)
    with steady_blas():
        for kind in _FITTED if len(batch) >= FEWEST_NEW_ROWS else ():
            inspection = inspection.with_all(list(_fresh_faults(kind, inspection.batch, typical)), settle)
    return inspection


def without_flagged_labels(inspection: Inspection) -> Batch:
    """A faulty cell makes a right label look wrong."""
    y = inspection.batch.y.copy()
    for each in inspection.evidence:
        y[each.rows[each.flagged]] = np.nan
    return replace(inspection.batch, y=y)


def _fresh_faults(kind: type[Detector], batch: Batch, typical: Floats) -> Iterator[Evidence]:
    if np.isnan(batch.y).any():  # fitting needs every label, and a constant one says nothing
        batch = replace(batch, y=np.zeros(len(batch)), classes=None)
    for evidence in kind.fit(batch, np.random.default_rng(0)).score(batch):
        if len(evidence.rows) and not _repairs_away_from(typical, evidence, batch):
            yield evidence


def _repairs_away_from(typical: Floats, evidence: Evidence, batch: Batch) -> bool:
    """Where most of a batch is in another unit, its right rows are the ones that look odd."""
    for repair in evidence.repairs:
        column = batch.encoder.places_of(repair.column)[0]
        written, repaired = (
            np.median(cells) for cells in (batch.x.dense[evidence.rows, column], np.array(repair.values))
        )
        if abs(repaired - typical[column]) <= abs(written - typical[column]) or np.isnan(repaired):
            return False
    return bool(evidence.repairs)
