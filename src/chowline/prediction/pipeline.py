"""The one way from raw rows to scores."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.core.result import Predictor
from chowline.core.stored import retired, stored
from chowline.encoding.binding import match_names
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.encoding.encoder import Encoder
from chowline.encoding.readers import Reader, Readers
from chowline.encoding.rows.base import Notes, Rows
from chowline.errors import InputError
from chowline.hypotheses.mapped import Mapped
from chowline.prediction.answer import UnusualCells
from chowline.prediction.bounds import Bounds, unbounded
from chowline.prediction.unusual import rule_warnings, unusual_cells
from chowline.rules.cleaning import Cleaning, Met, Step, apply_rules
from chowline.tables.json_table import TOO_DEEP
from chowline_schemas.tables import ColumnType, Label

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
    cleaning: Cleaning = field(default_factory=Cleaning)
    readers: Readers = field(default_factory=Readers)
    cleans: bool = True  # a model from before rules were stored predicts without them

    @cached_property
    def _readers(self) -> Mapping[str, Reader]:
        return self.readers.beside(self.encoder)

    def reading(self, rows: Rows) -> CleanedRows:
        """The rows as rules see them. Those with no names are the model's columns, in its order."""
        names = self.encoder.columns[: rows.width] if rows.names is None else rows.names
        return CleanedRows(rows, self._readers, self._positions(names))

    @cached_property
    def _positions(self) -> Callable[[tuple[str, ...]], dict[str, int]]:
        known = tuple(dict.fromkeys([*self.encoder.columns, *self._readers]))
        return lru_cache(maxsize=8)(lambda names: match_names(known, names)[0])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_positions"}

    def type_of(self, name: str) -> ColumnType:
        return self._readers[name].type

    @property
    def steps(self) -> list[Step]:
        """The rules that come before a prediction."""
        return self.cleaning.acting if self.cleans else []

    def cleaned(self, rows: Rows) -> tuple[Rows, list[Met[CleanedRows]]]:
        """As the model takes them."""
        return apply_rules(self.steps, self.reading(rows)) if self.steps else (rows, [])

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
        rows, met = self.cleaned(rows)
        notes = Notes(strict=True, warnings=[*rows.warnings, *rule_warnings(met)])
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
    """A model of the first format kept no ranges. Its scaling takes a far cell as missing."""
    if ranges is None:
        everything = unbounded(len(predictor.scaling.centre))
        ranges = Bounds(everything, everything, everything, everything)
    return Pipeline(encoder, predictor, classes, ranges, cleans=False)
