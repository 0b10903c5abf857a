"""How to train on a table: the target, the columns' roles, and a reviewer's decisions."""

from typing import Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from chowline_schemas.learning import LearningSpec
from chowline_schemas.tables import ColumnType, DecimalMark

Label: TypeAlias = bool | int | FiniteFloat | str


class Decision(BaseModel):
    """A person's verdict on one row."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    row: int = Field(ge=0, description="The data row, counted from 0.")
    action: Literal["trust", "drop", "relabel"] = Field(
        description="`trust` keeps the row whatever the filter thinks, `drop` leaves it out, and `relabel` gives it "
        "a new label and trusts it."
    )
    label: Label | None = Field(default=None, description="The new label, for `relabel`.")

    @model_validator(mode="after")
    def _label_goes_with_relabel(self) -> Self:
        if (self.action == "relabel") != (self.label is not None):
            raise ValueError("`relabel` needs a `label`, and the other actions take none")
        return self


class TrainingSpec(LearningSpec):
    """Everything that decides a model, apart from the table."""

    target: str = Field(description="The column to predict.")
    task: Literal["auto", "classification", "regression"] = Field(
        default="auto",
        description="`auto` takes the task that `loss` implies; else text and a few whole numbers are classes.",
    )
    ignore: list[str] = Field(default=[], description="Columns to leave out.")
    id_column: str | None = Field(default=None, description="A column to echo in the row report; it is not a feature.")
    column_types: dict[str, ColumnType] = Field(default={}, description="Types to use in place of the detected ones.")
    decimal: DecimalMark | None = Field(
        default=None, description="The decimal mark in columns such as `1,234` that do not show which it is."
    )
    day_first: bool | None = Field(
        default=None, description="Whether `01/02/2024` is in February, in columns that do not show which it is."
    )
    decisions: list[Decision] = Field(default=[], description="Verdicts from a review; a row's last one counts.")

    def standing_decisions(self) -> list[Decision]:
        """Each decided row's last verdict."""
        return list({decision.row: decision for decision in self.decisions}.values())
