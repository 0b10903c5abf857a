"""Cells far outside their column's range. One such value that many rows repeat is a code for missing."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, blocks
from chowline.core.phrases import count, quote, quote_some
from chowline.core.stored import stored
from chowline.detection.batch import Batch
from chowline.detection.cells.codes import far_codes, looks_like_code
from chowline.detection.cells.context import Context
from chowline.detection.cells.gaps import ABSURD_RATIO, Gap, find_gaps, survey
from chowline.detection.cells.sample import FEWEST_VALUES
from chowline.detection.cells.wording import BLANKED, column_name, date_names, histogram, listed, span, writer
from chowline.detection.evidence import Evidence, Repair
from chowline.encoding.date import Date
from chowline.encoding.vector import Vector

SURVEY_ROWS = 10_000
SURVEY_CELLS = 2_000_000
FEWEST_SURVEY_ROWS = 200
FEWEST_IN_MODE, LEAST_MODE_SHARE = 5, 0.02  # for far values to be a second mode, and not strays
WIDEST_MODE = 6.0  # its furthest tenth's distance from the column's median, over its nearest tenth's
PAUSE_DAYS = 3 * 365
MOST_APART = 3  # a fault in more columns than this is one finding
CELLS_SPELT_OUT = 3
SUSPICION = 0.999


@stored("far_group")
@dataclass(frozen=True)
class Group:
    """The columns that one finding covers."""

    places: Ints  # among the detector's `columns`
    code: float | None


@stored("far_values")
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
        dense, columns = batch.x.dense, _measured_columns(batch)
        least, most = (end.reduce(dense)[columns].astype(float) for end in (np.fmin, np.fmax))
        low, high, gapped = _open_ranges(batch, columns, least, most)
        gaps = {at: found for at in gapped if (found := _gaps(batch, columns[at]))}
        sharing: dict[float | None, list[int]] = defaultdict(list)
        for at, gap in _unexplained(batch, columns, gaps).items():
            values = _present(dense[:, columns[at]])
            far = (values < gap.low) | (values > gap.high)
            usual = values[~far]
            # The side with no far value keeps the wider range that any column has.
            below, above = least[at] < gap.low, most[at] > gap.high
            least[at], most[at] = usual.min(), usual.max()
            lower, upper, _ = _open_ranges(batch, columns[[at]], least[[at]], most[[at]])
            low[at], high[at] = gap.low if below else lower[0], gap.high if above else upper[0]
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
        is_date = names[0] in date_names(batch)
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
            repairs=tuple(self._blanks(batch, at, rows, group.code) for at in group.places.tolist()) if whole else (),
            plot=None if is_date else histogram(column_name(batch, column), values, cells[first], "far"),
        )

    def _blanks(self, batch: Batch, at: int, rows: Ints, code: float | None) -> Repair:
        """Blanks another finding's far cells too: to keep them would undo its repair."""
        values = batch.x.dense[rows, self.columns[at]].astype(float)
        values[(values < self.low[at]) | (values > self.high[at])] = np.nan
        return Repair(column_name(batch, self.columns[at]), values, code)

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


def _measured_columns(batch: Batch) -> Ints:
    """Numbers, dates and the numbers of vectors; indicators and a date's cycles cannot be far."""
    columns: list[Ints] = [np.arange(len(batch.number_names))]
    for feature in batch.encoder.features:
        if isinstance(feature, Date | Vector):
            columns.append(batch.encoded(feature.name)[: feature.length if isinstance(feature, Vector) else 1])
    return np.concatenate(columns)


def _present(values: Floats) -> Floats:
    return values[~np.isnan(values)].astype(float, copy=False)


def _gaps(batch: Batch, column: int) -> list[Gap]:
    """Records come in waves, so a pause of a year or two cuts no date off."""
    values = _present(batch.x.dense[:, column])
    gaps = list(find_gaps(values))
    if column_name(batch, column) not in date_names(batch):
        return gaps
    middle = float(np.median(values))
    gaps = [Gap(min(gap.low, middle - PAUSE_DAYS), max(gap.high, middle + PAUSE_DAYS), gap.absurd) for gap in gaps]
    return [gap for gap in gaps if values.min() < gap.low or values.max() > gap.high]


def _open_ranges(batch: Batch, columns: Ints, least: Floats, most: Floats) -> tuple[Floats, Floats, list[int]]:
    """The valid range of columns whose values from `least` to `most` are all right, and which may have gaps."""
    wanted = np.clip(SURVEY_CELLS // max(len(columns), 1), FEWEST_SURVEY_ROWS, SURVEY_ROWS)
    rows = batch.x.dense[:: 1 + (len(batch) - 1) // wanted]
    centre, reach, gapped = np.zeros(len(columns)), np.zeros(len(columns)), np.zeros(len(columns), bool)
    for part in blocks(len(columns), len(rows)):
        sample = np.ascontiguousarray(rows[:, columns[part]].T, float)
        sample[(sample < least[part, None]) | (sample > most[part, None])] = np.nan
        seen = survey(sample, least[part], most[part])
        centre[part], reach[part], gapped[part] = seen.centre, seen.reach, seen.may_have_gaps
    # New rows are expected to have new dates.
    dates = np.isin(columns, [batch.encoded(name)[0] for name in date_names(batch)])
    reach[dates] *= ABSURD_RATIO
    return centre - reach, centre + reach, np.flatnonzero(gapped).tolist()


def _unexplained(batch: Batch, columns: Ints, gaps: dict[int, list[Gap]]) -> dict[int, Gap]:
    """For each column, the range inside its gaps, but for those past which lies a genuine group."""
    if not gaps:
        return {}
    low, high = np.full((2, batch.x.dense.shape[1]), [[-np.inf], [np.inf]])
    for at, found in gaps.items():
        low[columns[at]], high[columns[at]] = max(gap.low for gap in found), min(gap.high for gap in found)
    context, ranges = Context(batch, low, high), {}
    for at, found in gaps.items():
        values = batch.x.dense[:, columns[at]]
        faults, broken = [], any(gap.absurd for gap in found)
        for gap in found:
            is_far = (values < gap.low) | (values > gap.high)
            rows, far, usual = np.flatnonzero(is_far), values[is_far], _present(values[~is_far])
            is_code = far_codes(far)[1].any()
            if gap.absurd or not (
                (is_code and not far.any() and len(np.unique(usual)) >= FEWEST_VALUES)  # `MissingCodes` weighs a zero
                or (not broken and _is_a_mode(far, usual))
                or (not broken and not is_code and context.matters(rows))
                or context.sets_apart(rows, columns[at])
            ):
                faults.append(gap)
        if faults:
            ranges[at] = Gap(max(gap.low for gap in faults), min(gap.high for gap in faults), absurd=False)
    return ranges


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
