"""The column to predict, as class numbers or values."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.phrases import count, figure, quote, quote_some
from chowline.core.problem import SMALLEST_AUDITED_CLASS
from chowline.encoding.rows.base import Notes, Rows
from chowline.errors import InputError, LimitError
from chowline.tables.cells.column import Cells
from chowline.tables.cells.levels import MISSING, level_key, level_keys
from chowline.tables.cells.missing import MISSING_NUMBER_WORDS
from chowline.tables.cells.numbers import read_number
from chowline.tables.cells.quantities import BARE, Unit, read_quantity
from chowline.tables.sheet import as_typed
from chowline_schemas.tables import Label

MOST_CLASSES = 1000

_PLAIN_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")


@dataclass(frozen=True)
class Target:
    name: str
    y: Floats  # one a table row: a class number or a value, and NaN for none
    classes: tuple[Label, ...] | None  # None for regression
    written: Floats  # the same, before a reviewer's labels
    warnings: tuple[str, ...] = ()
    unit: Unit = BARE  # how a quantity is written; see `Rows.unit` and `Rows.marks`
    marks: str = ""


def read_values(rows: Rows, position: int, name: str, new: Mapping[int, Label], dropped: Sequence[int]) -> Target:
    """`new` holds a reviewer's labels by row."""
    unit, notes = rows.unit(position), Notes(strict=False)
    y = np.array(rows.numbers(np.array([position]), [name], [unit], notes)[:, 0])
    y[np.isinf(y)] = np.nan
    written, marks = y.copy(), rows.marks(position)
    for row, label in new.items():
        value = read_quantity(label, "," if marks.startswith(",") else ".", unit)
        if value is None or math.isnan(value):
            raise InputError(f"The new label of row {row:,}, {quote(label)}, is not a number.")
        y[row] = value
    used = np.delete(y, dropped)
    used = used[~np.isnan(used)]
    if len(used) < 2:
        raise InputError(
            f"Regression needs two rows or more, but {quote(name)} has a number in {count(len(used), 'row')}."
        )
    constant = f"{quote(name)} is {figure(used[0])} in every row, so the model predicts that constant."
    return Target(name, y, None, written, (constant,) if used.min() == used.max() else (), unit, marks)


def read_classes(cells: Cells, name: str, numeric: bool, new: Mapping[int, Label], dropped: Sequence[int]) -> Target:
    """With `numeric`, labels that are plain numbers in a text file become numbers."""
    as_written = cells.by_row(np.arange(len(cells.values)))
    index = as_written.copy()
    index[list(new)] = len(cells.values) + np.arange(len(new))
    values = [*map(_as_label, cells.values), *new.values()]
    keys = level_keys(values, [*cells.counts().tolist(), *[0] * len(new)], classes=True)
    if numeric:  # among numbers a dash is missing, but `none` may be a class
        keys = [MISSING if key in MISSING_NUMBER_WORDS and not key.isalpha() else key for key in keys]
    if MISSING in keys[len(cells.values) :]:
        raise InputError(f"The new label of row {list(new)[keys[len(cells.values) :].index(MISSING)]:,} is empty.")

    spellings: dict[str, Counter[Any]] = defaultdict(Counter)
    sizes: Counter[str] = Counter()
    for at, rows in enumerate(np.bincount(np.delete(index, dropped), minlength=len(values)).tolist()):
        if rows and keys[at] != MISSING:
            sizes[keys[at]] += rows
            if at < len(cells.values) or keys[at] not in spellings:  # the table's spelling beats a reviewer's
                spellings[keys[at]][values[at]] += rows
    _check_classes(name, [next(iter(written)) for written in spellings.values()])

    commonest = [written.most_common(1)[0][0] for written in spellings.values()]
    labels = dict(zip(spellings, _of_one_type(commonest, numeric), strict=True))
    order = sorted(labels, key=lambda key: as_typed(label) if isinstance(label := labels[key], str) else label)
    numbers = {key: number for number, key in enumerate(order)}
    y = np.array([numbers.get(key, np.nan) for key in keys], float)

    warnings = [
        f"The labels {quote_some(list(written))} are one class, {quote(labels[key])}."
        for key, written in spellings.items()
        if len(written) > 1
    ][:10]
    if small := [labels[key] for key in order if sizes[key] < SMALLEST_AUDITED_CLASS]:
        warnings.append(
            f"Kept as classes, but too small to audit (under {SMALLEST_AUDITED_CLASS} rows): {quote_some(small)}."
        )
    return Target(name, y[index], tuple(labels[key] for key in order), y[as_written], tuple(warnings))


def _as_label(cell: Any) -> Label | None:
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    if cell is None or isinstance(cell, bool | int | float | str):
        return cell
    return cell.isoformat() if hasattr(cell, "isoformat") else str(cell)


def _check_classes(name: str, labels: list[Label]) -> None:
    if len(labels) < 2:
        found = f"only one class, {quote(labels[0])}" if labels else "no labels"
        raise InputError(f"The target {quote(name)} has {found}; classification needs two classes or more.")
    if len(labels) > MOST_CLASSES:
        raise LimitError(
            f"The target {quote(name)} has {len(labels):,} classes; the limit is {MOST_CLASSES:,} classes."
        )


def _of_one_type(labels: list[Any], numeric: bool) -> list[Any]:
    kinds = set(map(type, labels))
    if kinds in ({bool}, {int}, {float}):
        return labels
    if kinds == {int, float}:
        return [float(label) for label in labels]
    texts = [label.strip() if isinstance(label, str) else level_key(label) for label in labels]
    if numeric and all(map(_PLAIN_WHOLE.fullmatch, texts)):
        return [int(text) for text in texts]
    if numeric and all(repr(read_number(text)) == text for text in texts):
        return [float(text) for text in texts]
    return texts
