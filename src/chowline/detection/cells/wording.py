"""Cells and findings about them, as a data owner reads them."""

from collections.abc import Callable, Sequence

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.core.phrases import figure, quote, quote_some
from chowline.detection.batch import Batch
from chowline.detection.rule_evidence import written
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.rules.columns import Breach, cells_at
from chowline.tables.cells.dates import write_date
from chowline_schemas.findings import Plot, Series

EXAMPLES = 3
BINS = 30
MOST_PLOTTED = 20_000
MOST_POINTS = 150
BLANKED = "The rows were learned from, with those cells blank."


def writer(batch: Batch, column: int) -> Callable[[float], str]:
    return write_date if column in batch.encoder.layout.dates else figure


def span(low: float, high: float, write: Callable[[float], str] = figure) -> str:
    return write(float(low)) if low == high else f"{write(float(low))} to {write(float(high))}"


def listed(names: Sequence[str]) -> str:
    return quote_some(names, 4)


def cell_reasons(breach: Breach, rows: CleanedRows, because: str) -> list[str]:
    """For each row, its cells at fault, and what they likely were."""
    parts, meant = [], {change.column: change.cells for change in breach.changes}
    for name in breach.columns:
        old = written(cells_at(rows, name, breach.rows), rows, name)
        pairs = list(zip(old, written(meant[name], rows, name) if name in meant else old, strict=True))
        said = {(a, b): f"{quote(name)} is {a}" + f": likely {b}" * (b not in (a, "blank")) for a, b in set(pairs)}
        parts.append([said[each] for each in pairs])
    return [", ".join(each) + because for each in zip(*parts, strict=True)]


def examples(some: Sequence[str]) -> str:
    return ", ".join(some[:EXAMPLES]) + f" and {len(some) - EXAMPLES:,} more" * (len(some) > EXAMPLES)


def histogram(name: str, values: Floats, rows: Ints, suspects: str) -> Plot | None:
    """A column's values, with those of `rows` apart. None where they have no range to draw."""
    step = 1 + len(values) // MOST_PLOTTED
    others = values[::step][~np.isin(np.arange(0, len(values), step), rows)]
    others, own = others[~np.isnan(others)], values[rows]
    if not len(others) or not len(own):
        return None
    low, high = float(min(others.min(), own.min())), float(max(others.max(), own.max()))
    if not 0 < high - low < np.inf:
        return None
    log = low > 0 and high > 20 * low
    edges = np.geomspace(low, high, BINS + 1) if log else np.linspace(low, high, BINS + 1)
    edges = np.maximum.accumulate(edges)
    parts = (
        ("other rows", False, step * np.histogram(others, edges)[0]),
        (suspects, True, np.histogram(own, edges)[0]),
    )
    series = [Series(name=label, suspect=suspect, x=edges.tolist(), y=y.tolist()) for label, suspect, y in parts]
    return Plot(kind="histogram", x_axis=name, y_axis="rows", log_x=log, series=series)


def scatter(names: Sequence[str], x: Floats, y: Floats, rows: Ints, suspects: str) -> Plot:
    """Two columns of some rows, with some of `rows` apart."""
    others = np.setdiff1d(np.arange(0, len(x), 1 + len(x) // MOST_POINTS), rows)
    series = []
    for label, suspect, part in (
        ("other rows", False, others),
        (suspects, True, rows[:: 1 + len(rows) // MOST_POINTS]),
    ):
        part = part[np.isfinite(x[part]) & np.isfinite(y[part])]
        series.append(Series(name=label, suspect=suspect, x=x[part].tolist(), y=y[part].tolist()))
    return Plot(kind="scatter", x_axis=names[0], y_axis=names[1], series=series)
