"""Everything in one store, and the rules that span its parts."""

from contextlib import suppress

from pydantic import BaseModel

from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import ModelRecord, Pin
from chowline_schemas.settings import Settings
from chowline_workers.errors import ConflictError, DamagedError
from chowline_workers.storage.datasets import Datasets
from chowline_workers.storage.ids import digest
from chowline_workers.storage.jobs import JobRecord, Jobs
from chowline_workers.storage.keys import Keys
from chowline_workers.storage.lock import locked
from chowline_workers.storage.models import Models, name_of
from chowline_workers.storage.records import Records
from chowline_workers.storage.request_keys import RequestKey
from chowline_workers.storage.reviews import Reviews
from chowline_workers.storage.store import Store

TEST_TABLES = "test-tables"


class GateTable(BaseModel):
    dataset_id: str


class Catalog:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.datasets = Datasets(self.store)
        self.models = Models(self.store)
        self.reviews = Reviews(self.store, self.models, self.datasets)
        self.jobs = Jobs(self.store, self.models)
        self.keys = Keys(self.store)
        self._test_tables = Records(
            self.store, TEST_TABLES, GateTable, "choice of a test table", "Give `test_dataset_id` again."
        )

    def __reduce__(self) -> tuple[type["Catalog"], tuple[Settings]]:
        """Sent to a child process, a catalog opens the same store there."""
        return Catalog, (self.settings,)

    def test_table_of(self, name: str) -> str | None:
        """The last `test_dataset_id` that was given under the name, unless that dataset has been deleted."""
        table = self._test_tables.find(digest(name))
        return table.dataset_id if table and self.datasets.records.exists(table.dataset_id) else None

    def serving(self, name: str) -> Pin:
        record = self.models.resolve(name)
        return self.pin_of(record, self.models.is_pinned(record))

    def pin_of(self, record: ModelRecord, pinned: bool) -> Pin:
        name, test_table = record.name, None
        with suppress(DamagedError):
            test_table = self.test_table_of(name)
        return Pin(
            name=name,
            version=record.version,
            model_id=record.id,
            pinned=pinned,
            test_dataset_id=test_table,
            held_back=[version for version in self.models.held_back(name) if version.model_id != record.id],
        )

    def add_job(self, spec: JobSpec, request: RequestKey | None) -> JobRecord:
        with locked(self.store):
            for dataset_id in spec.dataset_ids:
                self.datasets.records.require(dataset_id)
            job = self.jobs.add(spec, request)
            if spec.test_dataset_id:
                self._test_tables.write(digest(name_of(job.id, spec)), GateTable(dataset_id=spec.test_dataset_id))
        return job

    def delete_dataset(self, dataset_id: str) -> None:
        self.datasets.records.require(dataset_id)
        for name in self.reviews.names_trained_on(dataset_id):
            with suppress(DamagedError):
                self.reviews.preserve(name)
        with locked(self.store):
            self.datasets.records.require(dataset_id)
            self.check_unneeded(dataset_id)
            self.datasets.delete(dataset_id)

    def check_unneeded(self, *dataset_ids: str) -> None:
        for job in self.jobs.records.find_all(self.jobs.open_ids()).values():
            if set(dataset_ids).intersection(job.spec.dataset_ids):
                raise ConflictError(f"The job `{job.id}` needs this dataset. Wait for it, or cancel it, first.")

    def delete_model(self, reference: str) -> None:
        model_id = self.models.id_of(reference)
        record = self.models.records.find_all([model_id]).get(model_id)
        if record:
            with suppress(DamagedError):
                self.reviews.preserve(record.name)
        self.models.delete(model_id)
        self.reviews.delete(model_id)
        if record and not self.models.has_versions(record.name):
            self._test_tables.delete(digest(record.name))
            self.reviews.forget(record.name)
