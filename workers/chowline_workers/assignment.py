"""What a worker and its work horse say to each other."""

from dataclasses import dataclass
from pathlib import Path

from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.jobs import JobRecord


@dataclass(frozen=True)
class Assignment:
    """The worker sends this first, and later any new number of threads."""

    catalog: Catalog
    job: JobRecord  # its outline
    model_id: str
    workspace: Path
    threads: int
    fitted: bool = False  # if so, the draft is stored, and has only to be judged again


@dataclass(frozen=True)
class BatchAssignment:
    catalog: Catalog
    job: JobRecord
    part: int | None  # None to join the parts
    workspace: Path
    threads: int


@dataclass(frozen=True)
class Advanced:
    share: float
    step: str


@dataclass(frozen=True)
class Finished:
    """The model's draft, the part or the result is in the store, unless there is an error."""

    error: str | None = None
    trace: str | None = None  # for the log, if the error was not expected
