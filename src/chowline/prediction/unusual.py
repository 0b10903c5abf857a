"""Warnings on cells of new rows that lie well outside what training saw."""

from collections.abc import Mapping, Sequence

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import count, quote, quote_some, roughly
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.encoding.encoder import Encoder
from chowline.prediction.answer import UnusualCells
from chowline.prediction.bounds import Bounds, FarCells
from chowline.rules.cleaning import Met
from chowline.rules.sentences import clause
from chowline.tables.cells.dates import write_date
from chowline_schemas.rules import Map, Missing

COLUMNS_SPELT_OUT = 5


class PredictionWarning(UserWarning):
    """Something that `/predict` would list in its `warnings`."""


def unusual_cells(
    bounds: Bounds, encoder: Encoder, far: Sequence[FarCells], unseen: Mapping[str, Ints]
) -> UnusualCells:
    unseen_rows = len(np.unique(np.concatenate(list(unseen.values())))) if unseen else 0
    if not far:
        return UnusualCells(0, unseen_rows)
    cells = FarCells(*(np.concatenate([vars(part)[name] for part in far]) for name in ("rows", "columns", "values")))
    return UnusualCells(len(np.unique(cells.rows)), unseen_rows, _warnings(bounds, encoder, cells))


def rule_warnings(met: Sequence[Met[CleanedRows]]) -> list[str]:
    """A code or a spelling that a rule knows is no news."""
    broken = [each for each in met if len(each.breach.rows) and not isinstance(each.step.rule, Missing | Map)]
    warnings = [_rule_warning(each) for each in broken[:COLUMNS_SPELT_OUT]]
    if others := broken[COLUMNS_SPELT_OUT:]:
        warnings.append(f"Rows also break {count(len(others), 'more rule')}.")
    return warnings


def _rule_warning(met: Met[CleanedRows]) -> str:
    rows, verb = met.breach.rows, "was changed by" if met.breach.changes else "breaks"
    first = f"Row {rows[0]:,} {verb} the rule that {clause(met.step.rule)}."
    return first if len(rows) == 1 else f"{first} That goes for {count(len(rows), 'row')}."


def describe(bounds: Bounds, encoder: Encoder, column: int, value: float) -> str:
    """One far cell, and what became of it."""
    write = write_date if column in encoder.layout.dates else roughly
    text = f"{quote(encoder.layout.labels[column])} is {write(value)}, far outside what training saw"
    text += " ({} to {})".format(*map(write, bounds.seen[:, column].tolist()))
    if not bounds.used[0, column] <= value <= bounds.used[1, column]:
        return f"{text}, and this model takes it as missing"
    held = float(np.clip(value, *bounds.held[:, column]))
    return text if held == value else f"{text}, and this model takes it as {write(held)}"


def _warnings(bounds: Bounds, encoder: Encoder, far: FarCells) -> tuple[str, ...]:
    columns, firsts, sizes = (each.tolist() for each in np.unique(far.columns, True, return_counts=True))
    warnings = [
        f"Row {far.rows[first]:,}: {describe(bounds, encoder, column, float(far.values[first]))}."
        + (f" That column is far out in {count(size, 'row')}." if size > 1 else "")
        for column, first, size in zip(columns[:COLUMNS_SPELT_OUT], firsts, sizes, strict=False)
    ]
    if others := [encoder.layout.labels[column] for column in columns[COLUMNS_SPELT_OUT:]]:
        warnings.append(f"There are also cells far outside what training saw in {quote_some(others, 20)}.")
    return tuple(warnings)
