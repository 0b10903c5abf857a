"""A model's answer for some rows of a stored table, as the rows of another."""

import polars as pl

from chowline.client.answers import side_by_side
from chowline.client.frames import prediction_frame
from chowline.model import Model
from chowline.prediction.answer import Prediction, explanation_frame
from chowline.tables.series import series_of
from chowline.tables.table import Table
from chowline_schemas.batches import BatchSpec
from chowline_workers.storage.parts import PartNote


def answer(model: Model, rows: Table, first_row: int, spec: BatchSpec) -> tuple[pl.DataFrame, PartNote]:
    if spec.action == "clean":
        return model.clean(rows), PartNote()
    kept = [rows.frame()[name] for name in spec.keep]
    if spec.action == "predict":
        prediction = model.predict(rows, explain=spec.explain, interval=spec.interval)
        return side_by_side([*kept, *_columns(prediction)]), PartNote(warnings=prediction.warnings)
    screening = model.screen(rows)
    items = screening.items.with_columns(pl.col("row") + first_row, pl.col("columns").list.join(", ").replace("", None))
    note = PartNote(warnings=screening.warnings, flagged=screening.flagged, refused=screening.refused)
    return side_by_side([*kept, *items]), note


def _columns(prediction: Prediction) -> list[pl.Series]:
    """Those of the client's frames. A table has no lists of text, so a set of labels is joined as it is in CSV."""
    values, classes = prediction.predictions, prediction.classes
    columns = prediction_frame(values.tolist(), classes, prediction.probabilities).get_columns()
    if prediction.intervals is not None:
        columns += pl.DataFrame(prediction.intervals, ["low", "high"], orient="row").get_columns()
    if prediction.sets is not None:
        sets = pl.Series("set", prediction.sets, pl.List(series_of(classes or ()).dtype))
        columns.append(sets.cast(pl.List(pl.String)).list.join(", "))
    if prediction.explanation is not None:
        *parts, baseline = explanation_frame(prediction.explanation)
        columns += [*(part.alias(f"contribution_{part.name}") for part in parts), baseline.alias("baseline")]
    return columns
