"""The verdict on each training row."""

from typing import Literal

from pydantic import BaseModel, Field

from chowline_schemas.training import Label

ReasonKind = Literal["broken_cell", "planted_group", "wrong_label", "outlier", "no_label", "dropped"]


class ReportRow(BaseModel):
    """One row of the report."""

    row: int = Field(description="The data row, counted from 0.")
    id: Label | None = Field(default=None, description="The row's cell in `id_column`, if the job named one.")
    suspicion: float = Field(description="From 0 to 1; higher means more likely to be corrupted.")
    flagged: bool
    kind: ReasonKind | None = Field(description="The kind of reason; null unless the row is flagged.")
    reason: str | None = Field(description="The reason in words.")
    columns: list[str] = Field(description="The columns whose cells are at fault.")
    label: Label | None = Field(description="The label that was trained on.")
    suggested_label: Label | None = Field(description="For a flagged row, a different label that the others suggest.")
