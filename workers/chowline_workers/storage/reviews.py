"""Each name's review, as it applies to any of the name's tables."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from chowline.review.following import Followed, Follower, Origin, keys_of
from chowline.review.standing import Standing
from chowline_schemas.datasets import Dataset
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import ModelRecord
from chowline_schemas.review import ReviewChange
from chowline_workers.errors import DamagedError
from chowline_workers.storage.datasets import Datasets
from chowline_workers.storage.ids import digest, time_of
from chowline_workers.storage.lock import locked
from chowline_workers.storage.models import Models
from chowline_workers.storage.records import Records
from chowline_workers.storage.review_log import FOLDER, Entry, Logged, ReviewLog
from chowline_workers.storage.store import Store

if TYPE_CHECKING:
    from chowline.review.row_index import RowIndex

CACHED_READINGS = 64
CACHED_INDEXES = 8
INDEX_ROW_BYTES = 16
ALL_VERSIONS = 2**31


@dataclass(frozen=True, slots=True)
class Step:
    """A change, as far as it took effect on one table, and in that table's row numbers."""

    change: ReviewChange
    by: str | None
    at: datetime
    origin: str
    place: tuple[str, int]  # its entry, and its position there


@dataclass
class _Reading:
    """How far a log has been read, for one table."""

    log: ReviewLog
    edition: str
    follower: Follower
    only: str | None = None  # a deleted or damaged dataset, in which the rows of others cannot be looked for
    entries: int = 0
    steps: list[Step] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)
    unreadable: dict[str, tuple[Records[Any], str]] = field(default_factory=dict)  # by key: its folder and its name
    lock: Lock = field(default_factory=Lock)

    def catch_up(self) -> "_Reading":
        with self.lock:
            for name, entry in self.log.read(self.entries):
                if entry is None:
                    self._skip(self.log.entries, name)
                else:
                    self._apply(name, entry)
                self.entries += 1
        return self

    def review(self) -> tuple[Followed, str]:
        """The review, and its revision."""
        with self.lock:
            review = replace(self.follower.so_far(), damaged=list(self.unreadable))
            return review, f"{self.edition}-{self.entries}-{len(self.unreadable)}"

    def skipped_what_is_now_restored(self) -> bool:
        return any(records.find_all([name]) for records, name in list(self.unreadable.values()))

    def _apply(self, name: str, entry: Entry) -> None:
        self.origins |= self.log.origins.find_all({each.origin for each in entry.changes} - self.origins.keys())
        for position, each in enumerate(entry.changes):
            if (origin := self.origins.get(each.origin)) is None:
                self._skip(self.log.origins, each.origin)
            elif self.only in (None, origin.dataset_id):
                change, at = self.follower.apply(each.change, origin, each.keys), each.at or time_of(entry.id)
                # Erasure leaves a copy of a change for each other table, and several of them may apply to this one.
                repeated = any((last.at, last.change) == (at, change) for last in self.steps[-1:])
                if (change.decisions or change.undo) and not repeated:
                    self.steps.append(Step(change, each.by, at, each.origin, (name, position)))

    def _skip(self, records: Records[Any], name: str) -> None:
        self.unreadable[records.key(name)] = records, name


class Reviews:
    def __init__(self, store: Store, models: Models, datasets: Datasets) -> None:
        self._store, self._models, self._datasets = store, models, datasets
        self._reading = lru_cache(CACHED_READINGS)(self._new_reading)
        self._index = lru_cache(CACHED_INDEXES)(self._new_index)
        # Runs a function that reads a table of some size. The API sends a large one to a helper process.
        self.run_by_size: Callable[..., RowIndex] = lambda size, function, *arguments: function(*arguments)

    def of(self, model: ModelRecord) -> Followed:
        """The review of this model's name, on its table."""
        return self.with_revision(model.name, model.spec)[0]

    def with_revision(self, name: str, spec: JobSpec) -> tuple[Followed, str]:
        """The name's review on the spec's table, and a text that differs after each change."""
        if (reading := self._read(name, spec)) is None:
            return Followed(Standing(spec.target), Standing(spec.target), [], 0), ""
        return reading.review()

    def steps(self, model: ModelRecord) -> tuple[list[Step], list[str]]:
        """How the review of this model's table came about, oldest first; and the files that cannot be read."""
        reading = self._read(model.name, model.spec)
        return (list(reading.steps), list(reading.unreadable)) if reading else ([], [])

    def _read(self, name: str, spec: JobSpec) -> _Reading | None:
        if (edition := self._open(name)) is None:
            return None
        if self._datasets.records.exists(spec.dataset_id):
            with suppress(DamagedError):
                reading = partial(self._reading, name, edition, spec.dataset_id, spec.target)
                if reading().skipped_what_is_now_restored():
                    self._reading.cache_clear()
                return reading().catch_up()
        log = self._log(name)
        origins = log.origins.find_all(log.origins.names()).values()
        columns = {column for origin in origins for column in origin.columns}.union(spec.ignore)
        follower = Follower(spec.dataset_id, columns, partial(self._index, spec.dataset_id), Standing.of(spec))
        return _Reading(log, edition, follower, only=spec.dataset_id).catch_up()

    def add(self, name: str, spec: JobSpec, change: ReviewChange, by: str | None = None) -> None:
        """Record a change whose rows are those of the spec's table."""
        log = self._log(name)
        reading = self._reading(name, self._open(name) or log.begin([]), spec.dataset_id, spec.target)
        logged = self._logged(log, spec, change, self._datasets.require(spec.dataset_id), by, datetime.now(UTC))
        reading.catch_up()
        with locked(self._store):  # so that an erasure comes wholly before or after
            self._datasets.require(spec.dataset_id)
            log.append(logged, reading.entries)

    def for_job(self, spec: JobSpec) -> tuple[JobSpec, list[str]]:
        """The spec to train with, which has the decisions of the name's review and then its own; and warnings."""
        if spec.name is None:
            return spec, []
        review, _ = self.with_revision(spec.name, spec)
        self._reading.cache_clear()  # the fit needs the memory
        if spec.retrain_of is not None or not review.standing:
            return spec.model_copy(update={"retrain_of": None}), review.warnings()
        for decision in spec.decisions:
            review.standing.add(decision)
        return spec.model_copy(update={"decisions": list(review.standing)}), review.warnings()

    def keep(self, spec: JobSpec, by: str | None) -> None:
        """Add a successful job's own decisions. A review that has not begun will begin with them anyway."""
        if spec.name and spec.decisions and spec.retrain_of is None and self._open(spec.name):
            self.add(spec.name, spec, ReviewChange(decisions=spec.decisions), by)

    def preserve(self, name: str) -> None:
        """Call before deleting one of the name's versions or tables, which a review that has not begun needs."""
        self._open(name)

    def forget(self, name: str) -> None:
        self._log(name).delete()

    def erase(self, dataset_id: str) -> bool:
        """Remove what was decided on a deleted table, and say whether there was any."""
        models, found = self._models.records, False
        for name in {model.name for _, model in self._models.outlines.scan(models.names()) if model}:
            log = self._log(name)
            origins = log.origins.find_all(log.origins.names())
            if erased := {key for key, origin in origins.items() if origin.dataset_id == dataset_id}:
                versions = self._models.outlines.find_all(self._models.ids(name)).values()
                specs = {(each.spec.dataset_id, each.spec.target): each.spec for each in versions}.values()
                for spec in specs:
                    self._read(name, spec)  # the slow part, which needs no lock
                with locked(self._store):
                    moved: dict[tuple[str, int], list[Logged]] = {}
                    for place, logged in (each for spec in specs for each in self._moved(name, spec, erased)):
                        moved.setdefault(place, []).append(logged)
                    log.erase(erased, moved)
                found = True
        return found

    def _moved(self, name: str, spec: JobSpec, erased: set[str]) -> Iterator[tuple[tuple[str, int], Logged]]:
        """What still stands of the erased origins' changes, as if they had been made on the spec's table.

        Each keeps its place in the log, so that it cannot replace what anyone has decided since.
        """
        if (reading := self._read(name, spec)) is None or reading.only:
            return
        standing, dataset = reading.review()[0].standing, self._datasets.require(spec.dataset_id)
        for step in reading.steps:
            if step.origin in erased:
                upheld = [part for each in step.change.decisions if (part := standing.upheld(each))]
                change = step.change.model_copy(update={"decisions": upheld})
                yield step.place, self._logged(reading.log, spec, change, dataset, step.by, step.at)

    def delete(self, model_id: str) -> None:
        """Delete what 0.1.0 stored for one version."""
        self._store.delete_folder(f"{FOLDER}/{model_id}")

    def versions(self, name: str) -> list[ModelRecord]:
        """Those that share the name's review, newest first."""
        return self._models.page(ALL_VERSIONS, 0, name).items

    def _open(self, name: str) -> str | None:
        """The edition of the name's log, which begins with any decisions that its versions hold."""
        log = self._log(name)
        if edition := log.edition():
            return edition
        changes = []
        for spec, change, by, at in self._held_by_versions(name):
            try:
                changes.append(self._logged(log, spec, change, self._datasets.records.find(spec.dataset_id), by, at))
            except DamagedError:
                changes.append(self._logged(log, spec, change, None, by, at))
        return log.begin(changes) if changes else None

    def _held_by_versions(self, name: str) -> Iterator[tuple[JobSpec, ReviewChange, str | None, datetime]]:
        """In order of time: what each version was trained with, and the changes that 0.1.0 stored beside it."""
        histories = []
        for model in reversed(self.versions(name)):
            stored = Records(self._store, f"{FOLDER}/{model.id}", ReviewChange)
            changes = {model.job_id: None, **stored.find_all(stored.names())}
            histories.append([(time_of(key), model, change) for key, change in changes.items()])
        seen: set[tuple[str, str]] = set()
        for at, model, change in heapq.merge(*histories, key=lambda event: event[0]):
            spec = model.spec
            made = {(spec.dataset_id, each.model_dump_json()): each for each in (change or spec).decisions}
            if change is not None:
                yield spec, change, None, at
            elif new := [each for key, each in made.items() if key not in seen]:  # a retrain's copies may be stale
                yield spec, ReviewChange(decisions=new), model.by, at
            seen.update(made)

    def _logged(
        self, log: ReviewLog, spec: JobSpec, change: ReviewChange, dataset: Dataset | None, by: str | None, at: datetime
    ) -> Logged:
        columns = tuple(sorted({column.name for column in dataset.columns} - set(spec.ignore))) if dataset else ()
        origin = Origin(dataset_id=spec.dataset_id, target=spec.target, id_column=spec.id_column, columns=columns)
        keys = keys_of(change, origin, partial(self._index, spec.dataset_id)) if dataset else {}
        return Logged(change=change, origin=log.name_origin(origin), keys=keys, by=by, at=at)

    def _new_reading(self, name: str, edition: str, dataset_id: str, target: str) -> _Reading:
        columns = [column.name for column in self._datasets.require(dataset_id).columns]
        follower = Follower(dataset_id, columns, partial(self._index, dataset_id), Standing(target))
        return _Reading(self._log(name), edition, follower)

    def _new_index(self, dataset_id: str, columns: tuple[str, ...]) -> "RowIndex":
        table, rows = self._datasets.table_file(dataset_id), self._datasets.require(dataset_id).rows
        return self.run_by_size(max(table.stat().st_size, INDEX_ROW_BYTES * rows), _index_of, table, columns)

    def _log(self, name: str) -> ReviewLog:
        return ReviewLog(self._store, digest(name))


def _index_of(table: Path, columns: tuple[str, ...]) -> "RowIndex":
    # A worker's own process has no use for the numerical libraries.
    from chowline.review.row_index import RowIndex
    from chowline.tables.table import Table

    return RowIndex.of(Table.load(table), columns)
