"""How each of a table's columns is read, whether or not a model uses it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.stored import stored
from chowline.encoding.date import Date
from chowline.encoding.encoder import Encoder
from chowline.encoding.numbers import finite
from chowline.encoding.rows.base import Notes, Rows
from chowline.tables.cells.quantities import BARE, AnyUnit
from chowline_schemas.tables import ColumnType


@stored("reader")
@dataclass(frozen=True)
class Reader:
    name: str
    type: ColumnType = "number"
    unit: AnyUnit = BARE  # see `Rows.unit` and `Rows.marks`
    marks: str = "."
    date: Date | None = None

    @classmethod
    def fit(cls, rows: Rows, position: int, name: str, kind: ColumnType, day_first: bool | None) -> "Reader":
        if kind == "number":
            return cls(name, kind, rows.unit(position), rows.marks(position))
        return cls(name, kind, date=Date.fit(name, rows.cells(position), day_first) if kind == "date" else None)

    def measures(self, rows: Rows, position: int) -> Floats:
        """Numbers, or days since 1970. A cell that is neither is blank."""
        notes = Notes(strict=False)
        if self.date is not None:
            return self.date.encode(rows.cells(position), notes)[:, 0]
        block = finite(rows.numbers(np.array([position]), [self.name], [self.unit], notes, [self.marks]))
        return np.array((block if isinstance(block, np.ndarray) else block.toarray())[:, 0], float)


@stored("readers")
@dataclass(frozen=True)
class Readers:
    """Those of an encoder's own columns follow from it, and are not stored twice."""

    others: tuple[Reader, ...] = ()

    def beside(self, encoder: Encoder) -> Mapping[str, Reader]:
        numbers, marks = encoder.numbers, encoder.numbers.marks or [""] * len(encoder.numbers.names)
        own = [
            Reader(name, "number", unit, mark)
            for name, unit, mark in zip(numbers.names, numbers.units, marks, strict=True)
        ]
        for each in encoder.features:
            kind: ColumnType = type(each).__name__.lower()  # type: ignore[assignment]  # each is named for its type
            own.append(Reader(each.name, kind, date=each if isinstance(each, Date) else None))
        return {each.name: each for each in (*self.others, *own)}


class TableReaders(Mapping[str, Reader]):
    """For a training table. Each is fitted when it is first asked for."""

    def __init__(self, rows: Rows, types: Mapping[str, ColumnType], day_first: bool | None) -> None:
        self._rows, self._types, self._day_first = rows, types, day_first
        self._fitted: dict[str, Reader] = {}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self._rows.names or ())}

    def __getitem__(self, name: str) -> Reader:
        if name not in self._fitted:
            self._fitted[name] = Reader.fit(self._rows, self._positions[name], name, self._types[name], self._day_first)
        return self._fitted[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._types)

    def __len__(self) -> int:
        return len(self._types)
