"""A model's answer for a batch of rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import orjson
import polars as pl
from numpy.typing import NDArray

from chowline.core.matrix import Floats
from chowline.tables.series import frame_of
from chowline_schemas.tables import Label


@dataclass(frozen=True)
class Explanation:
    """A row's baseline and contributions add up to its value, or to the log-odds of its predicted class."""

    columns: tuple[str, ...]
    contributions: Floats  # rows × columns
    baseline: Floats


def explanation_frame(explained: Explanation) -> pl.DataFrame:
    """The baseline comes last, so that it is the one renamed if a column has its name."""
    columns = [*map(pl.Series, explained.contributions.T), pl.Series(explained.baseline)]
    return frame_of([*explained.columns, "baseline"], columns)


@dataclass(frozen=True)
class UnusualCells:
    out_of_range: int = 0  # rows
    unseen_level: int = 0  # rows
    warnings: tuple[str, ...] = ()  # of the cells out of range


@dataclass(frozen=True)
class Prediction:
    predictions: NDArray[Any]  # one a row: a label or a value
    classes: tuple[Label, ...] | None  # None for regression
    probabilities: Floats | None  # rows × classes
    warnings: list[str]
    unusual: UnusualCells
    explanation: Explanation | None = None
    intervals: Floats | None = None  # rows × (low, high)
    sets: list[list[Label]] | None = None  # the likeliest label first

    def to_json(self, model: Mapping[str, str | int] | None = None) -> bytes:
        """As the schema `Predictions`, without the parts that were not asked for."""
        answer: dict[str, Any] = {
            "predictions": self.predictions.tolist() if self.predictions.dtype == object else self.predictions,
            "classes": self.classes,
            "probabilities": self.probabilities,
            "warnings": self.warnings,
        }
        for name, part in (("model", model), ("intervals", self.intervals), ("sets", self.sets)):
            if part is not None:
                answer[name] = part
        if (explained := self.explanation) is not None:
            parts = explained.contributions.tolist()
            answer["contributions"] = [dict(zip(explained.columns, row, strict=True)) for row in parts]
            answer["baseline"] = explained.baseline
        return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)
