"""A person's review of a model's rows and findings."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from chowline_schemas.report import ReportRow
from chowline_schemas.tables import Label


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


class ReviewedRow(ReportRow):
    """One row of the report, with what a reviewer needs."""

    decision: Decision | None = Field(default=None, description="The review's verdict on this row so far.")
    cells: dict[str, Any] | None = Field(default=None, description="The row as uploaded, if `cells=true` was sent.")


class ReviewChange(BaseModel):
    """Verdicts to add to a review, or to take back."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"decisions": [{"row": 7, "action": "relabel", "label": "no"}], "undo": [3]}]},
    )

    decisions: list[Decision] = Field(default=[], description="Each replaces any earlier verdict on its row.")
    undo: list[NonNegativeInt] = Field(default=[], description="Rows to hand back to the filter.")
