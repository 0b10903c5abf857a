"""What a batch job has done so far, in `parts/JOB/`, and the publishing of its result.

- `N.parquet` is a part's answer, and counts once `N.json` is there.
- `N.try_ID` is there for each try at it. The step that joins the parts has the name `result` for N.
- `result.json` is the record that the joined table is to have, which is in place among the tables by then.
"""

import re
from pathlib import Path

from pydantic import BaseModel

from chowline_schemas.batches import BatchSpec, BatchVerdict
from chowline_schemas.datasets import Dataset
from chowline_workers.storage.datasets import Datasets, table_key
from chowline_workers.storage.files import Files
from chowline_workers.storage.ids import new_id
from chowline_workers.storage.layout import ID
from chowline_workers.storage.records import Records
from chowline_workers.storage.store import Store

FOLDER = "parts"
RESULT = "result"
_UNIT = re.compile(rf"({ID})_(\d+)")


class PartNote(BaseModel):
    warnings: list[str] = []
    flagged: int = 0
    refused: list[str] = []


class Result(BaseModel):
    dataset: Dataset
    warnings: list[str]
    screening: BatchVerdict | None


def unit_of(job_id: str, part: int | None) -> str:
    """What the queue delivers and leases: a job, or one of its parts."""
    return job_id if part is None else f"{job_id}_{part}"


def split_unit(unit: str) -> tuple[str, int | None]:
    return (found[1], int(found[2])) if (found := _UNIT.fullmatch(unit)) else (unit, None)


def result_id(job_id: str) -> str:
    """The same for every try, so that what any of them stored can be found."""
    return job_id.replace("job", "ds", 1)


class Parts:
    def __init__(self, store: Store, datasets: Datasets) -> None:
        self._store, self._datasets, self._files = store, datasets, Files(store, "job")

    def missing(self, job_id: str, spec: BatchSpec) -> list[int]:
        stored = set(self._store.names(f"{FOLDER}/{job_id}"))
        return [part for part in range(spec.parts) if f"{part}.json" not in stored]

    def due(self, job_id: str, spec: BatchSpec) -> list[str]:
        """The units that can be worked on now."""
        return [unit_of(job_id, part) for part in self.missing(job_id, spec)] or [job_id]

    def tries(self, job_id: str, part: int | None) -> int:
        return sum(name.startswith(_try_prefix(part)) for name in self._store.names(f"{FOLDER}/{job_id}"))

    def begin_try(self, job_id: str, part: int | None) -> str:
        """Returns a key, whose deletion takes the try back."""
        self._store.write(key := f"{FOLDER}/{job_id}/{_try_prefix(part)}{new_id('')}", b"")
        return key

    def put(self, job_id: str, part: int, file: Path, note: PartNote) -> None:
        self._files.put(f"{FOLDER}/{job_id}/{part}.parquet", file)
        self._notes(job_id).write(str(part), note)

    def file(self, job_id: str, part: int, copies: Path) -> Path:
        return self._files.get(f"{FOLDER}/{job_id}/{part}.parquet", copies)

    def note(self, job_id: str, part: int) -> PartNote:
        if (note := self._notes(job_id).find(str(part))) is None:
            raise self._files.damaged(self._notes(job_id).key(str(part)))
        return note

    def put_result(self, job_id: str, table: Path, result: Result) -> None:
        self._files.put(table_key(result_id(job_id)), table)
        self._results(job_id).write(RESULT, result)

    def result(self, job_id: str) -> Result | None:
        return self._results(job_id).find_all([RESULT]).get(RESULT)

    def publish(self, job_id: str) -> bool:
        """Call this under the store's lock. False if the result is lost, as it is from a backup."""
        if self._datasets.records.exists(dataset_id := result_id(job_id)):
            return True
        if (result := self.result(job_id)) is None or not self._store.exists(table_key(dataset_id)):
            return False
        self._datasets.records.create(dataset_id, result.dataset)
        return True

    def discard(self, job_id: str) -> None:
        """All but a result that has been published."""
        if not self._datasets.records.exists(result_id(job_id)):
            self._files.delete(table_key(result_id(job_id)))
        self._store.delete_folder(f"{FOLDER}/{job_id}")

    def _notes(self, job_id: str) -> Records[PartNote]:
        return Records(self._store, f"{FOLDER}/{job_id}", PartNote, "part of the job", "Submit the job again.")

    def _results(self, job_id: str) -> Records[Result]:
        return Records(self._store, f"{FOLDER}/{job_id}", Result)


def _try_prefix(part: int | None) -> str:
    return f"{RESULT if part is None else part}.try"
