"""Running a model's stored detectors on new rows, and looking there for faults that training did not have."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from chowline.core.blas import steady_blas
from chowline.core.matrix import Floats
from chowline.detection.batch import Batch
from chowline.detection.cells.missing_codes import MissingCodes
from chowline.detection.cells.swaps import Swaps
from chowline.detection.cells.units import Units
from chowline.detection.evidence import Detector, Evidence
from chowline.detection.inspection import Inspection

ROWS_TO_REFIT = 100

# Once fitted, these know only the faults that their table had.
_REFITTED = (Swaps, Units, MissingCodes)


def inspect_new_rows(
    detectors: Sequence[Detector], batch: Batch, known: Sequence[Evidence], typical: Floats
) -> Inspection:
    """With `known` and all that the detectors add. `typical` is training's mean of each dense column."""
    inspection = Inspection(batch, tuple(known))
    for detector in detectors:
        for evidence in detector.score(without_flagged_labels(inspection)):
            inspection = inspection.with_evidence(evidence)
        if isinstance(detector, _REFITTED) and len(batch) >= ROWS_TO_REFIT:
            with steady_blas():
                fresh = list(_fresh_faults(type(detector), inspection.batch, typical))
            for evidence in fresh:
                inspection = inspection.with_evidence(evidence)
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
        column = batch.encoded(repair.column)[0]
        written, repaired = (
            np.median(cells) for cells in (batch.x.dense[evidence.rows, column], np.array(repair.values))
        )
        if abs(repaired - typical[column]) <= abs(written - typical[column]) or np.isnan(repaired):
            return False
    return bool(evidence.repairs)
