"""An audit's reasons as columns of a frame."""

import numpy as np
import polars as pl

from chowline.core.matrix import Ints
from chowline.detection.audit import RowAudit


def reason_columns(audit: RowAudit) -> tuple[Ints, pl.DataFrame]:
    """Each row's place in a frame of `kind`, `reason` and `columns`. Its first entry is for rows in no finding."""
    reasons = audit.reasons()
    entry = np.zeros(len(audit.suspicion), np.uint32)
    entry[reasons.rows] = 1 + np.arange(len(reasons.rows))
    # Polars is slow to take many Python lists, and few of these differ.
    codes: dict[tuple[str, ...], int] = {(): 0}
    named = np.array([0, *(codes.setdefault(names, len(codes)) for names in reasons.columns)])
    columns = [
        pl.Series("kind", [None, *audit.kinds(reasons.rows)], pl.String),
        pl.Series("reason", [None, *reasons.texts], pl.String),
        pl.Series("columns", [list(names) for names in codes], pl.List(pl.String))[named],
    ]
    return entry, pl.DataFrame(columns)
