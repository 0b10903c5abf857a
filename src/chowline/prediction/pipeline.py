"""The one way from raw rows to predictions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from scipy.special import expit, softmax

from chowline.core.matrix import Floats
from chowline.core.result import Predictor
from chowline.core.stored import stored
from chowline.encoding.encoder import Encoder
from chowline.encoding.rows.base import Notes, Rows
from chowline.errors import InputError
from chowline.tables.json_table import TOO_DEEP
from chowline_schemas.tables import Label

_SIGNS = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class Prediction:
    predictions: NDArray[Any]  # one a row: a label or a value
    classes: tuple[Label, ...] | None  # None for regression
    probabilities: Floats | None  # rows × classes
    warnings: list[str]

    def to_json(self) -> bytes:
        predictions = self.predictions.tolist() if self.predictions.dtype == object else self.predictions
        return orjson.dumps(vars(self) | {"predictions": predictions}, option=orjson.OPT_SERIALIZE_NUMPY)


def probabilities_of(scores: Floats) -> Floats:
    """Rows × classes, from one column of log-odds or from a logit for each class."""
    if scores.shape[1] == 1:
        return np.asarray(expit(scores * _SIGNS))
    return np.asarray(softmax(np.ascontiguousarray(scores, float), axis=1))


@stored("rule")
@dataclass(frozen=True)
class Pipeline:
    encoder: Encoder
    predictor: Predictor
    classes: tuple[Label, ...] | None

    @cached_property
    def labels(self) -> NDArray[Any]:
        classes = self.classes or ()
        return np.array(classes, object if classes and isinstance(classes[0], str) else None)

    def scores(self, rows: Rows) -> tuple[Floats, list[str]]:
        notes = Notes(strict=True, warnings=list(rows.warnings))
        try:
            parts = self.encoder.encode(rows, notes)
        except RecursionError as error:
            raise InputError(TOO_DEEP) from error
        return np.concatenate([self.predictor.scores(x) for x in parts]), notes.warnings

    def predict(self, rows: Rows) -> Prediction:
        scores, warnings = self.scores(rows)
        if self.classes is None:
            return Prediction(np.ascontiguousarray(scores[:, 0], float), None, None, warnings)
        probabilities = probabilities_of(scores)
        return Prediction(self.labels[probabilities.argmax(axis=1)], self.classes, probabilities, warnings)
