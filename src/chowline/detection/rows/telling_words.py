"""Words that occur in one class and in no other, such as `refunded` in the notes of returned orders."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from chowline.core.matrix import Floats, Ints, Mask, Sparse
from chowline.detection.rows.chance import BEYOND_CHANCE
from chowline.tables.cells.column import Cells
from chowline.tables.cells.words import split_words

FEWEST_CELLS = 3  # different ones that hold a word; in fewer, it is simply a level that predicts well
STRAYS = 0.02  # a word's rate in the other classes, against its rate in its own
MOST_WORDS = 3  # a class
NEARLY_ALL, HALF = 0.95, 0.5  # of a class, which a few words must mark, or else one alone


@dataclass(frozen=True)
class TellingWords:
    label: int
    words: tuple[str, ...]
    within: int  # the class's rows that hold one of them
    size: int
    elsewhere: int


def telling_words(cells: Cells, labels: Ints) -> list[TellingWords]:
    """For each class that has some, the largest first; none unless these classes are much of what is to be told."""
    split = [{*split_words(cell.replace("_", " "))} if isinstance(cell, str) else set() for cell in cells.values]
    words = sorted(word for word, held in Counter(chain(*split)).items() if held >= FEWEST_CELLS)
    number = {word: at for at, word in enumerate(words)}
    entries = [(at, number[word]) for at, own in enumerate(split) for word in own if word in number]
    if not entries:
        return []
    by_cell = sparse.csr_array((np.ones(len(entries)), tuple(np.array(entries).T)), shape=(len(split), len(words)))
    holds, sizes = by_cell[cells.by_row(np.arange(len(split)))], np.bincount(labels)
    totals = holds.sum(axis=0)
    each = (_of_class(holds, totals, labels == label, words, int(label)) for label in np.flatnonzero(sizes))
    found = sorted(filter(None, each), key=lambda told: -told.size)
    return found if sum(told.size for told in found) >= HALF * (len(labels) - sizes.max()) else []


def _of_class(holds: Sparse, totals: Floats, own: Mask, words: list[str], label: int) -> TellingWords | None:
    size, others = int(own.sum()), int((~own).sum())
    within = holds[own].sum(axis=0)
    strays = totals - within
    # The chance that so many of a word's rows would be of this class, for any of the words, must be slight.
    surprise = rel_entr(within, totals * size / len(own)) + rel_entr(strays, totals * others / len(own))
    is_pure = (strays * size <= STRAYS * within * others) & (strays <= (1 - NEARLY_ALL) * within)
    (pure,) = np.nonzero(is_pure & (surprise > np.log(len(words)) + BEYOND_CHANCE))
    chosen: list[int] = []
    marks, marked = holds[:, pure], np.zeros(len(own), bool)
    while len(pure) and len(chosen) < MOST_WORDS and marked[own].mean() < NEARLY_ALL:
        if not (gains := marks.T @ (own & ~marked).astype(float)).any():
            break
        chosen.append(best := int(gains.argmax()))
        marked |= marks[:, [best]].toarray()[:, 0] > 0
    if not chosen or (marked[own].mean() < NEARLY_ALL and within[pure].max() < HALF * size):
        return None
    return TellingWords(
        label, tuple(words[at] for at in pure[chosen]), int(marked[own].sum()), size, int(marked[~own].sum())
    )
