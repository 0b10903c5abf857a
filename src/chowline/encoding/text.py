"""Free text as counts of words, and of the pieces that related words share; or several answers, each whole."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from chowline.core.matrix import Sparse
from chowline.core.stored import stored
from chowline.encoding.rows.base import Notes
from chowline.tables.cells.answers import answer_separator, split_answers
from chowline.tables.cells.column import Cells
from chowline.tables.cells.words import read_words, split_words

MOST_WORDS = 30_000
MOST_PIECES = 15_000
VOCABULARY_TEXTS = 30_000  # the vocabulary comes from a sample of this many
PIECE = 4  # characters, counting a word's start and end
MORE = "…"  # marks the side on which a piece's word may go on; no word holds it


@stored("text")
@dataclass(frozen=True)
class Text:
    name: str
    words: tuple[str, ...]  # and pieces
    has_pieces: bool = False  # models of the first format have none, and split words in their own way
    separator: str = ""  # if there is one, `words` are whole answers

    is_sparse = True

    @classmethod
    def fit(cls, name: str, cells: Cells) -> "Text":
        texts: Counter[str] = Counter()
        separator = answer_separator(cells.values)
        step = -(-len(cells.values) // VOCABULARY_TEXTS)
        for cell, rows in zip(cells.values[::step], cells.counts()[::step].tolist(), strict=True):
            texts.update([*set(_terms(cell, separator))] * min(rows, 2))
        if separator:
            return cls(name, tuple(_commonest(texts, MOST_WORDS)), separator=separator)
        pieces: Counter[str] = Counter()
        owners: Counter[str] = Counter()
        for word, count in texts.items():
            pieces.update(dict.fromkeys(own := set(_pieces(word)), count))
            owners.update(own)
        # A piece of only one word would say nothing that the word does not.
        shared = Counter({piece: count for piece, count in pieces.items() if owners[piece] > 1})
        return cls(name, (*_commonest(texts, MOST_WORDS), *_commonest(shared, MOST_PIECES)), has_pieces=True)

    def labels(self) -> list[str]:
        return [f"{self.name}:{word}" for word in self.words]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """Counted from 1, so that `filter` drops only the unknown words."""
        return {word: number for number, word in enumerate(self.words, 1)}

    def encode(self, cells: Cells, notes: Notes) -> Sparse:
        met: dict[str, list[int]] = {}
        numbers, starts = array("i"), [0]
        for cell in cells.values:
            for word in _terms(cell, self.separator) if self.has_pieces or self.separator else read_words(cell):
                if (own := met.get(word)) is None:
                    own = met[word] = list(filter(None, map(self._numbers.get, (word, *_pieces(word)))))
                numbers.extend(own)
            starts.append(len(numbers))
        entries = (np.ones(len(numbers)), np.asarray(numbers) - 1, starts)
        counts = sparse.csr_array(entries, shape=(len(cells.values), len(self.words)))
        counts.sum_duplicates()
        return counts if cells.index is None else counts[cells.index]


def _terms(cell: object, separator: str) -> Sequence[str]:
    """Where a script has no spaces, each character is a word, and so is each pair."""
    if separator:
        return list(dict.fromkeys(split_answers(cell, separator)))
    words = split_words(cell)
    if all(map(str.isascii, words)):
        return words
    return [*words, *(one + other for one, other in pairwise(words) if len(one) == len(other) == 1)]


def _pieces(word: str) -> Iterable[str]:
    if len(word) < PIECE or word.isdigit():
        return ()
    inner = (f"{MORE}{word[start : start + PIECE]}{MORE}" for start in range(len(word) - PIECE + 1))
    return (word[: PIECE - 1] + MORE, *inner, MORE + word[1 - PIECE :])


def _commonest(counts: Counter[str], most: int) -> list[str]:
    return sorted(word for _, word in sorted((-count, word) for word, count in counts.items() if count > 1)[:most])
