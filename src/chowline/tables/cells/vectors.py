"""Cells that hold a list of numbers, such as an embedding."""

import numpy as np

from chowline.core.matrix import Floats


def read_vector(cell: object) -> Floats | None:
    """The numbers of a list, of `[1, 2]` or of `[1 2]`; None for anything else."""
    if isinstance(cell, str):
        text = cell.strip()
        if text[:1] + text[-1:] not in ("[]", "{}"):
            return None
        cell = text[1:-1].replace(",", " ").replace("null", "nan").split()
    try:
        vector = np.asarray(cell, float)
    except (OverflowError, TypeError, ValueError):
        return None
    return vector if vector.ndim == 1 and len(vector) else None
