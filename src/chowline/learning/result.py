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
from chowline_schemas.training import TrainingSpec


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
    weights: Floats  # how much the user said that each row counts, apart from its class
    review_order: Ints  # the rows not yet checked, those that would teach most first
    corrupted_share: float
    warnings: list[str]
    spec: TrainingSpec

    def by_row(self, values: Floats | Ints | Mask, unused: float) -> Floats:
        """One entry a table row, from one a used row."""
        spread = np.full(len(self.target.y), unused, values.dtype)
        spread[self.used] = values
        return spread  # type: ignore[return-value]

    @property
    def suspicion(self) -> Floats:
        """A row with no label is flagged. One that a person dropped needs no flag."""
        suspicion = self.by_row(self.audit.suspicion, 1.0)
        suspicion[self.dropped] = 0
        return suspicion

    @property
    def flagged(self) -> Mask:
        return np.asarray(self.suspicion > 0.5)
