"""The one way from raw rows to the learners' matrix, in training and in prediction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Matrix, Sparse, blocks
from chowline.core.problem import Progress
from chowline.core.stored import stored
from chowline.encoding.binding import Binding, bind, missing_columns
from chowline.encoding.boolean import Boolean
from chowline.encoding.category import Category
from chowline.encoding.date import Date
from chowline.encoding.feature import Feature, missing_label
from chowline.encoding.meaning.meanings import Meanings, beside
from chowline.encoding.numbers import Numbers, finite, fit_numbers
from chowline.encoding.rows.base import Notes, Rows, TrainingRows
from chowline.encoding.text import Text
from chowline.encoding.vector import Vector
from chowline.errors import InputError
from chowline.tables.cells.column import Cells
from chowline.tables.cells.quantities import AnyUnit
from chowline_schemas.tables import ColumnType
from chowline_schemas.training import TrainingSpec

_FITTERS: dict[ColumnType, Callable[[str, Cells, TrainingSpec], Feature]] = {
    "boolean": lambda name, cells, spec: Boolean.fit(name, cells),
    "category": lambda name, cells, spec: Category.fit(name, cells, textbook=spec.is_textbook),
    "date": lambda name, cells, spec: Date.fit(name, cells, spec.day_first),
    "text": lambda name, cells, spec: Text.fit(name, cells),
    "vector": lambda name, cells, spec: Vector.fit(name, cells),
}


@stored("encoder")
@dataclass(frozen=True)
class Encoder:
    """Each block of the matrix holds the number columns, then (if dense) their missing indicators, then `features`.

    Any `meanings` end the dense block, so that the other dense columns have the same places without them.
    """

    columns: tuple[str, ...]
    numbers: Numbers
    features: tuple[Feature, ...]
    untidy: tuple[str, ...] = ()  # the columns that had stray cells in training
    meanings: Meanings | None = None

    def encode(self, rows: Rows, notes: Notes) -> Iterator[Matrix]:
        """The matrix, some rows at a time: a large batch's would take longer to allocate than to score."""
        binding = self._bind(rows.names, rows.width)
        notes.warnings += binding.warnings
        notes.untidy, notes.dash_is_sign = self.untidy, not self.numbers.marks
        if rows.absent and (
            lacking := [(rows.absent[at], name) for name, at in binding.by_name.items() if at in rows.absent]
        ):
            raise InputError(missing_columns(min(lacking)[0], [min(lacking)[1]]))
        block = _number_block(rows, binding.numbers, self.numbers.names, self.numbers.units, notes, self.numbers.marks)
        encoded = [feature.encode(rows.cells(binding.by_name[feature.name]), notes) for feature in self.features]
        parts, meant = blocks(len(rows), self._dense_width), self.meant(rows)
        if len(parts) < 2:
            return iter([beside(self._assemble(block, encoded), meant)])
        return (
            beside(self._assemble(block[part], [each[part] for each in encoded]), [each[part] for each in meant])
            for part in parts
        )

    def meant(self, rows: Rows, progress: Progress | None = None) -> list[Floats]:
        """The columns of `meanings`, a text at a time."""
        if self.meanings is None:
            return []
        places = self._bind(rows.names, rows.width).by_name
        return self.meanings.encode([rows.cells(places[name]) for name in self.meanings.names], progress)

    def name_of(self, column: int) -> str:
        """The table column from which a column of the matrix comes."""
        return self.columns[self.layout.sources.item(column)]

    def places_of(self, name: str) -> Ints:
        """The columns of the matrix that one table column became."""
        return np.flatnonzero(self.layout.sources == self.columns.index(name))

    @cached_property
    def _dense_width(self) -> int:
        features = sum(len(each.labels()) for each in self.features if not each.is_sparse)
        return len(self.numbers.dense) + features + (len(self.meanings.labels()) if self.meanings else 0)

    def _assemble(self, block: Floats | Sparse, encoded: list[Floats | Sparse]) -> Matrix:
        numbers, counts = self.numbers.split(block)
        dense, many = [numbers], [] if counts is None else [counts]
        if len(self.numbers.gapped):
            dense.append(np.isnan(numbers.take(self.numbers.gapped, axis=1)))
        for feature, part in zip(self.features, encoded, strict=True):
            if part.shape[1]:
                (many if feature.is_sparse else dense).append(part)
        return Matrix(
            np.ascontiguousarray(np.concatenate(dense, axis=1)) if len(dense) > 1 else numbers,
            sparse.hstack(many, format="csr") if len(many) > 1 else many[0] if many else None,
        )

    @cached_property
    def _bind(self) -> Callable[[tuple[str, ...] | None, int], Binding]:
        return lru_cache(maxsize=8)(partial(bind, self.columns, self.numbers.names))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_bind"}

    @cached_property
    def layout(self) -> "Layout":
        names, position = self.numbers.names, {name: at for at, name in enumerate(self.columns)}
        dense = [(names[at], names[at]) for at in self.numbers.dense.tolist()]
        dense += [(dense[at][0], missing_label(dense[at][0])) for at in self.numbers.gapped.tolist()]
        many = [(names[at], names[at]) for at in self.numbers.sparse.tolist()]
        for feature in self.features:
            (many if feature.is_sparse else dense).extend((feature.name, label) for label in feature.labels())
        start = len(dense)
        dense += self.meanings.labels() if self.meanings else []
        sources = np.array([position[name] for name, _ in dense + many], np.intp)
        meant = np.arange(start, len(dense))
        meanings = tuple(meant[sources[meant] == source] for source in np.unique(sources[meant]))
        firsts = {each.name: int(np.argmax(sources == position[each.name])) for each in self.features}
        dates = tuple(firsts[each.name] for each in self.features if isinstance(each, Date))
        vectors = [firsts[each.name] + np.arange(each.length) for each in self.features if isinstance(each, Vector)]
        measured = np.concatenate([np.arange(len(self.numbers.dense)), dates, *vectors]).astype(np.intp)
        return Layout([label for _, label in dense + many], sources, measured, dates, meanings)


@dataclass(frozen=True)
class Layout:
    """For each column of the matrix, its name and its place among the encoder's `columns`."""

    labels: list[str]
    sources: Ints
    measured: Ints  # the dense columns that hold numbers, dates and the numbers of vectors, and so can be far
    dates: tuple[int, ...]  # those that hold days since 1970
    meanings: tuple[Ints, ...]  # for each text that is read for its meaning, the dense columns that hold it


def _number_block(
    rows: Rows,
    positions: Ints,
    names: tuple[str, ...],
    units: tuple[AnyUnit, ...],
    notes: Notes,
    marks: tuple[str, ...],
) -> Any:
    return finite(rows.numbers(positions, names, units, notes, marks)) if names else np.empty((len(rows), 0))


def fit_encoder(
    rows: TrainingRows, types: dict[str, ColumnType], spec: TrainingSpec, notes: Notes
) -> tuple[Encoder, Matrix]:
    """An encoder for the columns in `types`, and those rows encoded."""
    position = {name: at for at, name in enumerate(rows.names)}
    names = tuple(name for name, kind in types.items() if kind == "number")
    units = tuple(rows.unit(position[name]) for name in names)
    marks = tuple(rows.marks(position[name]) for name in names)
    block = _number_block(rows, np.array([position[name] for name in names], np.intp), names, units, notes, marks)
    numbers = replace(fit_numbers(block, names, units, plain=spec.distribution != "unknown"), marks=marks)
    features, encoded = [], []
    for name, kind in types.items():
        if kind != "number":
            cells = rows.cells(position[name])
            features.append(_FITTERS[kind](name, cells, spec))
            encoded.append(features[-1].encode(cells, notes))
    encoder = Encoder(tuple(types), numbers, tuple(features))
    others = Notes(strict=False)
    for rest in rows.left_out():  # a model predicts its whole training file, unlabelled rows too
        encoder.encode(rest, others)
    encoder = replace(encoder, untidy=tuple(notes.strays | others.strays))
    return encoder, encoder._assemble(block, encoded)
