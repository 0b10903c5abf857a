"""Categories as indicators."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Sparse
from chowline.core.phrases import quote, quote_some
from chowline.core.stored import stored
from chowline.encoding.feature import missing_label
from chowline.encoding.rows.base import Notes
from chowline.tables.cells.column import Cells
from chowline.tables.cells.levels import MISSING, LevelFinder, cased_key, level_key, level_keys
from chowline.tables.cells.missing import MISSING_WORDS

ALWAYS_DENSE_LEVELS = 16
DENSE_LEVELS = 64
DENSE_CELLS = 20_000_000
MOST_LEVELS = 20_000


@stored("category")
@dataclass(frozen=True)
class Category:
    name: str
    keys: tuple[str, ...]  # from `level_keys`, in order; missing is a level if training had it
    spellings: tuple[str, ...]
    is_sparse: bool
    has_reference: bool  # whether the first level has no indicator of its own

    @classmethod
    def fit(cls, name: str, cells: Cells, textbook: bool) -> "Category":
        """With `textbook`, the indicators are linearly independent of an intercept."""
        rows: Counter[str] = Counter()
        spelling: dict[str, str] = {}
        counts = cells.counts().tolist()
        written = zip(level_keys(cells.values, counts), cells.values, counts, strict=True)
        for key, cell, count in sorted(written, key=lambda each: -each[2]):
            rows[key] += count
            spelling.setdefault(key, str(cell).strip() if isinstance(cell, str) else key)
        dense = len(rows) <= ALWAYS_DENSE_LEVELS or (
            len(rows) <= DENSE_LEVELS and (textbook or len(rows) * rows.total() <= DENSE_CELLS)
        )
        # In a many-valued column, a level seen once says nothing about other rows.
        levels = rows if dense else [key for key, count in rows.most_common(MOST_LEVELS) if count > 1]
        keys = tuple(sorted(levels, key=lambda key: (key == MISSING, key)))
        reference = dense and len(keys) > 1 and (textbook or len(keys) == 2)
        return cls(name, keys, tuple(spelling[key] for key in keys), not dense, reference)

    def labels(self) -> list[str]:
        levels = zip(self.keys, self.spellings, strict=True)
        labels = [missing_label(self.name) if key == MISSING else f"{self.name}={spelling}" for key, spelling in levels]
        return labels[self.has_reference :]

    @cached_property
    def codes(self) -> dict[str, int]:
        """Each known spelling's level. `007` and `1.50` are also found as the numbers that JSON would make of them."""
        unknown = len(self.keys)
        own = {key: code for code, key in enumerate(self.keys)}
        own = {found: code for key, code in own.items() if (found := self.finder.key(key)) != MISSING} | own
        numeric = Counter(map(_as_number, self.keys))
        aliases = {number: own[key] for key in self.keys if (number := _as_number(key)) and numeric[number] == 1}
        written = {text: code for code, text in enumerate(self.spellings)}
        return aliases | dict.fromkeys(MISSING_WORDS, own.get(MISSING, unknown)) | written | own

    @cached_property
    def indicators(self) -> Floats:
        """A row for each level, and a last row of NaN for an unknown one."""
        levels = len(self.keys)
        table = np.vstack([np.eye(levels), np.full(levels, np.nan)])
        return np.ascontiguousarray(table[:, self.has_reference :], np.float32)

    def encode(self, cells: Cells, notes: Notes) -> Floats | Sparse:
        known, unknown = self.codes, len(self.keys)
        codes = [known.get(cell, -1) if type(cell) is str else -1 for cell in cells.values]
        if -1 in codes:
            if any(nested := [isinstance(cell, list | dict) for cell in cells.values]):
                notes.stray(self.name, cells.rows_of(nested), cells.values[nested.index(True)], "a single value")
            codes = [self._find(cell) if code < 0 else code for cell, code in zip(cells.values, codes, strict=True)]
            if -1 in codes:
                self._note_unseen(cells, [code < 0 for code in codes], notes)
                codes = [unknown if code < 0 else code for code in codes]
        if not self.is_sparse:
            return self.indicators.take(codes if cells.index is None else np.take(codes, cells.index), axis=0)
        by_row = cells.by_row(np.array(codes))
        present = by_row < unknown
        starts = np.concatenate([[0], np.cumsum(present)])
        return sparse.csr_array((np.ones(starts[-1]), by_row[present], starts), shape=(len(by_row), unknown))

    def _note_unseen(self, cells: Cells, unseen: list[bool], notes: Notes) -> None:
        notes.unseen[self.name] = cells.rows_of(unseen)
        if notes.strict:
            values = list(dict.fromkeys(map(cased_key, compress(cells.values, unseen))))
            notes.warnings.append(
                f"Column {quote(self.name)} has values that training {'rarely or ' * self.is_sparse}never saw, "
                f"which count as unknown: {quote_some([value or 'null' for value in values])}."
            )

    @cached_property
    def finder(self) -> LevelFinder:
        return LevelFinder(self.keys)

    def level_of(self, cell: object) -> int:
        """Its place among `keys`, or -1. A blank's is one past the last, if training had none."""
        return self.codes[cell] if type(cell) is str and cell in self.codes else self._find(cell)

    def _find(self, cell: object) -> int:
        key = self.finder.key(cell)
        if key in self.codes:
            return self.codes[key]
        number = _as_number(key)
        return self.codes.get(number, -1) if number else -1


def _as_number(key: str) -> str | None:
    if not key or key[0] not in "0123456789+-." or len(key) > 15:
        return None
    try:
        return level_key(value) if math.isfinite(value := float(key)) else None
    except ValueError:
        return None
