"""Columns that a model needs, and that new rows lack."""

from collections.abc import Iterator

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import count, quote
from chowline.detection.evidence import Evidence
from chowline.encoding.binding import match_names, name_hint
from chowline.encoding.encoder import Encoder
from chowline.encoding.rows.base import Rows


def missing_columns(rows: Rows, encoder: Encoder, target: str) -> Iterator[Evidence]:
    places, unused = match_names(encoder.columns, encoder.columns if rows.names is None else rows.names)
    for name in encoder.columns:
        if name not in places:
            hint = name_hint(name, [each for each in unused if each != target])
            yield _refused("missing", name, np.arange(len(rows)), f"The column {quote(name)} is missing.{hint}")


def keys_left_out(rows: Rows, encoder: Encoder) -> Iterator[Evidence]:
    """Of columns that only some records lack."""
    for name, position in match_names(encoder.columns, rows.names or ())[0].items():
        if position in rows.absent:
            own = rows.lacking(position)
            text = f"{quote(name)} is left out of {count(len(own), 'record')}; use null for a missing cell."
            yield _refused("left out", name, own, text)


def _refused(key: str, column: str, rows: Ints, text: str) -> Evidence:
    support, reason = "A prediction would be refused.", f"the record has no {quote(column)}"
    return Evidence("broken_cell", key, (column,), "set_aside", rows, np.ones(len(rows)), text, "", support, reason)
