"""A fit to a table: all that the reports and the stored model are made from."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.result import Learned
from chowline.detection.audit import RowAudit
from chowline.detection.blame import Judge
from chowline.encoding.target import Target
from chowline.prediction.pipeline import Pipeline
from chowline_schemas.tables import ColumnInfo
from chowline_schemas.training import TrainingSpec


@dataclass(frozen=True)
class TableFit:
    """`learned`, `weights` and `influence` count rows within `used`; all else counts the table's rows."""

    pipeline: Pipeline
    judge: Judge | None  # of new rows' labels
    learned: Learned
    audit: RowAudit
    columns: list[ColumnInfo]
    target: Target
    used: Ints  # the rows that were learned from: those with a label and not dropped, or a sample of them
    dropped: Ints
    weights: Floats  # how much each row counts, apart from its class
    influence: Floats  # how much of that its target was allowed: 0 for a far one
    review_order: Ints  # the rows not yet checked, those that would teach most first
    corrupted_share: float
    warnings: list[str]
    spec: TrainingSpec

    @property
    def labels(self) -> Floats:
        """With NaN for a dropped row too."""
        labels = self.target.y.copy()
        labels[self.dropped] = np.nan
        return labels

    @property
    def suspicion(self) -> Floats:
        """A row with no label is flagged. One that a person dropped needs no flag."""
        suspicion = np.where(np.isnan(self.target.y), 1.0, self.audit.suspicion)
        suspicion[self.dropped] = 0
        return suspicion

    @property
    def flagged(self) -> Mask:
        return np.asarray(self.suspicion > 0.5)
