"""The columns that say how much each row counts, and which rows are held out together."""

import numpy as np
from numpy.typing import ArrayLike

from chowline.core.matrix import Floats, Ints
from chowline.core.phrases import quote, quote_some
from chowline.encoding.date import Date
from chowline.encoding.rows.base import Notes, Rows
from chowline.encoding.target import Target
from chowline.errors import InputError
from chowline.tables.cells.levels import MISSING, LevelFinder, level_keys
from chowline_schemas.training import TrainingSpec


def row_weights(rows: Rows, spec: TrainingSpec, given: ArrayLike | None, used: Ints) -> Floats:
    """For the `used` rows, from `weight_column` and an estimator's `sample_weight`."""
    weights = np.ones(len(used))
    if spec.weight_column is not None:
        cells = _numbers(rows, spec.weight_column, Notes(strict=False))
        weights *= _checked(cells, used, f"The `weight_column` {quote(spec.weight_column)}")
    if given is not None:
        cells = np.full(len(rows), given, float) if np.isscalar(given) else np.asarray(given, float)
        if cells.shape != (len(rows),):
            raise InputError(f"`sample_weight` has shape {cells.shape}, but X has {len(rows):,} rows.")
        weights *= _checked(cells, used, "`sample_weight`")
    return weights


def with_class_weights(weights: Floats, target: Target, used: Ints, spec: TrainingSpec) -> Floats:
    """Scaled to a mean of 1 among the rows that count, so that only the weights' ratios matter."""
    if spec.class_weight is not None:
        if target.classes is None:
            raise InputError("`class_weight` is for classification, but the target is a number.")
        labels = target.y[used].astype(np.intp)
        if spec.class_weight == "balanced":
            by_class = 1 / np.maximum(np.bincount(labels, weights), 1e-300)
        else:
            finder = LevelFinder(target.classes)
            places = {finder.key(label): place for place, label in enumerate(target.classes)}
            by_class = np.ones(len(places))
            for label, weight in spec.class_weight.items():
                if finder.key(label) not in places:
                    known = quote_some(target.classes, 10)
                    raise InputError(f"`class_weight` names {quote(label)}, but the classes are {known}.")
                by_class[places[finder.key(label)]] = weight
        weights = weights * by_class[labels]
    if not weights.any():
        raise InputError("Every row's weight is zero, so there is nothing to learn from.")
    weights = weights / weights.max()
    return np.asarray(weights / weights[weights > 0].mean())


def row_times(rows: Rows, spec: TrainingSpec) -> Floats | None:
    if (name := spec.time_column) is None:
        return None
    cells, notes = rows.cells(_position(rows, name)), Notes(strict=False)
    days = Date.fit(name, cells, spec.day_first).encode(cells, notes)[:, 0]
    times = min(_numbers(rows, name, notes), days, key=lambda values: np.count_nonzero(np.isnan(values)))
    if np.isnan(times).all():
        raise InputError(f"The `time_column` {quote(name)} holds neither dates nor numbers.")
    return times


def row_groups(rows: Rows, spec: TrainingSpec) -> Ints | None:
    return None if spec.group_column is None else groups_in(rows, _position(rows, spec.group_column))


def groups_in(rows: Rows, position: int) -> Ints:
    """A row with no group is a group of its own."""
    cells = rows.cells(position)
    keys = np.array(level_keys(cells.values), object)
    groups = cells.by_row(np.unique(keys, return_inverse=True)[1])
    return np.where(cells.by_row(keys == MISSING), len(keys) + np.arange(len(rows)), groups)


def _position(rows: Rows, name: str) -> int:
    return (rows.names or ()).index(name)


def _numbers(rows: Rows, name: str, notes: Notes) -> Floats:
    position = _position(rows, name)
    block = rows.numbers(np.array([position]), [name], [rows.unit(position)], notes)
    return np.asarray(block if isinstance(block, np.ndarray) else block.toarray())[:, 0]


def _checked(cells: Floats, used: Ints, source: str) -> Floats:
    weights = cells[used]
    if len(wrong := used[~(np.isfinite(weights) & (weights >= 0))]):
        raise InputError(f"{source} must hold a number from 0 up in every row, but row {wrong[0]:,} does not.")
    return weights
