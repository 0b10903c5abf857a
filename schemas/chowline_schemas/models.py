"""A stored model."""

from datetime import datetime

from pydantic import BaseModel, Field

from chowline_schemas.jobs import JobSpec
from chowline_schemas.summary import ModelSummary
from chowline_schemas.tables import Label


class _Identity(BaseModel):
    id: str = Field(examples=["mdl_0194f3c2c1e87b2d90f4a6c3"])
    name: str
    version: int = Field(description="Counts from 1 under each name, and is never used twice.")


class Gate(BaseModel):
    """Whether a new version may serve, and why."""

    test_dataset_id: str | None = Field(description="Null if there was no table to test it on.")
    compared_with: int | None = Field(description="The version that `reason` is about; null if none was compared.")
    best_earlier: int | None = Field(
        default=None, description="If it passed: of the versions that it met, the one with the least loss."
    )
    passed: bool = Field(description="If false, this version serves only while it is pinned.")
    reason: str


# The last base's fields come first.
class ModelRecord(ModelSummary, _Identity):
    """One fit. Only its threshold and positive class can change: training again makes the next version."""

    job_id: str
    by: str | None = Field(default=None, description="The name of the key that submitted the job.")
    spec: JobSpec = Field(description="What the job asked for.")
    gate: Gate | None = Field(
        default=None, description="Null if there was no test table, and no other cause to hold it back."
    )
    created_at: datetime


class HeldBack(BaseModel):
    """A version that did not pass the gate."""

    version: int
    model_id: str
    reason: str


class Pin(BaseModel):
    """Which version a name serves."""

    name: str
    version: int
    model_id: str
    pinned: bool = Field(description="If false, the name follows its newest version that the gate did not hold back.")
    by: str | None = Field(default=None, description="The name of the key that pinned it.")
    pinned_at: datetime | None = None
    gated: bool = Field(default=False, description="Whether the name has had a test table, even if that is deleted.")
    test_dataset_id: str | None = Field(default=None, description="The table that the next version is tested on.")
    held_back: list[HeldBack] = Field(
        default=[], description="The versions since the last that passed the gate, newest first."
    )


class Threshold(BaseModel, extra="forbid"):
    """Which class a model looks for, and from what probability it predicts that class."""

    threshold: float | None = Field(
        gt=0, lt=1, description="The least probability at which that class is predicted; null for the likeliest class."
    )
    positive_class: Label | None = Field(
        default=None,
        description="Unset, a threshold is for the second of two classes. Otherwise the one chosen before stays.",
    )


class Traces(BaseModel):
    """What holds ids, labels or cells of a table, apart from the dataset itself."""

    datasets: list[str] = Field(description="Tables that were made from it, by appending or by a batch job.")
    models: list[str] = Field(description="Models trained on it or on those, each with a row report and a review.")
    jobs: list[str] = Field(description="Jobs that read it. Their decisions and errors may quote cells.")
    tested: list[str] = Field(
        default=[],
        exclude_if=lambda ids: not ids,
        description="Other models that were tested on it, if any. They stay, and lose their test figures.",
    )
