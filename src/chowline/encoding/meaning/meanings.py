"""What a table's texts mean, as dense columns beside their word counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Matrix
from chowline.core.phrases import quote
from chowline.core.problem import Progress, within
from chowline.core.stored import stored
from chowline.encoding.meaning.cache import VECTORS
from chowline.encoding.meaning.reading import read_vectors
from chowline.encoding.meaning.text_model import TextModel
from chowline.tables.cells.column import Cells


@stored("meanings")
@dataclass(frozen=True)
class Meanings:
    model: TextModel
    names: tuple[str, ...]  # the text columns
    length: int  # of each one's vectors

    @classmethod
    def fit(cls, text_model: str, columns: dict[str, Cells], progress: Progress) -> "Meanings":
        """The slow step of a fit: it leaves the columns' vectors in the cache."""
        progress(0.0, "Loading the text model")
        model = TextModel.fetched(text_model)
        VECTORS.next_table()
        for at, (name, cells) in enumerate(columns.items()):
            read_vectors(model, cells, within(progress, at / len(columns), (at + 1) / len(columns)), _step(name))
        return cls(model, tuple(columns), model.runner().length)

    def labels(self) -> list[tuple[str, str]]:
        """For each encoded column, its table column and its own name."""
        return [(name, f"{name} (meaning {at})") for name in self.names for at in range(self.length)]

    def encode(self, columns: Sequence[Cells], progress: Progress | None = None) -> list[Floats]:
        """`columns` are those of `names`."""
        return [
            cells.by_row(read_vectors(self.model, cells, progress, _step(name)))
            for name, cells in zip(self.names, columns, strict=True)
        ]


def beside(x: Matrix, encoded: Sequence[Floats]) -> Matrix:
    return Matrix(np.concatenate([x.dense, *encoded], axis=1), x.sparse) if encoded else x


def _step(name: str) -> str:
    return f"Reading {quote(name)} for its meaning"
