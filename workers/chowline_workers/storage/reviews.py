"""Each name's review, as it applies to any of the name's tables."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from threading import Lock
from typing import Any

from chowline.review.followed import Followed
from chowline.review.following import Follower
from chowline.review.layers import root_of
from chowline.review.origin import Origin, keys_of
from chowline.review.seen_rows import reworded
from chowline.review.standing import Standing
from chowline_schemas.datasets import Dataset
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import ModelRecord
from chowline_schemas.review import Decision, ReviewChange
from chowline_workers.errors import DamagedError
from chowline_workers.storage.datasets import Datasets
from chowline_workers.storage.ids import digest, time_of
from chowline_workers.storage.lock import locked
from chowline_workers.storage.models import Models
from chowline_workers.storage.records import Records
from chowline_workers.storage.review_changes import (
    as_logged,
    check_withdrawn,
    spared_by,
    unmatched_findings,
    unmatched_rows,
)
from chowline_workers.storage.review_log import FOLDER, Edition, Entry, Logged, ReviewLog
from chowline_workers.storage.review_tables import ReviewTables
from chowline_workers.storage.sightings import as_seen, lacks_seen
from chowline_workers.storage.store import Store

CACHED_READINGS = 64
ALL_VERSIONS = 2**31


@dataclass(frozen=True, slots=True)
class Step:
    """A change, as far as it took effect on one table, and in that table's row numbers."""

    change: ReviewChange
    by: str | None
    at: datetime
    origin: str
    place: tuple[str, int]  # its entry, and its position there
    spared: dict[str, list[datetime]]


@dataclass
class _Reading:
    """How far a log has been read, for one table."""

    log: ReviewLog
    edition: Edition
    follower: Follower
    only: str | None = None  # a deleted or damaged dataset, in which the rows of others cannot be looked for
    entries: int = 0
    unseen: int = 0  # decisions on findings that lack `seen`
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
            return review, f"{self.edition.id}-{self.entries}-{len(self.unreadable)}"

    def skipped_what_is_now_restored(self) -> bool:
        return any(records.find_all([name]) for records, name in list(self.unreadable.values()))

    def _apply(self, name: str, entry: Entry) -> None:
        self.origins |= self.log.origins.find_all({each.origin for each in entry.changes} - self.origins.keys())
        for position, each in enumerate(entry.changes):
            if (origin := self.origins.get(each.origin)) is None:
                self._skip(self.log.origins, each.origin)
            elif self.only in (None, origin.dataset_id):
                at = each.at or time_of(entry.id)
                change = self.follower.apply(each.change, origin, each.keys, at, each.spared)
                self.unseen += sum(map(lacks_seen, each.change.decisions))
                # Erasure leaves a copy of a change for each other table, and several of them may apply to this one.
                repeated = any((last.at, last.change) == (at, change) for last in self.steps[-1:])
                if (change.decisions or change.undo) and not repeated:
                    self.steps.append(Step(change, each.by, at, each.origin, (name, position), each.spared))

    def _skip(self, records: Records[Any], name: str) -> None:
        self.unreadable[records.key(name)] = records, name


class Reviews:
    def __init__(self, store: Store, models: Models, datasets: Datasets) -> None:
        self._store, self._models, self._datasets = store, models, datasets
        self._reading = lru_cache(CACHED_READINGS)(self._new_reading)
        self._supply_seen_once = lru_cache(CACHED_READINGS)(lambda name, *_: self._supply_seen(name))
        self.tables = ReviewTables(datasets)

    def of(self, model: ModelRecord) -> Followed:
        """The review of this model's name, on its table."""
        return self.with_revision(model.name, model.spec)[0]

    def with_revision(self, name: str, spec: JobSpec) -> tuple[Followed, str]:
        """The name's review on the spec's table, and a text that differs after each change."""
        if (reading := self._read(name, spec)) is None:
            return Followed(Standing(spec.target), Standing(spec.target)), ""
        return reading.review()

    def steps(self, model: ModelRecord) -> tuple[list[Step], list[str]]:
        """How the review of this model's table came about, oldest first; and the files that cannot be read."""
        reading = self._read(model.name, model.spec)
        return (list(reading.steps), list(reading.unreadable)) if reading else ([], [])

    def _read(self, name: str, spec: JobSpec) -> _Reading | None:
        """Not under the store's lock."""
        reading = self._read_as_stored(name, spec)
        if reading and reading.unseen:
            self._supply_seen_once(name, reading.edition, reading.unseen, *self._models.ids(name))
            return self._read_as_stored(name, spec)
        return reading

    def _read_as_stored(self, name: str, spec: JobSpec) -> _Reading | None:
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
        follower = self.tables.follower(spec.dataset_id, columns, Standing.of(spec))
        return _Reading(log, edition, follower, only=spec.dataset_id).catch_up()

    def add(self, name: str, spec: JobSpec, change: ReviewChange, by: str | None = None) -> None:
        """Record a change whose rows are those of the spec's table."""
        log = self._log(name)
        edition = self._open(name) or log.begin([])
        dataset, now = self._datasets.require(spec.dataset_id), datetime.now(UTC)
        reading = self._read(name, spec) or self._reading(name, edition, spec.dataset_id, spec.target)
        logged = self._logged(log, spec, as_logged(change), dataset, by, now)
        with locked(self._store):  # so that an erasure or another's decision comes wholly before or after
            self._datasets.require(spec.dataset_id)
            review, _ = reading.catch_up().review()
            check_withdrawn(change, review)
            logged.spared = spared_by(change, review)
            earlier = [
                Logged(
                    change=ReviewChange(undo=[key]), origin=logged.origin, keys={}, by=by, at=now, spared={key: kept}
                )
                for key, kept in unmatched_findings(change, review)
            ]
            for source, undoing in unmatched_rows(change, review):
                keys = {source.row: source.key} if source.key else {}
                earlier.append(Logged(change=undoing, origin=log.name_origin(source.origin), keys=keys, by=by, at=now))
            log.append([*earlier, logged], reading.entries)

    def for_job(self, spec: JobSpec) -> tuple[JobSpec, list[str]]:
        """The spec to train with, which has the decisions of the name's review and then its own; and warnings."""
        if spec.name is None:
            return spec, []
        reading, now = self._read(spec.name, spec), datetime.now(UTC)
        self._reading.cache_clear()  # the fit needs the memory, and this reading is no longer shared
        review = reading.review()[0] if reading else Followed(Standing(spec.target), Standing(spec.target))
        held = review.held if spec.retrain_of else {}  # a retrain has the review as it stood, in brief

        def whole(decision: Decision) -> Decision:
            if stood := held.get((decision.finding or "", decision.action)):
                return decision.model_copy(update={"seen": stood.seen})
            return as_seen(self._models, spec.name or "", spec.dataset_id, spec.target, now, decision)

        decisions = list(map(whole, spec.decisions))
        if reading and review.standing and not spec.retrain_of:
            own = Origin(dataset_id=spec.dataset_id, target=spec.target, id_column=None, columns=())
            reading.follower.apply(ReviewChange(decisions=decisions), own, {}, now, {})
            decisions = list(reading.review()[0].standing)
        return spec.model_copy(update={"decisions": decisions, "retrain_of": None}), review.warnings()

    def keep(self, spec: JobSpec, by: str | None) -> None:
        """Add a successful job's own decisions. A review that has not begun will begin with them anyway."""
        if spec.name and spec.decisions and spec.retrain_of is None and self._open(spec.name):
            self.add(spec.name, spec, ReviewChange(decisions=spec.decisions), by)

    def preserve(self, name: str) -> None:
        """Call before deleting one of the name's versions or tables, which its review may still need."""
        if self._open(name):
            self._supply_seen(name)

    def _supply_seen(self, name: str) -> None:
        """Store `seen`, and its rows' keys, with each decision on a finding that lacks it and can be given it."""
        log = self._log(name)
        for number, entry in log.entries.scan(log.entries.names(), '"finding":'):
            if entry:
                changes = [self._with_seen(name, log, each, each.at or time_of(entry.id)) for each in entry.changes]
                if changes != entry.changes:
                    with locked(self._store):
                        log.amend(number, entry, changes)

    def _with_seen(self, name: str, log: ReviewLog, logged: Logged, at: datetime) -> Logged:
        if (origin := log.origins.find_all([logged.origin]).get(logged.origin)) is None:
            return logged
        supply = partial(as_seen, self._models, name, origin.dataset_id, origin.target, at)
        if (decisions := list(map(supply, logged.change.decisions))) == logged.change.decisions:
            return logged
        change, keys = logged.change.model_copy(update={"decisions": decisions}), logged.keys
        if origin.columns and self._datasets.records.exists(origin.dataset_id):
            with suppress(DamagedError):
                keys = keys_of(change, origin, partial(self.tables.index, origin.dataset_id))
        return logged.model_copy(update={"change": change, "keys": keys})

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
        if (reading := self._read_as_stored(name, spec)) is None or reading.only:
            return
        standing, dataset = reading.review()[0].standing, self._datasets.require(spec.dataset_id)
        said = {(root_of(key), each.action) for key, each in standing.findings.items()}

        def upheld(decision: Decision) -> Decision | None:
            if decision.finding is None:
                return standing.upheld(decision)
            return reworded(decision) if (root_of(decision.finding), decision.action) in said else None

        for step in reading.steps:
            if step.origin in erased:
                decisions = [part for each in step.change.decisions if (part := upheld(each))]
                change = step.change.model_copy(update={"decisions": decisions})
                logged = self._logged(reading.log, spec, change, dataset, step.by, step.at)
                yield step.place, logged.model_copy(update={"spared": step.spared})

    def delete(self, model_id: str) -> None:
        """Delete what 0.1.0 stored for one version."""
        self._store.delete_folder(f"{FOLDER}/{model_id}")

    def versions(self, name: str) -> list[ModelRecord]:
        """Those that share the name's review, newest first."""
        return self._models.page(ALL_VERSIONS, 0, name).items

    def _open(self, name: str) -> Edition | None:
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
        sample = self.tables.sample(spec.dataset_id, spec.id_column, columns) if dataset and spec.id_column else None
        origin = Origin(
            dataset_id=spec.dataset_id, target=spec.target, id_column=spec.id_column, columns=columns, sample=sample
        )
        keys = keys_of(change, origin, partial(self.tables.index, spec.dataset_id)) if dataset else {}
        return Logged(change=change, origin=log.name_origin(origin), keys=keys, by=by, at=at)

    def _new_reading(self, name: str, edition: Edition, dataset_id: str, target: str) -> _Reading:
        columns = [column.name for column in self._datasets.require(dataset_id).columns]
        return _Reading(self._log(name), edition, self.tables.follower(dataset_id, columns, Standing(target)))

    def _log(self, name: str) -> ReviewLog:
        return ReviewLog(self._store, digest(name))
