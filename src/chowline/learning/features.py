"""Which columns are learned from, and their encoding."""

import numpy as np

from chowline.core.matrix import Ints, Matrix
from chowline.core.phrases import quote
from chowline.encoding.encoder import Encoder, fit_encoder
from chowline.encoding.identifiers import is_identifier
from chowline.encoding.rows.base import Notes, TrainingRows
from chowline.errors import InputError
from chowline_schemas.tables import ColumnInfo
from chowline_schemas.training import TrainingSpec


def encode_features(
    rows: TrainingRows, columns: list[ColumnInfo], spec: TrainingSpec
) -> tuple[Encoder, Matrix, list[str]]:
    """Also any warnings."""
    notes = Notes(strict=False)
    encoder, x = fit_encoder(rows, {column.name: column.type for column in columns}, spec, notes)
    warnings = _check_overrides(notes, spec, encoder.columns, x, encoder.layout.sources)
    if not x.width:
        raise InputError("There is nothing to learn from: no word or category occurs in more than one row.")
    return encoder, x, warnings


def without_identifiers(
    rows: TrainingRows, columns: list[ColumnInfo], spec: TrainingSpec
) -> tuple[list[ColumnInfo], list[str]]:
    position = {name: at for at, name in enumerate(rows.names)}
    identifiers = [
        column.name
        for column in columns
        if column.name not in (*spec.column_types, spec.time_column)
        and is_identifier(rows, position[column.name], column)
    ]
    if len(identifiers) == len(columns):
        return columns, []
    return [column for column in columns if column.name not in identifiers], identifiers


def _check_overrides(notes: Notes, spec: TrainingSpec, names: tuple[str, ...], x: Matrix, sources: Ints) -> list[str]:
    """Reading the table has already warned of stray cells, except under the types that the spec sets."""
    warnings = []
    for name, kind in spec.column_types.items():
        if name in notes.strays:
            encoded = np.flatnonzero(sources == names.index(name))
            if not len(encoded) or np.isnan(x.dense[:, encoded[0]]).all():
                raise InputError(
                    f"No cell of {quote(name)} can be read as a {kind}; one is {quote(notes.strays[name])}."
                )
            warnings.append(
                f"Cells of {quote(name)} such as {quote(notes.strays[name])} are no {kind}, and count as missing."
            )
    return warnings
