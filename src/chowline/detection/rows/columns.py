"""The table's columns that hold one value a row, read back from the matrix."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from chowline.core.matrix import Floats, Matrix
from chowline.core.phrases import figure, quote
from chowline.detection.batch import Batch
from chowline.encoding.boolean import Boolean
from chowline.encoding.category import Category
from chowline.encoding.date import Date
from chowline.tables.cells.levels import MISSING

SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["number", "level", "date"]
    start: int  # its first column in the matrix
    category: Category | None = None

    def values(self, x: Matrix) -> Floats:
        """Numbers, days since 1970 or the numbers of levels; NaN for a blank cell or an unknown level."""
        if self.category is None:
            return x.dense[:, self.start].astype(float)
        keys = self.category.keys
        numbers = np.arange(self.category.has_reference, len(keys), dtype=float)
        if self.category.is_sparse:
            assert x.sparse is not None
            weights, start = np.zeros(x.sparse.shape[1]), self.start - x.dense.shape[1]
            weights[start : start + len(keys)] = numbers + 1
            levels = x.sparse @ weights - 1
        else:
            indicators = Matrix(x.dense[:, self.start : self.start + len(numbers)])
            levels = indicators.by_blocks(lambda block: block.dense @ numbers)
        blank = keys.index(MISSING) if MISSING in keys else -1
        return np.where((levels < 0) | (levels == blank), np.nan, levels)

    def spelling(self, value: float) -> str:
        if self.category is not None:
            return self.category.spellings[int(value)]
        if self.kind == "date":
            return str(np.datetime64(round(value * SECONDS_A_DAY), "s")).removesuffix("T00:00:00")
        return figure(float(value)) if self.kind == "number" else "true" if value else "false"

    def phrase(self, value: float) -> str:
        """Such as "`age` is 41"."""
        spelt = self.spelling(value)
        return f"{quote(self.name)} is {spelt if self.category is None else quote(spelt)}"


def plain_columns(batch: Batch) -> list[Column]:
    """Dense numbers, dates, booleans and categories, in the table's order."""
    encoder = batch.encoder
    columns = [Column(name, "number", at) for at, name in enumerate(batch.number_names)]
    for feature in encoder.features:
        if isinstance(feature, Boolean | Category | Date) and len(encoded := batch.encoder.places_of(feature.name)):
            category = feature if isinstance(feature, Category) else None
            columns.append(
                Column(feature.name, "date" if isinstance(feature, Date) else "level", int(encoded[0]), category)
            )
    return sorted(columns, key=lambda column: int(encoder.layout.sources[column.start]))


def columns_named(batch: Batch, names: tuple[str, ...]) -> list[Column]:
    by_name = {column.name: column for column in plain_columns(batch)}
    return [by_name[name] for name in names]


def target_is(batch: Batch, label: float) -> str:
    """Such as "`churned` is `yes`"."""
    return f"{quote(batch.target)} is {figure(float(label)) if batch.classes is None else quote(batch.label(label))}"
