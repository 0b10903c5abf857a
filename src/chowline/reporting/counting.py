"""How much new rows count: by their weights and their groups, if they have the columns that training had."""

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.encoding.encoder import Encoder
from chowline.encoding.rows.base import Notes, Rows
from chowline.learning.roles import groups_in
from chowline.prediction.labels import find_column, read_numbers
from chowline.prediction.profile import Reference


def weights_of(rows: Rows, encoder: Encoder, reference: Reference, notes: Notes) -> Floats:
    column = reference.weight_column
    position = find_column(rows, column, encoder.columns)
    return np.ones(len(rows)) if column is None or position is None else read_numbers(rows, position, column, notes)


def groups_of(rows: Rows, encoder: Encoder, reference: Reference) -> Ints | None:
    position = find_column(rows, reference.groups.column, encoder.columns) if reference.groups else None
    return None if position is None else groups_in(rows, position)
