"""The small pictures that findings come with."""

from collections.abc import Sequence

import numpy as np

from chowline.core.matrix import Floats, Ints, evenly
from chowline.detection.batch import Batch
from chowline_schemas.findings import Plot, Series

BINS = 30
MOST_COUNTED = 20_000  # rows, for a histogram
MOST_POINTS = 150  # in each series of a scatter
MOST_BARS = 8


def label_plot(batch: Batch, expected: Floats, rows: Ints) -> Plot | None:
    """Each value beside the one expected; or the commonest pairs of label and expected class."""
    if not len(rows):
        return None
    if batch.classes is None:
        others = np.setdiff1d(evenly(len(batch), 2 * MOST_POINTS), rows)
        others = others[np.isfinite(batch.y[others] + expected[others])]
        parts = (("other rows", others), ("these rows", rows[evenly(len(rows), MOST_POINTS)]))
        series = [
            Series(name=name, suspect=shown is not others, x=expected[shown].tolist(), y=batch.y[shown].tolist())
            for name, shown in parts
        ]
        return Plot(kind="scatter", x_axis="expected", y_axis=batch.target, series=series)
    pairs, sizes = np.unique(np.column_stack([batch.y[rows], expected[rows]]), axis=0, return_counts=True)
    if len(pairs) < 2:
        return None
    top = np.argsort(-sizes, kind="stable")[:MOST_BARS]
    names = [f"{batch.label(label)}, likely {batch.label(likely)}" for label, likely in pairs[top]]
    bars = Series(name="these rows", suspect=True, x=names, y=sizes[top].tolist())
    return Plot(kind="bars", x_axis="label", y_axis="rows", series=[bars])


def histogram(name: str, values: Floats, rows: Ints, suspects: str) -> Plot | None:
    """A column's values, with those of `rows` apart. None where they have no range to draw."""
    step = 1 + len(values) // MOST_COUNTED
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


def two_shares(measure: str, names: tuple[str, str], shares: tuple[float, float]) -> Plot:
    """A bar for the suspect rows, and one for the rest."""
    bars = zip(names, shares, (True, False), strict=True)
    series = [Series(name=name, suspect=suspect, x=[name], y=[100 * share]) for name, share, suspect in bars]
    return Plot(kind="bars", x_axis="", y_axis=f"{measure} (%)", series=series)
