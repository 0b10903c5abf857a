"""A batch job: a model predicts, screens or cleans a stored dataset, and the result is another."""

import math
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from chowline_schemas.screening import Drift
from chowline_schemas.tables import Label

Action = Literal["predict", "screen", "clean"]

MOST_PARTS = 2000
_OPTIONS: dict[str, tuple[Action, ...]] = {
    "keep": ("predict", "screen"),
    "explain": ("predict",),
    "interval": ("predict",),
    "tolerance": ("screen",),
}


class BatchRequest(BaseModel):
    """What a model is to do with a stored dataset."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"action": "predict", "dataset_id": "ds_0194f3c2a7b1e5d08c4f7a21"}]},
    )

    action: Action
    dataset_id: str = Field(description="The id that `POST /datasets` gave.")
    keep: list[str] = Field(default=[], description="Columns to copy into the result, such as an id.")
    explain: bool = Field(default=False, description="Add each column's part of each prediction.")
    interval: float | None = Field(
        default=None, gt=0, lt=1, description="Add intervals or label sets that cover this share of rows, such as 0.9."
    )
    tolerance: float | None = Field(
        default=None, ge=0, le=1, description="The greatest share of flagged rows with which a screening passes."
    )
    part_rows: int | None = Field(
        default=None, ge=100, lt=2**31, description="How many rows a worker takes at a time. Unset, by their size."
    )

    @model_validator(mode="after")
    def _fit_the_action(self) -> Self:
        for name, actions in _OPTIONS.items():
            if getattr(self, name) != BatchRequest.model_fields[name].default and self.action not in actions:
                raise ValueError(f"`{name}` does not go with the action `{self.action}`")
        return self


class BatchSpec(BatchRequest):
    """A request, and the version as it was when the job was accepted."""

    part_rows: int
    rows: int
    model_id: str
    name: str = Field(description="The model's name.")
    version: int
    threshold: float | None = None
    positive_class: Label | None = None
    quotes: list[str] = Field(default=[], description="The model's own tables, if the result may quote their cells.")

    @property
    def parts(self) -> int:
        return math.ceil(self.rows / self.part_rows)

    @property
    def dataset_ids(self) -> list[str]:
        """All whose cells the job may hand on."""
        return [self.dataset_id, *self.quotes]


class BatchVerdict(BaseModel):
    """The verdict on a whole dataset. The verdicts on its rows are the job's result."""

    passed: bool
    text: str = Field(description="The verdict and its grounds, in words.")
    rows: int
    flagged: int
    refused: list[str] = Field(description="The columns for which a prediction would be refused.")
    drift: list[Drift] = Field(description="The columns that have shifted, judged on rows from all along the table.")
