"""A job: what was asked for, and how far it has come."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from chowline_schemas.batches import BatchSpec, BatchVerdict
from chowline_schemas.omitted import Omitted
from chowline_schemas.training import TrainingSpec

Ending = Literal["succeeded", "failed", "cancelled"]
Status = Literal["queued", "running", Ending]

_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"


def _fits_a_url(name: str) -> str:
    """Checked here, and not by a `pattern`, to refuse it in words."""
    if not re.fullmatch(_NAME, name):
        raise ValueError("use only A to Z, digits, `_`, `.` and `-`, and start with a letter or a digit")
    if name.startswith("mdl_"):
        raise ValueError("names that start with `mdl_` are kept for model ids")
    return name


ModelName = Annotated[str, Field(max_length=100, json_schema_extra={"pattern": _NAME}), AfterValidator(_fits_a_url)]


class JobSpec(TrainingSpec):
    """What to train. Only `dataset_id` is needed, and a `target` to predict it."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"dataset_id": "ds_0194f3c2a7b1e5d08c4f7a21", "target": "churned"}]}
    )

    dataset_id: str = Field(description="The id that `POST /datasets` gave.")
    test_dataset_id: str | None = Field(
        default=None,
        description="A checked table that is never learned from. The model is scored on it, and does not serve if it "
        "is clearly worse there than one that could. Unset, that of the name's last successful job is used.",
    )
    name: ModelName | None = Field(
        default=None,
        description="The model's name: letters, digits, `_`, `.` and `-`. Each fit under a name adds a version. "
        "Unset, the model gets a name of its own.",
    )
    retrain_of: str | None = Field(
        default=None, description="Set by a retrain: the model whose settings it repeats. Its review is in `decisions`."
    )

    @property
    def dataset_ids(self) -> list[str]:
        """All that the job reads."""
        return [self.dataset_id, self.test_dataset_id] if self.test_dataset_id else [self.dataset_id]


class Job(BaseModel):
    """A job's state."""

    id: str = Field(examples=["job_0194f3c2b9d40c7e51a3f6b8"])
    status: Status
    progress: float = Field(default=0.0, description="The share done, from 0 to 1.")
    step: str | None = Field(default=None, description="What a running job is doing, in words.")
    model_id: str | None = Field(default=None, description="The model that a job made, once it has succeeded.")
    result_dataset_id: str | None = Field(default=None, description="The dataset that a batch job made, likewise.")
    warnings: list[str] = Field(default=[], description="What a batch job noticed in its rows.")
    screening: Omitted[BatchVerdict] = Field(default=None, description="The verdict of a batch job that screened.")
    error: str | None = Field(default=None, description="Why the job failed, in words.")
    by: str | None = Field(default=None, description="The name of the key that submitted it.")
    cancelled_by: str | None = None
    spec: JobSpec | BatchSpec = Field(description="A batch job's has an `action`.")
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")
