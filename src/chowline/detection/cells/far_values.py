"""Cells far outside their column's range. One such value that many rows repeat is a code for missing."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.phrases import count, quote, quote_some
from chowline.core.tails import LEAST_STEP, Tail
from chowline.detection.batch import Batch
from chowline.detection.cells.codes import far_codes, looks_like_code
from chowline.detection.cells.context import Context
from chowline.detection.cells.limits import range_rule, rule_value
from chowline.detection.cells.sample import FEWEST_VALUES
from chowline.detection.cells.wording import BLANKED, column_name, histogram, listed, span, writer
from chowline.detection.evidence import Evidence, Repair
from chowline_schemas.rules import Missing, Range

ABSURD_RATIO = 30.0  # past a step of this ratio, not even a coherent group is taken as genuine
FEWEST_IN_MODE, LEAST_MODE_SHARE = 5, 0.02  # for far values to be a second mode, and not strays
WIDEST_MODE = 6.0  # its furthest tenth's distance from the column's median, over its nearest tenth's
NO_SCALE = 1e4  # a column whose median is this many times its lower quartile has no range to be out of
FEW_LEVELS = 24
MOST_APART = 3  # a fault in more columns than this is one finding
CELLS_SPELT_OUT = 3
SUSPICION = 0.999


@dataclass(frozen=True)
class Group:
    """The columns that one finding covers."""

    places: Ints  # among the detector's `columns`
    code: float | None


@dataclass(frozen=True)
class FarValues:
    columns: Ints  # of the dense matrix
    low: Floats  # for each of them, the valid range
    high: Floats
    least: Floats  # and the range of the training values inside it
    most: Floats
    groups: tuple[Group, ...]  # codes first

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")  # a distance too large to hold is rightly infinite
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "FarValues":
        dense, columns, tails = batch.x.dense, batch.encoder.layout.measured, list(batch.tails())
        least, most = (end.reduce(dense)[columns].astype(float) for end in (np.fmin, np.fmax))
        low, high = _ranges(tails, {})
        sharing: dict[float | None, list[int]] = defaultdict(list)
        for at, beyond in _unexplained(batch, tails).items():
            values, tail = _present(dense[:, columns[at]]), tails[at]
            far, reach = tail.beyond(values, tail.reach(beyond)), tail.reach(beyond)
            # The side with no far value keeps the wider range that any column has.
            wider = tail.without(beyond).reach(0)
            low[at] = tail.centre - (reach if least[at] < tail.centre - reach else wider)
            high[at] = tail.centre + (reach if most[at] > tail.centre + reach else wider)
            least[at], most[at] = values[~far].min(), values[~far].max()
            distinct, coded = far_codes(values[far])
            for code in [*distinct[coded].tolist(), *[None] * (not coded.all())]:
                sharing[code].append(at)
        return cls(columns, low, high, least, most, _groups(sharing, columns < len(batch.number_names)))

    def score(self, batch: Batch) -> list[Evidence]:
        dense = batch.x.dense
        if not len(self.columns) or not len(dense):
            return []
        lowest, highest = (end.reduce(dense)[self.columns] for end in (np.fmin, np.fmax))
        far: dict[int, Ints] = {}
        for at in np.flatnonzero((lowest < self.low) | (highest > self.high)).tolist():
            values = dense[:, self.columns[at]]
            far[at] = np.flatnonzero((values < self.low[at]) | (values > self.high[at]))
        found = []
        for group in (*self.groups, *(Group(np.array([at]), None) for at in far)):
            cells = {}
            for at in sorted(far.keys() & set(group.places.tolist())):
                values = dense[far[at], self.columns[at]]
                own = np.ones(len(values), bool) if group.code is None else values == group.code
                if own.any():
                    cells[at], far[at] = far[at][own], far[at][~own]
            if cells:
                found.append(self._evidence(batch, group, cells))
        return found

    def _evidence(self, batch: Batch, group: Group, cells: dict[int, Ints]) -> Evidence:
        """`cells` has the broken rows of each place among `columns`."""
        rows = np.unique(np.concatenate(list(cells.values())))
        names = tuple(dict.fromkeys(column_name(batch, column) for column in self.columns[group.places].tolist()))
        first = next(iter(cells))
        column = int(self.columns[first])
        values, write = batch.x.dense[:, column], writer(batch, column)
        where, alone = count(len(rows), "row"), len(group.places) == 1
        subject = quote(batch.encoder.layout.labels[column]) if alone else count(len(names), "column")
        if group.code is not None:
            text = f"{write(group.code)} stands for a missing value of {subject} in {where}"
        else:
            text = f"{subject} {'is' if alone else 'have values'} far out of range in {where}"
        own, said = values[cells[first]], self._sentences(batch, cells)
        # Only a whole table cell can be made blank, and one number of a vector is less than that.
        whole = all(batch.encoder.layout.labels[at] in names for at in self.columns[group.places].tolist())
        is_date = column in batch.encoder.layout.dates
        return Evidence(
            kind="broken_cell" if group.code is None else "missing_code",
            key="far" if group.code is None else repr(group.code),
            columns=names,
            treatment="repaired" if whole else "set_aside",
            rows=rows,
            suspicion=np.full(len(rows), SUSPICION),
            text=f"{text}." if alone else f"{text}: {listed(names)}.",
            action=BLANKED if whole else "The rows were set aside.",
            support=f"{quote(batch.encoder.layout.labels[column])} is {span(own.min(), own.max(), write)} in "
            f"{count(len(own), 'row')} and {span(self.least[first], self.most[first], write)} in the rest. "
            "The gap is wider than the column's own tail can explain.",
            reasons=[_joined(said[row]) for row in rows.tolist()],
            named=None if alone else [tuple(said[row]) for row in rows.tolist()],
            repairs=tuple(self._blanks(batch, at, rows) for at in group.places.tolist()) if whole else (),
            rules=tuple(self._rule(batch, at, cells[at], group.code) for at in cells) if whole else (),
            plot=None if is_date else histogram(column_name(batch, column), values, cells[first], "far"),
        )

    def _blanks(self, batch: Batch, at: int, rows: Ints) -> Repair:
        """Blanks another finding's far cells too: to keep them would undo its repair."""
        values = batch.x.dense[rows, self.columns[at]].astype(float)
        values[(values < self.low[at]) | (values > self.high[at])] = np.nan
        return Repair(column_name(batch, self.columns[at]), values)

    def _rule(self, batch: Batch, at: int, rows: Ints, code: float | None) -> Missing | Range:
        column = int(self.columns[at])
        if code is not None:
            return Missing(column=column_name(batch, column), values=[rule_value(batch, column, code)])
        return range_rule(batch, column, rows, (self.least[at], self.most[at]), (self.low[at], self.high[at]))

    def _sentences(self, batch: Batch, cells: dict[int, Ints]) -> dict[int, dict[str, str]]:
        """For each row, one on each of its broken table columns."""
        said: dict[int, dict[str, str]] = defaultdict(dict)
        for at, broken in cells.items():
            column = int(self.columns[at])
            name, write = column_name(batch, column), writer(batch, column)
            label, others = quote(batch.encoder.layout.labels[column]), span(self.least[at], self.most[at], write)
            for row, value in zip(broken.tolist(), batch.x.dense[broken, column].tolist(), strict=True):
                said[row].setdefault(name, f"{label} is {write(value)}; other rows are {others}")
        return said


def _present(values: Floats) -> Floats:
    return values[~np.isnan(values)].astype(float, copy=False)


def _ranges(tails: list[Tail], beyond: dict[int, int]) -> tuple[Floats, Floats]:
    """Each column's ends, with so many values `beyond` them."""
    centres, reaches = np.array([(t.centre, t.reach(beyond.get(at, 0))) for at, t in enumerate(tails)]).reshape(-1, 2).T
    return centres - reaches, centres + reaches


def _unexplained(batch: Batch, tails: list[Tail]) -> dict[int, int]:
    """For each column, how many values lie beyond its gaps, but for those past which lies a genuine group."""
    gaps = {at: found for at, tail in enumerate(tails) if (found := sorted({*tail.gaps(), tail.far()} - {0}))}
    if not gaps:
        return {}
    columns, (low, high) = batch.encoder.layout.measured, np.full((2, batch.x.dense.shape[1]), [[-np.inf], [np.inf]])
    low[columns], high[columns] = _ranges(tails, {at: found[-1] for at, found in gaps.items()})
    context, faults = Context(batch, low, high), {}
    for at, found in gaps.items():
        values, tail = batch.x.dense[:, columns[at]], tails[at]
        # Serial numbers and postcodes come in blocks that are far apart, and yet of one size.
        absurd = [k for k in found if tail.ratio(k) > ABSURD_RATIO and tail.distances[k - 1] > abs(tail.centre) / 2]
        for k in found:
            is_far = tail.beyond(values, tail.reach(k))
            rows, far, usual = np.flatnonzero(is_far), values[is_far], _present(values[~is_far])
            sizes = np.quantile(abs(usual[usual != 0]), [0.25, 0.5]) if usual.any() else (1, 1)
            if sizes[1] / NO_SCALE > sizes[0]:
                continue
            is_code, levels = far_codes(far)[1].any(), len(np.unique(usual))
            if k in absurd or not (
                tail.ratio(k) < LEAST_STEP + FEW_LEVELS / levels  # doses or test days often climb in wide steps
                or (is_code and not far.any() and levels >= FEWEST_VALUES)  # `MissingCodes` weighs a zero
                or (not absurd and _is_a_mode(far, usual))
                or (not absurd and not is_code and context.matters(rows))
                or context.sets_apart(rows, columns[at])
            ):
                faults[at] = k
    return faults


def _is_a_mode(far: Floats, usual: Floats) -> bool:
    """Whether the far values are no code, and repeat as the others do or are many and close."""
    distinct, counts = np.unique(far, return_counts=True)
    repeats = np.unique(usual, return_counts=True)[1]
    if counts.max() > len(far) / 2 and looks_like_code(distinct.item(counts.argmax())):
        return False
    if counts.min() > 1 and np.median(repeats) >= FEWEST_IN_MODE:
        return True
    if len(far) < max(FEWEST_IN_MODE, LEAST_MODE_SHARE * (len(far) + len(usual))) or counts.max() > len(far) / 2:
        return False
    near, further = np.quantile(abs(far - np.median(usual)), [0.1, 0.9], method="nearest")
    return bool(further < WIDEST_MODE * near)


def _groups(sharing: dict[float | None, list[int]], is_number: Mask) -> tuple[Group, ...]:
    groups = []
    for code, places in sorted(sharing.items(), key=lambda item: item[0] is None):
        for alike in ([at for at in places if is_number[at]], [at for at in places if not is_number[at]]):
            parts = [alike] if len(alike) > MOST_APART else [[at] for at in alike]
            groups += [Group(np.array(part), code) for part in parts]
    return tuple(groups)


def _joined(cells: dict[str, str]) -> str:
    names, sentences = list(cells), list(cells.values())
    if rest := names[CELLS_SPELT_OUT:]:
        sentences[CELLS_SPELT_OUT:] = [f"Also out of range: {quote_some(rest, 10)}"]
    return ". ".join(sentences)
