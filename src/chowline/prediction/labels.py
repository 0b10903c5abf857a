"""The target among new rows, in the terms of a model that was trained before."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints
from chowline.encoding.binding import bind, match_names
from chowline.encoding.category import Category
from chowline.encoding.encoder import Encoder
from chowline.encoding.numbers import finite
from chowline.encoding.rows.base import Notes, Rows
from chowline.prediction.pipeline import Pipeline
from chowline.prediction.profile import Reference
from chowline.tables.cells.levels import MISSING, cased_key, level_keys
from chowline.tables.cells.numbers import common_unit
from chowline.tables.cells.quantities import BARE, AnyUnit, Unit
from chowline_schemas.tables import Label


@dataclass(frozen=True)
class Labels:
    y: Floats  # class numbers or values; NaN where a row has none
    unknown: Ints  # the rows whose label is no class of the model's, or no number; their `y` is NaN
    spellings: list[str]  # of those rows' labels


def find_column(rows: Rows, name: str | None, features: Sequence[str]) -> int | None:
    """Among the columns that are not the model's `features`, even if one of those has the same name."""
    if rows.names is None or not name or name in features:
        return None
    return match_names((*features, name), rows.names)[0].get(name)


def read_numbers(
    rows: Rows, position: int, name: str, notes: Notes, notation: tuple[AnyUnit, str] = (BARE, "")
) -> Floats:
    unit, marks = notation
    if not unit and (own := rows.unit(position)):
        unit = own if isinstance(unit, Unit) else common_unit(filter(None, rows.cells(position).values[:100]))
    block = finite(rows.numbers(np.array([position]), [name], [unit], notes, [marks]))
    return np.array((block if isinstance(block, np.ndarray) else block.toarray())[:, 0], float)


def read_labels(rows: Rows, target: str, pipeline: Pipeline, reference: Reference) -> Labels | None:
    """None if the rows have no such column."""
    if (position := find_column(rows, target, pipeline.encoder.columns)) is None:
        return None
    notes = Notes(strict=False)
    if pipeline.classes is not None:
        y = _class_numbers(rows, position, target, pipeline.classes)
    else:
        y = read_numbers(rows, position, target, notes, reference.notation)
        if not notes.strays:
            return Labels(y, np.arange(0), [])
    cells, blank = rows.cells(position), {MISSING, *reference.no_label}
    written = cells.by_row(np.array([key not in blank for key in level_keys(cells.values)]))
    unknown = np.flatnonzero(np.isnan(y) & written)
    places = cells.by_row(np.arange(len(cells.values)))[unknown]
    return Labels(y, unknown, [str(cells.values[place]) for place in places.tolist()])


def reading_warnings(rows: Rows, encoder: Encoder, warnings: Sequence[str]) -> list[str]:
    """Without the one on unused columns, since labelled rows always have some."""
    unused = bind(encoder.columns, (), rows.names, rows.width).warnings
    return [warning for warning in dict.fromkeys([*rows.warnings, *warnings]) if warning not in unused]


def classes_as_levels(target: str, classes: tuple[Label, ...]) -> Category:
    return Category(target, tuple(map(cased_key, classes)), tuple(map(str, classes)), True, False)


def _class_numbers(rows: Rows, position: int, target: str, classes: tuple[Label, ...]) -> Floats:
    """Labels are matched as a category's levels are, so that `Yes ` is `yes` and `1.0` is `1`."""
    found = sparse.coo_array(classes_as_levels(target, classes).encode(rows.cells(position), Notes(strict=False)))
    y = np.full(len(rows), np.nan)
    y[found.row] = found.col
    return y
