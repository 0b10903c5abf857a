"""A small picture of wrong labels."""

import numpy as np

from chowline.core.matrix import Floats, Ints, evenly
from chowline.detection.batch import Batch
from chowline_schemas.findings import Plot, Series

PLOTTED_ROWS = 150
PLOTTED_PAIRS = 8


def label_plot(batch: Batch, expected: Floats, rows: Ints) -> Plot | None:
    """Each value beside the one expected; or the commonest pairs of label and expected class."""
    if not len(rows):
        return None
    if batch.classes is None:
        others = np.setdiff1d(evenly(len(batch), 2 * PLOTTED_ROWS), rows)
        others = others[np.isfinite(batch.y[others] + expected[others])]
        parts = (("other rows", others), ("these rows", rows[evenly(len(rows), PLOTTED_ROWS)]))
        series = [
            Series(name=name, suspect=shown is not others, x=expected[shown].tolist(), y=batch.y[shown].tolist())
            for name, shown in parts
        ]
        return Plot(kind="scatter", x_axis="expected", y_axis=batch.target, series=series)
    pairs, sizes = np.unique(np.column_stack([batch.y[rows], expected[rows]]), axis=0, return_counts=True)
    if len(pairs) < 2:
        return None
    top = np.argsort(-sizes, kind="stable")[:PLOTTED_PAIRS]
    names = [f"{batch.label(label)}, likely {batch.label(likely)}" for label, likely in pairs[top]]
    bars = Series(name="these rows", suspect=True, x=names, y=sizes[top].tolist())
    return Plot(kind="bars", x_axis="label", y_axis="rows", series=[bars])
