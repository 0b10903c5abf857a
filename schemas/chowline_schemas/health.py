"""The answers to health probes."""

from typing import Literal

from pydantic import BaseModel, Field


class Health(BaseModel):
    """The API is running."""

    status: Literal["ok"] = "ok"


class Readiness(Health):
    """The store and the queue both take writes."""

    workers: int = Field(description="How many workers have been heard from lately. With none, jobs wait.")
