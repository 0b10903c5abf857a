"""A stored model, and a person's review of its rows."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from chowline_schemas.jobs import JobSpec
from chowline_schemas.report import ReportRow
from chowline_schemas.summary import ModelSummary
from chowline_schemas.training import Decision


class _Identity(BaseModel):
    id: str = Field(examples=["mdl_0194f3c2c1e87b2d90f4a6c3"])
    name: str
    version: int = Field(description="Counts from 1 under each name, and is never used twice.")


# The last base's fields come first.
class ModelRecord(ModelSummary, _Identity):
    """One fit. It never changes: training again under its name makes the next version."""

    job_id: str
    spec: JobSpec = Field(description="What the job asked for.")
    created_at: datetime


class Pin(BaseModel):
    """Which version a name serves."""

    name: str
    version: int
    model_id: str
    pinned: bool = Field(description="If false, the name follows its newest version.")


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
