"""What the encoder asks of a batch of rows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

from chowline.core.matrix import Floats, Ints, Sparse
from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline.tables.cells.column import Cells


@dataclass
class Notes:
    """What reading a batch met. A stray cell, one of the wrong type, stops a prediction but is a gap in training."""

    strict: bool
    warnings: list[str] = field(default_factory=list)
    strays: dict[str, object] = field(default_factory=dict)  # the first in each column
    stray_rows: dict[str, Ints] = field(default_factory=dict)  # by column, every row with a stray cell
    unseen: dict[str, Ints] = field(default_factory=dict)  # by column, the rows whose level training never saw

    def stray(self, column: str, row: int, cell: object, expected: str) -> None:
        if self.strict:
            raise InputError(f"Row {row:,}, column {quote(column)}: {quote(cell)} is not {expected}.")
        self.strays.setdefault(column, cell)


class Rows(ABC):
    """Columns are asked for by position. `names` is None where the batch did not name them."""

    names: tuple[str, ...] | None
    width: int
    warnings: Sequence[str] = ()
    absent: Mapping[int, int] = MappingProxyType({})  # for a column that some records leave out, the first such row

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def numbers(self, positions: Ints, names: Sequence[str], units: Sequence[str], notes: Notes) -> Floats | Sparse:
        """These columns as one float64 block in row order, with NaN for gaps. It may be the caller's own array."""

    @abstractmethod
    def cells(self, position: int) -> Cells: ...

    def unit(self, position: int) -> str:
        """The unit that a number column's cells carry."""
        return ""


class TrainingRows(Rows):
    names: tuple[str, ...]

    @abstractmethod
    def take(self, rows: Ints) -> "TrainingRows": ...
