"""The values of a training table that no model is shown, whatever the detectors make of them. The data keeps them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.core.phrases import count, figure, quote
from chowline.core.tails import WIDE_STEP, Tail
from chowline.detection.batch import Batch
from chowline.detection.cells.context import Context
from chowline.detection.cells.far_values import are_names
from chowline.detection.cells.heaps import looks_like_code
from chowline.detection.cells.limits import range_rule
from chowline.detection.cells.wording import span, writer
from chowline.detection.evidence import Evidence, Repair
from chowline.detection.plots import histogram
from chowline.rules.columns import Spared

FEWEST_OF_A_KIND = 3  # that share a code, or make a kind of row
ABSURD = WIDE_STEP**2  # times the farthest value that is kept
SURE, DISPUTED = 0.9999, 0.49


@dataclass(frozen=True)
class Cut:
    """Values further than `reach` from the centre of their column are cut off."""

    tail: Tail
    reach: float
    least: float  # of the others
    most: float

    @classmethod
    def of(cls, values: Floats, tail: Tail, beyond: int) -> "Cut":
        kept = values[~tail.beyond(values, tail.reach(beyond))]
        return cls(tail, tail.reach(beyond), float(np.nanmin(kept)), float(np.nanmax(kept)))

    @property
    def ends(self) -> tuple[float, float]:
        return self.tail.centre - self.reach, self.tail.centre + self.reach

    @property
    def farthest(self) -> float:
        return max(self.most - self.tail.centre, self.tail.centre - self.least)

    def rows(self, values: Floats) -> Ints:
        return np.flatnonzero(self.tail.beyond(values, self.reach))


@dataclass(frozen=True)
class Cuts:
    cells: dict[int, Cut]  # by column of the matrix
    target: Cut | None
    foreseen: Ints  # rows whose targets would be far, were they not a kind of their own

    @classmethod
    def fit(cls, batch: Batch, is_strict: bool) -> "Cuts":
        """With `is_strict`, a far group of any size is cut off, unless it bears on the target."""
        tails = [*zip(batch.encoder.layout.measured.tolist(), batch.tails(), strict=True), *_count_tails(batch)]
        beyond = {at: max([tail.far(), *(_idle_gaps(batch, at, tail) if is_strict else ())]) for at, tail in tails}
        cells = {at: Cut.of(batch.x.column(at), tail, beyond[at]) for at, tail in tails if beyond[at]}
        if batch.classes is not None:
            return cls(cells, None, np.arange(0))
        tail = Tail.of(batch.y)
        cuts = {k: Cut.of(batch.y, tail, k) for k in (tail.far(), *tail.gaps())}
        coded = [k for k, cut in cuts.items() if k and _are_codes(batch.y[cut.rows(batch.y)]).all()]
        cut = cuts[max([tail.far(), *coded])]
        if not coded and _are_a_kind(batch, cut):
            return cls(cells, Cut.of(batch.y, tail, 0), cut.rows(batch.y))
        return cls(cells, cut, np.arange(0))

    def applied(self, batch: Batch, lifted: Spared) -> Batch:
        """A far cell is blank. A row with a far target has no trust, and an ordinary value in its place."""
        x, split = batch.x, batch.x.dense.shape[1]
        if self.cells:
            x = Matrix(x.dense.copy(), None if x.sparse is None else x.sparse.copy())
        for column, cut in self.cells.items():
            rows = np.setdiff1d(cut.rows(x.column(column)), np.flatnonzero(lifted(batch.encoder.name_of(column))))
            if column < split:
                x.dense[rows, column] = np.nan
            else:
                x.sparse[rows, column - split] = 0  # type: ignore[index]
        y, trust = batch.y, batch.trust
        if self.target is not None and len(
            rows := np.setdiff1d(self.target.rows(y), np.flatnonzero(lifted(batch.target)))
        ):
            y, trust = y.copy(), trust.copy()
            y[rows], trust[rows] = self.target.tail.centre, 0
        return batch if x is batch.x and y is batch.y else replace(batch, x=x, y=y, trust=trust)

    def evidence(self, batch: Batch, earlier: Sequence[Evidence]) -> Iterator[Evidence]:
        """On the far values that no `earlier` evidence on the batch has named."""
        by_name: dict[str, list[Evidence]] = {}
        cut: Cut | None
        for column, cut in self.cells.items():
            values, name = batch.x.column(column), batch.encoder.name_of(column)
            is_a_name = column not in batch.encoder.layout.dates and are_names(name, values)
            if not is_a_name and len(rows := unnamed(cut.rows(values), name, earlier)):
                by_name.setdefault(name, []).append(_on_cells(batch, column, cut, values, rows))
        yield from (max(each, key=lambda evidence: len(evidence.rows)) for each in by_name.values())
        if (cut := self.target) is not None and len(rows := unnamed(cut.rows(batch.y), batch.target, earlier)):
            is_sure = len(rows) < FEWEST_OF_A_KIND or _are_absurd(batch.y[rows], cut)  # or they may be a second mode
            yield on_targets(batch, rows, cut.least, cut.most, "far" if is_sure else "large")


NO_CUTS = Cuts({}, None, np.arange(0))


def on_targets(batch: Batch, rows: Ints, least: float, most: float, key: Literal["far", "large", "heavy"]) -> Evidence:
    """The other rows' targets run from `least` to `most`."""
    name, others, is_sure = quote(batch.target), span(least, most), key == "far"
    return Evidence(
        kind="wrong_label",
        key=key,
        columns=(batch.target,),
        treatment="set_aside" if is_sure else "disputed",
        rows=rows,
        suspicion=np.full(len(rows), SURE if is_sure else DISPUTED),
        text=f"{name} is far {'out of range' if is_sure else 'beyond the rest'} in {count(len(rows), 'row')}.",
        action="The model did not learn from these rows."
        if is_sure
        else "Kept in the table, but the model does not follow so few rows so far. If they are true, trust them.",
        support=f"It is {span(batch.y[rows].min(), batch.y[rows].max())} there, and {others} in the other rows.",
        reasons=[f"{name} is {figure(value)}; other rows are {others}" for value in batch.y[rows].tolist()],
        plot=histogram(batch.target, batch.y, rows, "far"),
    )


def _on_cells(batch: Batch, column: int, cut: Cut, values: Floats, rows: Ints) -> Evidence:
    name, label, write = batch.encoder.name_of(column), batch.encoder.layout.labels[column], writer(batch, column)
    others, is_whole = span(cut.least, cut.most, write), name == label and column < batch.x.dense.shape[1]
    return Evidence(
        kind="broken_cell",
        key="large",
        columns=(name,),
        treatment="disputed",
        rows=rows,
        suspicion=np.full(len(rows), DISPUTED),
        text=f"{quote(label)} is far beyond the rest in {count(len(rows), 'row')}.",
        action="Kept in the table, but the model takes those cells as missing. If they are true, trust them.",
        support=f"It is {span(values[rows].min(), values[rows].max(), write)} there, and {others} in the other rows.",
        reasons=[f"{quote(label)} is {write(value)}; other rows are {others}" for value in values[rows].tolist()],
        repairs=(Repair(name, np.full(len(rows), np.nan)),) * is_whole,
        rules=(range_rule(batch, column, rows, (cut.least, cut.most), cut.ends),) if is_whole else (),
    )


def unnamed(rows: Ints, column: str, earlier: Sequence[Evidence]) -> Ints:
    named = [each.rows for each in earlier if column in each.columns and each.kind != "unlikely_cell"]
    return np.setdiff1d(rows, np.concatenate([rows[:0], *named]))


def _count_tails(batch: Batch) -> Iterator[tuple[int, Tail]]:
    """Of the sparse columns, only one that far outgrows the others is sorted: a word may be used once, or often."""
    if (counts := batch.x.sparse) is not None and len(numbers := batch.encoder.numbers.sparse):
        largest = abs(counts[:, : len(numbers)]).max(axis=0).toarray()
        for at in batch.x.dense.shape[1] + np.flatnonzero(largest / WIDE_STEP > np.quantile(largest, 0.9)):
            yield int(at), Tail.of(batch.x.column(at))


def _idle_gaps(batch: Batch, column: int, tail: Tail) -> Iterator[int]:
    """Far cells with ordinary labels flatten a line's slope if they are wrong, and tell it nothing if they are true."""
    for k in tail.gaps():
        rows = np.flatnonzero(tail.beyond(batch.x.column(column), tail.reach(k)))
        if tail.ratio(k) > WIDE_STEP and not Context(batch).matters(rows):
            yield k


def _are_codes(far: Floats) -> Mask:
    distinct, places, counts = np.unique(far, return_inverse=True, return_counts=True)
    return np.asarray(
        ((counts >= FEWEST_OF_A_KIND) & np.array(list(map(looks_like_code, distinct.tolist())), bool))[places]
    )


def _are_absurd(values: Floats, cut: Cut) -> bool:
    return bool(np.mean(cut.tail.beyond(values, ABSURD * cut.farthest) | _are_codes(values)) > 0.5)


def _are_a_kind(batch: Batch, cut: Cut) -> bool:
    """Rows that the other columns set apart, such as those of a list's dearest item, can be learned on their own."""
    rows = cut.rows(batch.y)
    if len(rows) < FEWEST_OF_A_KIND or cut.tail.beyond(batch.y[rows], ABSURD * cut.farthest).any():
        return False
    return Context(replace(batch, y=np.zeros(len(batch)))).sets_apart(rows)
