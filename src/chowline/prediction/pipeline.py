"""The one way from raw rows to scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.core.result import Predictor
from chowline.core.stored import retired, stored
from chowline.encoding.encoder import Encoder
from chowline.encoding.rows.base import Notes, Rows
from chowline.errors import InputError
from chowline.hypotheses.mapped import Mapped
from chowline.prediction.answer import UnusualCells
from chowline.prediction.bounds import Bounds
from chowline.prediction.unusual import unusual_cells
from chowline.tables.json_table import TOO_DEEP
from chowline_schemas.tables import Label

_SIGNS = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class Scored:
    scores: Floats
    warnings: list[str]
    unusual: UnusualCells
    blocks: list[Matrix]  # the encoded rows, if they were asked for


def probabilities_of(scores: Floats) -> Floats:
    """Rows × classes, from one column of log-odds or from a logit for each class."""
    if scores.shape[1] == 1:
        return np.asarray(expit(scores * _SIGNS))
    return np.asarray(softmax(np.ascontiguousarray(scores, float), axis=1))


def chosen_classes(probabilities: Floats, threshold: float | None, positive: int | None) -> Ints:
    """The `positive` class where its probability reaches the threshold, and elsewhere the likeliest other one."""
    if threshold is not None:
        probabilities = probabilities.copy()
        probabilities[:, positive] = np.where(probabilities[:, positive] >= threshold, np.inf, -np.inf)
    return np.asarray(probabilities.argmax(axis=1))


@stored("pipeline")
@dataclass(frozen=True)
class Pipeline:
    encoder: Encoder
    predictor: Predictor
    classes: tuple[Label, ...] | None
    bounds: Bounds

    @cached_property
    def bounded(self) -> Predictor:
        """What scores encoded rows."""
        return Mapped(self.bounds, self.predictor)

    @cached_property
    def labels(self) -> NDArray[Any]:
        classes = self.classes or ()
        return np.array(classes, object if classes and isinstance(classes[0], str) else None)

    def encode(self, rows: Rows, notes: Notes) -> Iterator[Matrix]:
        try:
            return self.encoder.encode(rows, notes)
        except RecursionError as error:
            raise InputError(TOO_DEEP) from error

    def score(self, rows: Rows, keep_blocks: bool = False) -> Scored:
        notes = Notes(strict=True, warnings=list(rows.warnings))
        scores, far, blocks, done = [], [], [], 0
        for x in self.encode(rows, notes):
            scores.append(self.bounded.scores(x))
            if cells := self.bounds.far_cells(x.dense, done):
                far.append(cells)
            if keep_blocks:
                blocks.append(x)
            done += len(x)
        unusual = unusual_cells(self.bounds, self.encoder, far, notes.unseen)
        return Scored(np.concatenate(scores), [*notes.warnings, *unusual.warnings], unusual, blocks)


@retired("rule")
def _earlier_formats(encoder: Encoder, predictor: Any, classes: Any, ranges: Bounds | None = None) -> Pipeline:
    """A model of the first format kept no ranges, only those beyond which its scaling takes a cell as missing."""
    return Pipeline(encoder, predictor, classes, ranges or Bounds.of_scaling(predictor.scaling))
