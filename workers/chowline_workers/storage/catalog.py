"""Everything in one store, and the rules that span its parts."""

from contextlib import suppress

from pydantic import BaseModel

from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import ModelRecord, Pin, Traces
from chowline_schemas.settings import Settings
from chowline_workers.errors import ConflictError, DamagedError, NotFoundError
from chowline_workers.storage.datasets import Datasets
from chowline_workers.storage.ids import digest, is_id
from chowline_workers.storage.jobs import JobRecord, Jobs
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
            self.reviews.preserve(name)
        with locked(self.store):
            self.datasets.records.require(dataset_id)
            for job_id, job in self.jobs.records.scan(self.jobs.open_ids(), dataset_id):
                if job and dataset_id in job.spec.dataset_ids:
                    raise ConflictError(f"The job `{job_id}` needs this dataset. Wait for it, or cancel it, first.")
            self.datasets.delete(dataset_id)

    def traces(self, dataset_id: str) -> Traces:
        """What quotes a table, whether or not the dataset still exists. This reads every model's and job's record."""
        if not (is_id(dataset_id) and dataset_id.startswith("ds_")):
            self.datasets.records.require(dataset_id)
        models = self.models.records.scan(self.models.records.names(), dataset_id)
        jobs = self.jobs.records.scan(self.jobs.records.names(), dataset_id)
        traces = Traces(
            models=[key for key, model in models if model is None or dataset_id in model.spec.training_dataset_ids],
            jobs=[key for key, job in jobs if job is None or dataset_id in job.spec.dataset_ids],
        )
        if not (traces.models or traces.jobs):
            self.datasets.records.require(dataset_id)
        return traces

    def erase_dataset(self, dataset_id: str) -> None:
        """Delete a table and all its traces. If that is cut off, it can be repeated."""
        for model_id in self.traces(dataset_id).models:
            self.models.check_unpinned(model_id)
        for copy_id, copy in self.datasets.records.scan(self.datasets.records.names(), dataset_id):
            if copy and dataset_id in copy.made_from:
                with suppress(NotFoundError):
                    self.erase_dataset(copy_id)
        with suppress(NotFoundError):
            self.delete_dataset(dataset_id)
        with suppress(NotFoundError):
            traces = self.traces(dataset_id)  # again, now that no more can be made
            for model_id in traces.models:
                with suppress(NotFoundError):
                    self.delete_model(model_id)
            for job_id in traces.jobs:
                with suppress(NotFoundError):
                    self.jobs.delete(job_id)
        self.reviews.erase(dataset_id)

    def delete_model(self, reference: str) -> None:
        model_id = self.models.id_of(reference)
        record = self.models.records.find_all([model_id]).get(model_id)
        if record:
            self.reviews.preserve(record.name)
        self.models.delete(model_id)
        self.reviews.delete(model_id)
        if record and not self.models.has_versions(record.name):
            self._test_tables.delete(digest(record.name))
            self.reviews.forget(record.name)
