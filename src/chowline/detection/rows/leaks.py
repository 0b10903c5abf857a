"""Columns that give the target away."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, are_first
from chowline.core.phrases import quote, quote_some
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.rows.columns import Column, plain_columns, target_is
from chowline.detection.rows.curves import jumps
from chowline.detection.rows.sample import affordable_rows, some_of
from chowline.detection.rows.subjects import Subjects
from chowline.detection.rows.telling_words import telling_words
from chowline.encoding.category import Category
from chowline.encoding.identifiers import is_named_as_subject
from chowline.encoding.text import Text

FEWEST_FOR_LEAKS = 20  # in fewer, a real column can match the target by chance
FEWEST_ERRORS = 8  # that the column must put right
GLANCE_ROWS = 200
NEARLY = 0.95  # of a constant guess's errors, which the column alone puts right
LINE_TOLERANCE = 0.02  # of the target's typical distance from its median
MOST_LEAKS = 10
FEWEST_SUBJECTS, FEWEST_UNNAMED_SUBJECTS = 8, 20
BY_SUBJECT = "subjects"  # the key of the finding that `group_column` settles


@dataclass(frozen=True)
class Leak:
    column: str
    claim: str
    support: str
    advice: str = "Add it to `ignore` unless it is known when predicting."
    key: str = ""


@dataclass(frozen=True)
class Leaks:
    leaks: tuple[Leak, ...]

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Leaks":
        if len(trusted := np.flatnonzero(batch.trust > 0)) < FEWEST_FOR_LEAKS:
            return cls(())
        rows = some_of(trusted, affordable_rows(batch.x) // 4, rng)
        if batch.classes is not None:  # a rare class needs rows of its own, or every column would seem to explain it
            sizes = np.bincount(batch.y.astype(np.intp))
            if (sizes.sum() - sizes.max()) * len(rows) < GLANCE_ROWS * len(batch):
                rows = np.union1d(rows, some_of(np.flatnonzero(batch.y != sizes.argmax()), GLANCE_ROWS, rng))
        x, y = batch.x[rows], batch.y[rows]
        find = _of_quantity if batch.classes is None else _of_classes
        columns = plain_columns(batch)
        found = [find(batch, column, column.values(x), y) for column in columns]
        if batch.classes is None:
            found += [_by_curve(batch, column, column.values(x), y, rng) for column in columns]
        else:
            found += _by_words(batch, rows)
        leaks: dict[str, Leak] = {}
        for leak in filter(None, found):
            leaks.setdefault(leak.column, leak)
        suspects = [each for each in columns if each.name not in leaks or is_named_as_subject(each.name)]
        if subject := _by_subject(batch, suspects, rows, rng):
            leaks[subject.column] = subject
        return cls(tuple(leaks.values())[:MOST_LEAKS])

    def score(self, batch: Batch) -> list[Evidence]:
        return [
            Evidence(
                kind="leak",
                key=leak.key,
                columns=(leak.column,),
                treatment="noted",
                rows=np.arange(0),
                suspicion=np.zeros(0),
                text=f"Column {quote(leak.column)} {leak.claim}. {leak.advice}",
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
    if column.kind == "level" or (~blank).sum() < max(FEWEST_FOR_LEAKS, len(y) / 2):
        return None
    values, y = values[~blank], y[~blank]
    step = 1 + len(y) // GLANCE_ROWS
    if _off_the_line(values[::step], y[::step]) > 1 / 2 or (share := _off_the_line(values, y)) > 1 - NEARLY:
        return None
    wrong = round(share * len(y))
    support = f"One straight line from it gives {quote(batch.target)} {_share(wrong, len(y))}."
    return Leak(column.name, _hedged("is a copy of the target", wrong), support)


def _by_curve(batch: Batch, column: Column, values: Floats, y: Floats, rng: np.random.Generator) -> Leak | None:
    filled = ~np.isnan(values)
    if column.kind == "date" or filled.sum() < max(FEWEST_FOR_LEAKS, len(y) / 2):
        return None
    wrong, by_chance = jumps(values[filled], y[filled], column.kind == "level", rng) or (0, 0)
    if by_chance < FEWEST_ERRORS or wrong > (1 - NEARLY) * by_chance:
        return None
    support = f"Rows that are alike in {quote(batch.target)} are alike in it {_share(wrong, int(filled.sum()))}."
    return Leak(column.name, "follows from the target, as if it had been worked out from it", support)


def _by_words(batch: Batch, rows: Ints) -> Iterator[Leak]:
    own = batch.rows.take(rows) if len(rows) < len(batch) else batch.rows
    for name in (each.name for each in batch.encoder.features if isinstance(each, Category | Text)):
        if found := telling_words(own.levels(name), batch.y[rows].astype(np.intp)):
            words = [word for told in found for word in told.words]
            support = " ".join(
                f"{told.within:,} of the {told.size:,} rows checked where {target_is(batch, told.label)} hold "
                f"{' or '.join(map(quote, told.words))}, against {told.elsewhere:,} of the others."
                for told in found[:3]
            )
            yield Leak(name, f"gives the class away by the word{'s' * (len(words) > 1)} {quote_some(words)}", support)


def _by_subject(batch: Batch, columns: list[Column], rows: Ints, rng: np.random.Generator) -> Leak | None:
    """The likeliest column, since a subject's other traits also name it. One with no telling name must be clear."""
    rows = rows[are_first(batch.x[rows].row_hashes())]  # whole copies are held out together anyway
    x, y, are_classes, found = batch.x[rows], batch.y[rows], batch.classes is not None, []
    for column in columns:
        is_named = is_named_as_subject(column.name)
        has_many = column.category is not None and column.category.is_sparse
        # A sample would seldom hold two rows of one subject among many.
        values, targets = (column.values(batch.x), batch.y) if is_named or has_many else (column.values(x), y)
        subjects = Subjects.of(values, targets, are_classes, rng)
        if subjects is None or subjects.repeated < 1 / 2 or subjects.count < 2 * len(batch.classes or ()):
            continue
        if is_named:
            is_clear = subjects.count >= FEWEST_SUBJECTS and subjects.within < 1 / 2
        else:
            is_a_name = column.kind == "level" or (column.kind == "number" and subjects.between > 1 / 2)
            is_clear = is_a_name and subjects.count >= FEWEST_UNNAMED_SUBJECTS and subjects.within < 1 - NEARLY
        if is_clear:
            found.append((not is_named, column.kind != "level", subjects.within, column.name))
    if not found:
        return None
    *_, within, name = min(found)
    claim = f"repeats, and rows that share it {'tend to ' * bool(within)}share {quote(batch.target)}"
    support = f"Such rows differ in {quote(batch.target)} {1 - within:.0%} less than any two do."
    advice = (
        "A model can recall that, so the held-out figures hold only for values that it has seen. "
        f"If new rows will have others, set `group_column` to {quote(name)}."
    )
    return Leak(name, claim, support, advice, BY_SUBJECT)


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
