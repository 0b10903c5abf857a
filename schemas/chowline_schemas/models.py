"""A stored model."""

from datetime import datetime

from pydantic import BaseModel, Field

from chowline_schemas.jobs import JobSpec
from chowline_schemas.summary import ModelSummary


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
