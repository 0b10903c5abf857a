"""What the encoder asks of a batch of rows."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

import numpy as np
import polars as pl

from chowline.core.matrix import Floats, Ints, Sparse
from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline.tables.cells.column import Cells
from chowline.tables.cells.quantities import BARE, AnyUnit, Unit


@dataclass
class Notes:
    """What reading a batch met. A stray cell, one of the wrong type, stops a prediction but is missing in training."""

    strict: bool
    warnings: list[str] = field(default_factory=list)
    strays: dict[str, object] = field(default_factory=dict)  # the first in each column
    stray_rows: dict[str, Ints] = field(default_factory=dict)  # by column, every row with a stray cell
    unseen: dict[str, Ints] = field(default_factory=dict)  # by column, the rows whose level training never saw
    untidy: Container[str] = ()  # the columns that had stray cells in training, and so may have them again
    dash_is_sign: bool = False  # see `read_number`

    def stray(self, column: str, rows: Ints, first: object, expected: str) -> None:
        if self.strict and column not in self.untidy:
            raise InputError(f"Row {rows[0]:,}, column {quote(column)}: {quote(first)} is not {expected}.")
        if self.strict:
            self.warnings.append(
                f"Column {quote(column)} has cells such as {quote(first)} that are not {expected}; "
                "they count as missing, as in training."
            )
        self.strays.setdefault(column, first)
        self.stray_rows[column] = rows


class Rows(ABC):
    """Columns are asked for by position. `names` is None where the batch did not name them."""

    names: tuple[str, ...] | None
    width: int
    warnings: Sequence[str] = ()
    absent: Mapping[int, int] = MappingProxyType({})  # for a column that some records leave out, the first such row

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def numbers(
        self, positions: Ints, names: Sequence[str], units: Sequence[AnyUnit], notes: Notes, marks: Sequence[str] = ()
    ) -> Floats | Sparse:
        """These columns as one float64 block in row order, with NaN for missing. It may be the caller's own array.

        `marks` holds what `Rows.marks` gave for each column in training. Without it, the batch speaks for itself.
        """

    @abstractmethod
    def cells(self, position: int) -> Cells: ...

    def lacking(self, position: int) -> Ints:
        """The records that leave a column out."""
        return np.arange(0)

    def texts(self, position: int) -> pl.Series | None:
        """A table's number column as it is written, unless it holds only plain numbers."""
        return None

    def unit(self, position: int) -> Unit:
        """The unit that a number column's cells carry."""
        return BARE

    def marks(self, position: int) -> str:
        """The marks that a number column is written with: its decimal mark, and then any mark of thousands."""
        return "."


class TrainingRows(Rows):
    names: tuple[str, ...]

    @abstractmethod
    def take(self, rows: Ints) -> "TrainingRows": ...

    def left_out(self) -> Iterator[Rows]:
        """The table's rows that `take` did not choose, in parts, if they can hold stray cells."""
        return iter(())
