"""How to train on a table: the target, the columns' roles, and a reviewer's decisions."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, FiniteFloat

from chowline_schemas.learning import LearningSpec
from chowline_schemas.review import Decision
from chowline_schemas.rules import Rules
from chowline_schemas.tables import NO_TARGET, ColumnType, DecimalMark, Label, TargetName

MOST_LEARNED_ROWS = 1_000_000  # of a longer table, `auto` learns from a sample
VAST_CELLS = 256_000_000  # of a table with more, the sample has at most the next
MOST_SAMPLED_CELLS = 40_000_000


def _path_as_text(given: object) -> object:
    return str(given) if isinstance(given, Path) else given


class TrainingSpec(LearningSpec):
    """Everything that decides a model, apart from the table."""

    target: TargetName = Field(
        default=NO_TARGET, description="The column to predict. With none, the table is only audited."
    )
    task: Literal["auto", "classification", "regression"] = Field(
        default="auto",
        description="`auto` takes the task that `loss` implies; else text and a few whole numbers are classes.",
    )
    ignore: list[str] = Field(default=[], description="Columns to leave out.")
    id_column: str | None = Field(default=None, description="A column to echo in the row report; it is not a feature.")
    time_column: str | None = Field(
        default=None, description="A date or number column: later rows are held out. It is still a feature."
    )
    group_column: str | None = Field(
        default=None, description="Rows that share a value here are held out together. It is not a feature."
    )
    weight_column: str | None = Field(
        default=None, description="A column of numbers from 0 up: how much each row counts. It is not a feature."
    )
    class_weight: Literal["balanced"] | dict[Label, Annotated[FiniteFloat, Field(ge=0)]] | None = Field(
        default=None, description="How much each class's rows count: `balanced`, or a map from label to weight."
    )
    positive_class: Label | None = Field(
        default=None,
        description="The class that a threshold, recall and average precision are about; unset, the second of two.",
    )
    column_types: dict[str, ColumnType] = Field(default={}, description="Types to use in place of the detected ones.")
    decimal: DecimalMark | None = Field(
        default=None, description="The decimal mark in columns such as `1,234` that do not show which it is."
    )
    day_first: bool | None = Field(
        default=None, description="Whether `01/02/2024` is in February, in columns that do not show which it is."
    )
    text_model: Annotated[str, BeforeValidator(_path_as_text), Field(min_length=1, max_length=1000)] | None = Field(
        default=None,
        description="A pretrained sentence encoder with which text columns are also read for their meaning: a name on "
        "the model hub, such as `Xenova/all-MiniLM-L6-v2`, or a folder. A service takes only those that it lists.",
    )
    rules: Rules = Field(
        default=[], description="What is known about the cells. They run in order, before any detector."
    )
    decisions: list[Decision] = Field(
        default=[], description="Decisions on rows, cells and findings; the last on each counts."
    )
