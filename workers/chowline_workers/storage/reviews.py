"""Each name's review, as it applies to any of the name's tables."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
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
from chowline_workers.storage.ids import digest
from chowline_workers.storage.models import Models
from chowline_workers.storage.records import Records
from chowline_workers.storage.review_log import FOLDER, Logged, ReviewLog
from chowline_workers.storage.store import Store

if TYPE_CHECKING:
    from chowline.review.row_index import RowIndex

CACHED_READINGS = 64
CACHED_INDEXES = 8
INDEX_ROW_BYTES = 16
ALL_VERSIONS = 2**31


@dataclass
class _Reading:
    """How far a log has been read, for one table."""

    log: ReviewLog
    edition: str
    follower: Follower
    only: str | None = None  # a deleted or damaged dataset, in which the rows of others cannot be looked for
    entries: int = 0
    origins: dict[str, Origin] = field(default_factory=dict)
    unreadable: dict[str, tuple[Records[Any], str]] = field(default_factory=dict)  # by key: its folder and its name
    lock: Lock = field(default_factory=Lock)

    def catch_up(self) -> tuple[Followed, str]:
        """The review, and its revision."""
        with self.lock:
            for name, entry in self.log.read(self.entries):
                if entry is None:
                    self._skip(self.log.entries, name)
                else:
                    self._apply(entry.changes)
                self.entries += 1
            review = replace(self.follower.so_far(), damaged=list(self.unreadable))
            return review, f"{self.edition}-{self.entries}-{len(self.unreadable)}"

    def skipped_what_is_now_restored(self) -> bool:
        return any(records.find_all([name]) for records, name in list(self.unreadable.values()))

    def _apply(self, changes: list[Logged]) -> None:
        self.origins |= self.log.origins.find_all({each.origin for each in changes} - self.origins.keys())
        for each in changes:
            if (origin := self.origins.get(each.origin)) is None:
                self._skip(self.log.origins, each.origin)
            elif self.only in (None, origin.dataset_id):
                self.follower.apply(each.change, origin, each.keys)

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
        if (edition := self._open(name)) is None:
            return Followed(Standing(spec.target), Standing(spec.target), [], 0), ""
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

    def add(self, name: str, spec: JobSpec, change: ReviewChange) -> None:
        """Record a change whose rows are those of the spec's table."""
        log = self._log(name)
        reading = self._reading(name, self._open(name) or log.begin([]), spec.dataset_id, spec.target)
        logged = self._logged(log, spec, change, self._datasets.require(spec.dataset_id))
        reading.catch_up()
        log.append(logged, reading.entries)

    def for_job(self, spec: JobSpec) -> tuple[JobSpec, list[str]]:
        """The spec to train with, which has the decisions of the name's review and then its own; and warnings."""
        if spec.name is None:
            return spec, []
        review, _ = self.with_revision(spec.name, spec)
        if spec.retrain_of is not None or not review.standing:
            return spec.model_copy(update={"retrain_of": None}), review.warnings()
        for decision in spec.decisions:
            review.standing.add(decision)
        return spec.model_copy(update={"decisions": list(review.standing)}), review.warnings()

    def keep(self, spec: JobSpec) -> None:
        """Add a successful job's own decisions. A review that has not begun will begin with them anyway."""
        if spec.name and spec.decisions and spec.retrain_of is None and self._open(spec.name):
            self.add(spec.name, spec, ReviewChange(decisions=spec.decisions))

    def names_trained_on(self, dataset_id: str) -> set[str]:
        models = self._models.records
        return {model.name for _, model in models.scan(models.names(), dataset_id) if model}

    def preserve(self, name: str) -> None:
        """Call before deleting one of the name's versions or tables, which a review that has not begun needs."""
        self._open(name)

    def forget(self, name: str) -> None:
        self._log(name).delete()

    def erase(self, dataset_id: str) -> None:
        """Remove what was decided on a table whose models are gone. What applies to other tables moves to those."""
        models = self._models.records
        for name in {model.name for model in models.find_all(models.names()).values()}:
            log = self._log(name)
            origins = log.origins.find_all(log.origins.names())
            if erased := {key for key, origin in origins.items() if origin.dataset_id == dataset_id}:
                tables = {(each.spec.dataset_id, each.spec.target): each for each in self.versions(name)}.values()
                left = [each for each in tables if self._datasets.records.exists(each.spec.dataset_id)]
                standings = [(model, self.of(model).standing) for model in left]
                for model, standing in standings:
                    self._restate(model, standing)
                log.erase(erased)
                for model, standing in standings:  # what was taken back on the erased table has now come back
                    self._restate(model, standing)

    def _restate(self, model: ModelRecord, standing: Standing) -> None:
        now = self.of(model).standing
        self.add(model.name, model.spec, ReviewChange(undo=[*now.findings, *now.rows()], decisions=list(standing)))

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
        for spec, change in self._held_by_versions(name):
            try:
                changes.append(self._logged(log, spec, change, self._datasets.records.find(spec.dataset_id)))
            except DamagedError:
                changes.append(self._logged(log, spec, change, None))
        return log.begin(changes) if changes else None

    def _held_by_versions(self, name: str) -> Iterator[tuple[JobSpec, ReviewChange]]:
        """In order of time: what each version was trained with, and the changes that 0.1.0 stored beside it."""
        histories = []
        for model in reversed(self.versions(name)):
            stored = Records(self._store, f"{FOLDER}/{model.id}", ReviewChange)
            changes = {model.job_id: None, **stored.find_all(stored.names())}
            histories.append([(key.rpartition("_")[2], model.spec, change) for key, change in changes.items()])
        seen: set[tuple[str, str]] = set()
        for _, spec, change in heapq.merge(*histories, key=lambda event: event[0]):
            made = {(spec.dataset_id, each.model_dump_json()): each for each in (change or spec).decisions}
            if change is not None:
                yield spec, change
            elif new := [each for key, each in made.items() if key not in seen]:  # a retrain's copies may be stale
                yield spec, ReviewChange(decisions=new)
            seen.update(made)

    def _logged(self, log: ReviewLog, spec: JobSpec, change: ReviewChange, dataset: Dataset | None) -> Logged:
        columns = tuple(sorted({column.name for column in dataset.columns} - set(spec.ignore))) if dataset else ()
        origin = Origin(dataset_id=spec.dataset_id, target=spec.target, id_column=spec.id_column, columns=columns)
        keys = keys_of(change, origin, partial(self._index, spec.dataset_id)) if dataset else {}
        return Logged(change=change, origin=log.name_origin(origin), keys=keys)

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
