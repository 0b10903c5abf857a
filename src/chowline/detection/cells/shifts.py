"""Cells that have slid into the next column, as after a comma too many or too few."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.core.phrases import quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import Claim, Claims, Located, as_offer
from chowline.detection.cells.sample import FEWEST_COMPARED, MOST_ROWS
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.rules.columns import Breach, Change
from chowline.tables.cells.column import Cells
from chowline.tables.cells.missing import is_missing
from chowline.tables.cells.numbers import read_number

MOST_COLUMNS = 100
# In nats.
MOST_A_CELL, COST = 4.0, 0.5  # what one cell can say for a shift, and what each must say to be taken along
MOST_A_NUMBER = 2.5  # among numbers, of which honest rows have odd ones side by side
LEAST_A_ROW = 4.0  # so that no one cell is enough

Kind = int | str | None  # a number's sign and octave; a level that recurs, or a text's length; a blank


@dataclass(frozen=True)
class Kinds:
    """What a column's cells are like."""

    rows: Counter[Kind]
    places: Ints  # of each row's kind among them

    @classmethod
    def of(cls, rows: CleanedRows, name: str, cells: Cells | None, levels: set[str]) -> "Kinds":
        """`cells` are given unless all are numbers."""
        if cells is None:
            octaves, index = np.unique(_octaves(rows.measures(name)), return_inverse=True)
            kinds: list[Kind] = [None if np.isnan(each) else int(each) for each in octaves.tolist()]
        else:
            kinds = [_kind(cell, isinstance(cell, str) and cell in levels) for cell in cells.values]
            index = cells.by_row(np.arange(len(kinds)))
        order = {kind: at for at, kind in enumerate(dict.fromkeys(kinds))}
        places = np.array([order[each] for each in kinds])[index]
        return cls(Counter(dict(zip(order, np.bincount(places, minlength=len(order)).tolist(), strict=True))), places)

    @cached_property
    def has_numbers(self) -> bool:
        return isinstance(self.rows.most_common(1)[0][0], int)

    def odds_from(self, other: "Kinds") -> Floats:
        """For each cell, the log likelihood ratio that it is one of the other column's. Any column may hold 0."""
        ratios = [(other.rows[kind] + 0.5) / (self._near(kind) - 0.5) if kind else 1 for kind in self.rows]
        most = [MOST_A_NUMBER if isinstance(kind, int) and self.has_numbers else MOST_A_CELL for kind in self.rows]
        return np.asarray(np.minimum(np.log(ratios), most)[self.places])

    def odds_of_gap(self) -> Floats:
        odds = min(np.log(len(self.places) / max(self.rows[None], 1)), MOST_A_CELL - COST)
        return np.array([odds * (kind is None) for kind in self.rows])[self.places]

    def _near(self, kind: Kind) -> float:
        """A number is at home a few octaves from its column's others, since rows can be large or small throughout."""
        if isinstance(kind, int):
            return max(self.rows[kind + step] / 3.0 ** abs(step) for step in range(-4, 5))
        return self.rows[kind]


def _octaves(values: Floats) -> Floats:
    """Shifted so that none but zero's is 0."""
    return np.asarray(np.sign(values) * (1100 + np.frexp(values)[1]))


def _kind(cell: object, recurs: bool) -> Kind:
    if is_missing(cell):
        return None
    if (number := read_number(cell)) is not None and np.isfinite(number):
        return int(_octaves(np.array(number)))
    text = str(cell)
    return f"={text.strip().casefold()}" if recurs else f"{len(text).bit_length()} {text[:1].isdigit()}"


class ShiftedCells(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        names = [each for each in batch.encoder.columns if batch.rows.has(each)]
        if len(batch) < FEWEST_COMPARED or not 1 < len(names) <= MOST_COLUMNS:
            return
        names = sorted(
            (each for each in names if batch.rows.type_of(each) != "vector"), key=batch.rows.positions.__getitem__
        )
        sample = batch.rows.take(np.arange(0, len(batch), 1 + len(batch) // MOST_ROWS))
        kinds = _kinds(batch, sample, names)
        for side, order in (("right", names), ("left", names[::-1])):
            odds, starts, ends = _runs(kinds, order, sample)
            if len(rows := np.flatnonzero(odds > LEAST_A_ROW)):
                own = order[starts[rows].min() : ends[rows].max() + 1]
                gain = np.sum(odds[rows] + np.log(len(rows) / len(sample)) - 1) - np.log(len(names)) - LEAST_A_ROW
                yield _claim(own, side, gain)


def _kinds(batch: Batch, rows: CleanedRows, names: list[str]) -> dict[str, Kinds]:
    tidy = set(batch.number_names) - set(batch.encoder.untidy)
    cells = {name: rows.levels(name) for name in names if name not in tidy}
    categories = (each for name, each in cells.items() if rows.type_of(name) in ("category", "boolean"))
    levels = {str(each.values[at]) for each in categories for at in np.flatnonzero(each.counts() > 2).tolist()}
    return {name: Kinds.of(rows, name, cells.get(name), levels) for name in names}


def _runs(kinds: dict[str, Kinds], order: list[str], rows: CleanedRows) -> tuple[Floats, Ints, Ints]:
    """Kadane's search, in each row, for the likeliest run of cells that each belong in the column before.

    Gives its odds, and the places in `order` of the column that was left and of the last one that was taken.
    """
    best, run = np.zeros((2, len(rows)))
    starts, ends, start = np.zeros((3, len(rows)), np.intp)
    for at, (before, name) in enumerate(pairwise(order)):
        gap, are_neighbours = kinds[before].odds_of_gap(), abs(rows.positions[before] - rows.positions[name]) == 1
        start[gap >= run] = at
        own = kinds[name].odds_from(kinds[before]) - COST if are_neighbours else -np.inf
        run = np.maximum(gap, run) + own
        is_better = (run > best) & (own > 0)
        best[is_better], starts[is_better], ends[is_better] = run[is_better], start[is_better], at + 1
    return best, starts, ends


def _claim(order: list[str], side: str, odds: float) -> Claim:
    first, last = map(quote, (order[0], order[-1]) if side == "right" else (order[-1], order[0]))
    return Claim(
        "swapped_columns",
        f"shifted {side}",
        order[0],
        as_offer(odds),  # where a run starts and ends is a guess, among columns that are alike
        lambda *_: f"Cells from {first} to {last} may have slid one column to the {side}",
        "In these rows, cell after cell is unlike its own column and like the one beside it.",
        locate=partial(_located, order),
        kept="Kept. Repair the finding to move them back, or mend the file's lines.",
    )


@np.errstate(all="ignore")
def _located(order: list[str], batch: Batch) -> Located:
    odds, starts, ends = _runs(_kinds(batch, batch.rows, order), order, batch.rows)
    rows = np.flatnonzero(odds > LEAST_A_ROW)
    starts, ends, own = starts[rows], ends[rows], batch.rows.take(rows)
    cells = [each.by_row(np.array(each.values, object)) for each in map(own.levels, order)]
    changes = []
    for at, name in enumerate(order):
        moved = np.where(at < ends, cells[min(at + 1, len(order) - 1)], "")
        is_in = (starts <= at) & (at <= ends)
        changes.append(Change(name, rows[is_in], [None if is_missing(each) else str(each) for each in moved[is_in]]))
    reasons = [
        f"{quote(order[end])} is {quote(cells[end][at])}, like a value of {quote(order[end - 1])}"
        for at, end in enumerate(ends.tolist())
    ]
    return Located(Breach(rows, tuple(order), tuple(changes)), reasons)
