"""Free text as word counts."""

from array import array
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from chowline.core.matrix import Sparse
from chowline.core.stored import stored
from chowline.encoding.rows.base import Notes
from chowline.tables.cells.column import Cells
from chowline.tables.cells.words import read_words

MOST_WORDS = 30_000
VOCABULARY_TEXTS = 30_000  # the vocabulary comes from a sample of this many


@stored("text")
@dataclass(frozen=True)
class Text:
    name: str
    words: tuple[str, ...]

    is_sparse = True

    @classmethod
    def fit(cls, name: str, cells: Cells) -> "Text":
        texts: Counter[str] = Counter()
        step = -(-len(cells.values) // VOCABULARY_TEXTS)
        for cell, rows in zip(cells.values[::step], cells.counts()[::step].tolist(), strict=True):
            texts.update([*set(read_words(cell))] * min(rows, 2))
        shared = sorted((-count, word) for word, count in texts.items() if count > 1)
        return cls(name, tuple(sorted(word for _, word in shared[:MOST_WORDS])))

    def labels(self) -> list[str]:
        return [f"{self.name}:{word}" for word in self.words]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """Counted from 1, so that `filter` drops only the unknown words."""
        return {word: number for number, word in enumerate(self.words, 1)}

    def encode(self, cells: Cells, notes: Notes) -> Sparse:
        numbers, starts = array("i"), [0]
        for cell in cells.values:
            numbers.extend(filter(None, map(self._numbers.get, read_words(cell))))
            starts.append(len(numbers))
        entries = (np.ones(len(numbers)), np.asarray(numbers) - 1, starts)
        counts = sparse.csr_array(entries, shape=(len(cells.values), len(self.words)))
        counts.sum_duplicates()
        return counts if cells.index is None else counts[cells.index]
