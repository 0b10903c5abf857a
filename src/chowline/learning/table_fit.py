"""From rows and a target to a rule: the part of training that a job and an estimator share."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.core.phrases import count, quote
from chowline.core.problem import Problem, Progress, ignore_progress
from chowline.core.result import Learned
from chowline.encoding.encoder import fit_encoder
from chowline.encoding.identifiers import copies_of_target, is_identifier
from chowline.encoding.rows.base import Notes, TrainingRows
from chowline.encoding.target import Target
from chowline.errors import InputError
from chowline.learning import learner
from chowline.prediction.pipeline import Pipeline
from chowline_schemas.learning import LearningSpec
from chowline_schemas.tables import ColumnInfo
from chowline_schemas.training import TrainingSpec


@dataclass(frozen=True)
class TableFit:
    """All that the report and the summary are made from. `learned` counts rows within `used`."""

    pipeline: Pipeline
    learned: Learned
    columns: list[ColumnInfo]
    target: Target
    used: Ints  # the table's rows that have a label and were not dropped
    dropped: Ints
    broken_values: Floats  # one for each of the audit's broken cells
    warnings: list[str]

    def by_row(self, values: Floats | Mask, unused: float) -> Floats:
        """One entry a table row, from one a used row."""
        spread = np.full(len(self.target.y), unused, values.dtype)
        spread[self.used] = values
        return spread  # type: ignore[return-value]

    @property
    def suspicion(self) -> Floats:
        return self.by_row(self.learned.audit.suspicion.astype(float), 1.0)

    @property
    def flagged(self) -> Mask:
        return self.by_row(self.learned.audit.flagged, True).astype(bool)


def rows_with(spec: TrainingSpec, *actions: str) -> list[int]:
    """The rows whose last decision is one of `actions`."""
    return [decision.row for decision in spec.standing_decisions() if decision.action in actions]


def fit_table(
    rows: TrainingRows,
    columns: list[ColumnInfo],
    target: Target,
    spec: TrainingSpec,
    progress: Progress = ignore_progress,
) -> tuple[TableFit, Matrix]:
    """Encode `columns` and learn. Also returns the used rows' matrix, which is too large to keep in the result."""
    dropped = np.array(rows_with(spec, "drop"), np.intp)
    used = np.setdiff1d(np.flatnonzero(~np.isnan(target.y)), dropped, assume_unique=True)
    warnings = list(target.warnings)
    if unlabelled := len(rows) - len(used) - len(dropped):
        warnings.append(f"Left out {count(unlabelled, 'row')} with no label.")

    columns, identifiers = _without_identifiers(rows, columns, spec)
    warnings += [f"Column {quote(name)} looks like an id and was left out." for name in identifiers]
    notes = Notes(strict=False)
    types = {column.name: column.type for column in columns}
    encoder, x = fit_encoder(rows.take(used) if len(used) < len(rows) else rows, types, spec, notes)
    warnings += _check_overrides(notes, spec, encoder.columns, x, encoder.layout.sources)
    if not x.width:
        raise InputError("There is nothing to learn from: no word or category occurs in more than one row.")

    y, classes = target.y[used], len(target.classes or ())
    warnings += copies_of_target(encoder, x, y, classes)
    vouched = rows_with(spec, "trust", "relabel")
    settings = LearningSpec.model_construct(**{name: getattr(spec, name) for name in LearningSpec.model_fields})
    sources = encoder.layout.sources[: x.dense.shape[1]]
    learned = learner.learn(
        Problem(x, y, classes, settings, np.isin(used, vouched) if vouched else None, sources), progress
    )

    cells = learned.audit.cells
    pipeline = Pipeline(encoder, learned.predictor, target.classes)
    warnings += learned.warnings
    return TableFit(
        pipeline, learned, columns, target, used, dropped, _values_at(x, cells.rows, cells.columns), warnings
    ), x


def _without_identifiers(
    rows: TrainingRows, columns: list[ColumnInfo], spec: TrainingSpec
) -> tuple[list[ColumnInfo], list[str]]:
    position = {name: at for at, name in enumerate(rows.names)}
    identifiers = [
        column.name
        for column in columns
        if column.name not in spec.column_types and is_identifier(rows, position[column.name], column)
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


def _values_at(x: Matrix, rows: Ints, columns: Ints) -> Floats:
    values, dense = np.empty(len(rows)), columns < x.dense.shape[1]
    values[dense] = x.dense[rows[dense], columns[dense]]
    if x.sparse is not None and not dense.all():
        values[~dense] = x.sparse[rows[~dense], columns[~dense] - x.dense.shape[1]]
    return values
