"""A fit to a table: all that the reports and the stored model are made from."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.result import Learned
from chowline.detection.audit import Audit
from chowline.detection.evidence import Detector
from chowline.encoding.target import Target
from chowline.prediction.pipeline import Pipeline
from chowline_schemas.tables import ColumnInfo


@dataclass(frozen=True)
class TableFit:
    """`learned`, `audit` and the arrays count rows within `used`."""

    pipeline: Pipeline
    detectors: tuple[Detector, ...]
    learned: Learned
    audit: Audit
    columns: list[ColumnInfo]
    target: Target
    used: Ints  # the table's rows that have a label and were not dropped
    dropped: Ints
    weights: Floats  # how much the user said that each row counts
    review_order: Ints  # the rows not yet checked, those that would teach most first
    corrupted_share: float
    warnings: list[str]

    def by_row(self, values: Floats | Ints | Mask, unused: float) -> Floats:
        """One entry a table row, from one a used row."""
        spread = np.full(len(self.target.y), unused, values.dtype)
        spread[self.used] = values
        return spread  # type: ignore[return-value]

    @property
    def suspicion(self) -> Floats:
        return self.by_row(self.audit.suspicion, 1.0)

    @property
    def flagged(self) -> Mask:
        return self.by_row(self.audit.flagged, True).astype(bool)
