"""The service's answers in the forms that a local model gives."""

import numpy as np
import polars as pl

from chowline.client.frames import prediction_frame
from chowline.prediction.answer import Explanation, explanation_frame
from chowline.tables.series import series_of
from chowline.tables.sheet import column_names
from chowline_schemas.summary import Predictions


def answer_frame(answer: Predictions) -> pl.DataFrame:
    """`prediction`, each `probability_CLASS`, and whatever else was asked for."""
    columns = prediction_frame(answer.predictions, answer.classes, answer.probabilities).get_columns()
    if answer.intervals is not None:
        columns += pl.DataFrame(answer.intervals, ["low", "high"], orient="row").get_columns()
    if answer.sets is not None:
        columns.append(pl.Series("set", answer.sets, pl.List(series_of(answer.classes or ()).dtype)))
    if answer.contributions is not None:
        *parts, baseline = contribution_frame(answer).get_columns()
        columns += [*(part.alias(f"contribution_{part.name}") for part in parts), baseline.alias("baseline")]
    return side_by_side(columns)


def side_by_side(columns: list[pl.Series]) -> pl.DataFrame:
    names = column_names(column.name for column in columns)
    return pl.DataFrame([column.alias(name) for name, column in zip(names, columns, strict=True)])


def contribution_frame(answer: Predictions) -> pl.DataFrame:
    rows = answer.contributions or []
    parts = np.array([list(row.values()) for row in rows])
    return explanation_frame(Explanation(tuple(rows[0]), parts, np.array(answer.baseline)))
