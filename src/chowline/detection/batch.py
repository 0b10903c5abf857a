"""The rows that a detector looks at: a training table, or new rows to screen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.core.tails import Tail, column_tails
from chowline.encoding.category import Category
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.encoding.encoder import Encoder
from chowline_schemas.tables import Label

PAUSE_DAYS = 3 * 365.0


@dataclass(frozen=True)
class Batch:
    x: Matrix  # in the user's units, with the repairs of the detectors that came before
    y: Floats  # class numbers or values; NaN where a screened row has no label
    encoder: Encoder
    target: str
    classes: tuple[Label, ...] | None  # None for regression
    rows: CleanedRows  # the same as cells, for rules and for what the matrix does not keep
    trust: Floats  # from 0 for a row that an earlier detector set aside, to 1
    scores: Floats | None = None  # when screening, the model's scores
    places: Ints | None = None  # for rows of the training table, where each lies among those that were learned from

    offered: Mapping[str, tuple[Ints, ...]] = field(default_factory=dict)  # by column, the rows of earlier offers

    def __len__(self) -> int:
        return len(self.y)

    @property
    def number_names(self) -> list[str]:
        """The table's number columns. They are the first columns of `x.dense`, in this order."""
        numbers = self.encoder.numbers
        return [numbers.names[at] for at in numbers.dense.tolist()]

    def amounts(self) -> Iterator[tuple[str, Floats]]:
        """Each number column, and then the target if it is an amount."""
        yield from zip(self.number_names, self.x.dense.T, strict=False)
        if self.classes is None and self.rows.has(self.target) and self.places is not None:
            yield self.target, self.y

    @property
    def levels(self) -> Ints:
        """The columns of `x` that mark a category's level, or a missing number."""
        numbers = self.encoder.numbers
        categories = [self.encoder.places_of(each.name) for each in self.encoder.features if isinstance(each, Category)]
        return np.concatenate([len(numbers.dense) + np.arange(len(numbers.gapped)), *categories])

    @property
    def indicators(self) -> tuple[Ints, ...]:
        """The columns of `x` that each category or text became."""
        names = [each.name for each in self.encoder.features if each.is_sparse or isinstance(each, Category)]
        return tuple(columns for columns in map(self.encoder.places_of, names) if len(columns))

    def tails(self) -> Iterator[Tail]:
        """One for each measured column. Records come in waves, so a pause of a year or two cuts no date off."""
        layout = self.encoder.layout
        return column_tails(self.x.dense, layout.measured, PAUSE_DAYS * np.isin(layout.measured, layout.dates))

    def before_review(self) -> "Batch":
        """With the numbers that a person has since corrected."""
        if not (changes := [each for each in self.rows.uncorrected if each.column in self.number_names]):
            return self
        dense = self.x.dense.copy()
        for each in changes:
            dense[each.rows, self.encoder.places_of(each.column)[0]] = each.cells
        return replace(self, x=Matrix(dense, self.x.sparse))

    def label(self, value: float) -> Label:
        """An entry of `y`, as the user wrote it."""
        return float(value) if self.classes is None else self.classes[int(value)]
