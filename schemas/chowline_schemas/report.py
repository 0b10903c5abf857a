"""The verdict on each training row."""

from typing import Literal

from pydantic import BaseModel, Field

from chowline_schemas.tables import Label

ReasonKind = Literal["broken_cell", "planted_group", "wrong_label", "outlier", "no_label", "dropped"]


class RepairedCell(BaseModel):
    """What one cell was taken to be. With neither a number nor a level, it was made blank."""

    column: str
    number: float | None = None
    level: str | None = None


class ReportRow(BaseModel):
    """One row of the report."""

    row: int = Field(description="The data row, counted from 0.")
    id: Label | None = Field(default=None, description="The row's cell in `id_column`, if the job named one.")
    suspicion: float = Field(description="From 0 to 1; higher means more likely to be corrupted.")
    flagged: bool
    kind: ReasonKind | None = Field(description="The kind of reason; null unless the row is flagged.")
    reason: str | None = Field(description="The reason in words, for a row that is flagged or in a finding.")
    columns: list[str] = Field(description="The columns whose cells are at fault.")
    label: Label | None = Field(description="The label that was trained on.")
    suggested_label: Label | None = Field(description="A different label that the other rows suggest.")
    finding: str | None = Field(default=None, description="The id of the finding that says most about this row.")
    review_rank: int | None = Field(default=None, description="0 is the row whose review teaches most.")
    repairs: list[RepairedCell] = Field(default=[], description="If there are any, the row was learned from with them.")


class NamedCell(BaseModel):
    """A cell that a finding names."""

    row: int = Field(description="The data row, counted from 0.")
    column: str | None = Field(description="Null if the finding is about a whole row, and there is no target.")
    value: str | None = Field(description="The cell as it was uploaded.")
    repair: str | None = Field(description="Empty for a blank, and null if there is none.")
    applied: bool = Field(description="Whether the repair was made or the row set aside; otherwise it is on offer.")
    finding: str


class ReviewGain(BaseModel):
    """What a person's checks have taught the model."""

    checked: int = Field(description="How many rows were trusted or relabelled.")
    found_wrong: int = Field(description="How many of those were relabelled.")
    corrected: int = Field(description="How many other rows the checks showed to be probably wrong.")
    worth_more: bool = Field(description="Whether checking more rows is likely to improve the model.")
    text: str = Field(description="All of this in words.")
