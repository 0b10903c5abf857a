"""Columns that give the target away."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.phrases import quote
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.rows.columns import Column, plain_columns, target_is
from chowline.detection.rows.sample import affordable_rows, some_of

FEWEST_ROWS = 20  # in fewer, a real column can match the target by chance
FEWEST_ERRORS = 8  # that the column must put right
GLANCE_ROWS = 200
NEARLY = 0.95  # of a constant guess's errors, which the column alone puts right
LINE_TOLERANCE = 0.02  # of the target's typical distance from its median
MOST_LEAKS = 10


@dataclass(frozen=True)
class Leak:
    column: str
    claim: str
    support: str


@dataclass(frozen=True)
class Leaks:
    leaks: tuple[Leak, ...]

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Leaks":
        if len(batch) < FEWEST_ROWS:
            return cls(())
        rows = some_of(np.arange(len(batch)), affordable_rows(batch.x) // 4, rng)
        if batch.classes is not None:  # a rare class needs rows of its own, or every column would seem to explain it
            sizes = np.bincount(batch.y.astype(np.intp))
            if (sizes.sum() - sizes.max()) * len(rows) < GLANCE_ROWS * len(batch):
                rows = np.union1d(rows, some_of(np.flatnonzero(batch.y != sizes.argmax()), GLANCE_ROWS, rng))
        x, y = batch.x[rows], batch.y[rows]
        find = _of_quantity if batch.classes is None else _of_classes
        leaks = (find(batch, column, column.values(x), y) for column in plain_columns(batch))
        return cls(tuple(filter(None, leaks))[:MOST_LEAKS])

    def score(self, batch: Batch) -> list[Evidence]:
        return [
            Evidence(
                kind="leak",
                key="",
                columns=(leak.column,),
                treatment="noted",
                rows=np.arange(0),
                suspicion=np.zeros(0),
                text=f"Column {quote(leak.column)} {leak.claim}. "
                "Add it to `ignore` unless it is known when predicting.",
                action="The column was used as it is, so the model's held-out figures rest on it.",
                support=leak.support,
                reasons="",
            )
            for leak in self.leaks
        ]


def _of_classes(batch: Batch, column: Column, values: Floats, y: Floats) -> Leak | None:
    labels, blank = y.astype(np.intp), np.isnan(values)
    sizes = np.bincount(labels)
    if blank.any() and (leak := _by_blanks(batch, column, blank, y)):
        return leak
    order = np.argsort(values)
    ordered, labels = values[order], labels[order]
    starts = np.append(True, (ordered[1:] != ordered[:-1]) & ~np.isnan(ordered[:-1]))
    groups, errors = np.cumsum(starts) - 1, len(y) - sizes.max()
    allowed = (1 - NEARLY) * errors
    if errors < FEWEST_ERRORS:
        return None
    # Each value past one a class is a rule fitted to these rows, and is charged as an error.
    spare = max(0, groups[-1] + 1 - np.count_nonzero(sizes))
    if spare <= allowed and (wrong := _errors(groups, labels)) + spare <= allowed:
        claim = "gives the target away" if spare else "is a copy of the target"
        return Leak(column.name, _hedged(claim, wrong), f"Its value alone tells the class {_share(wrong, len(y))}.")
    if column.kind == "level":
        return None
    # One range of values for each class, ending where the classes before it have had their number of rows.
    present = np.flatnonzero(sizes)
    middles = np.bincount(labels, np.arange(len(y)))[present] / sizes[present]
    ranges = np.repeat(np.arange(len(present)), sizes[present[np.argsort(middles)]])
    wrong = _errors(ranges[np.flatnonzero(starts) + np.bincount(groups) // 2][groups], labels)
    if wrong > allowed:
        return None
    support = f"Each class has its own range of the column, which alone tells the class {_share(wrong, len(y))}."
    return Leak(column.name, _hedged("gives the target away", wrong), support)


def _by_blanks(batch: Batch, column: Column, blank: Mask, y: Floats) -> Leak | None:
    """A column that is blank, or filled in, just where the target has one value."""
    targets, labels, sizes = np.unique(y, return_inverse=True, return_counts=True)
    for state, cells in (("blank", blank), ("filled in", ~blank)):
        within = np.bincount(labels[cells], minlength=len(sizes))
        best = int(within.argmax())
        wrong, errors = cells.sum() + sizes[best] - 2 * within[best], min(sizes[best], len(labels) - sizes[best])
        if errors >= FEWEST_ERRORS and wrong <= (1 - NEARLY) * errors:
            rule = f"It is {state} just where {target_is(batch, targets[best])}"
            claim = _hedged(f"gives the target away by being {state}", wrong)
            return Leak(column.name, claim, f"{rule}; that holds {_share(wrong, len(labels))}.")
    return None


def _of_quantity(batch: Batch, column: Column, values: Floats, y: Floats) -> Leak | None:
    blank = np.isnan(values)
    if blank.any() and (leak := _by_blanks(batch, column, blank, y)):
        return leak
    if column.kind == "level" or (~blank).sum() < max(FEWEST_ROWS, len(y) / 2):
        return None
    values, y = values[~blank], y[~blank]
    step = 1 + len(y) // GLANCE_ROWS
    if _off_the_line(values[::step], y[::step]) > 1 / 2 or (share := _off_the_line(values, y)) > 1 - NEARLY:
        return None
    wrong = round(share * len(y))
    support = f"One straight line from it gives {quote(batch.target)} {_share(wrong, len(y))}."
    return Leak(column.name, _hedged("is a copy of the target", wrong), support)


def _off_the_line(values: Floats, y: Floats) -> float:
    """The share of rows that a robust line misses, among those whose target is not the median."""
    values, y = (each / (abs(each).max() or 1) for each in (values, y))
    order, half = np.argsort(y, kind="stable"), len(y) // 2
    rise, run = (each[order[-half:]] - each[order[:half]] for each in (y, values))
    if not (moved := (rise != 0) & (abs(run) > 1e-100)).any():
        return 1.0
    residuals = y - np.median(rise[moved] / run[moved]) * values
    distances = abs(y - y[order[half]])
    missed = abs(residuals - np.median(residuals)) > LINE_TOLERANCE * np.median(distances[distances > 0])
    return float(missed.sum() / np.count_nonzero(distances)) if np.count_nonzero(distances) >= FEWEST_ERRORS else 1.0


def _errors(groups: Ints, labels: Ints) -> int:
    """How many rows are not of their group's commonest class."""
    classes = labels.max() + 1
    table = np.bincount(groups * classes + labels, minlength=(groups.max() + 1) * classes).reshape(-1, classes)
    return int(len(labels) - table.max(axis=1).sum())


def _hedged(claim: str, wrong: int) -> str:
    if not wrong:
        return claim
    return claim.replace("is a", "is nearly a") if claim.startswith("is") else f"nearly {claim}"


def _share(wrong: int, rows: int) -> str:
    return f"in {rows - wrong:,} of {rows:,} rows checked" if wrong else f"in all {rows:,} rows checked"
