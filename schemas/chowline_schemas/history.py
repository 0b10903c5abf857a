"""What was done under a model's name, by whom and when."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from chowline_schemas.pages import Page
from chowline_schemas.review import Decision

EventKind = Literal["job", "version", "pin", "threshold", "decisions", "rules", "deletion"]

MOST_LISTED_DECISIONS = 20


class Event(BaseModel):
    """One thing that was done."""

    at: datetime
    by: str | None = Field(description="The name of the key that did it; null if that was not recorded.")
    kind: EventKind
    text: str = Field(description="What was done, in words.")
    version: int | None = Field(default=None, description="The version that it concerns, if it concerns one.")
    job_id: str | None = None
    dataset_id: str | None = Field(default=None, description="The table that was deleted or erased.")
    decisions: list[Decision] = Field(
        default=[], description=f"Up to {MOST_LISTED_DECISIONS} of the decisions that it made."
    )


class History(Page[Event]):
    """A name's events, newest first."""

    serving: str = Field(description="Which version the name serves and why, in words.")
