"""Everything in one store, and the rules that span its parts."""

from contextlib import suppress

from chowline.core.phrases import quote
from chowline_schemas.batches import BatchSpec
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import ModelRecord, Pin
from chowline_schemas.settings import Settings
from chowline_workers.errors import ConflictError, DamagedError
from chowline_workers.storage.datasets import Datasets
from chowline_workers.storage.drafts import Drafts
from chowline_workers.storage.gates import Gates
from chowline_workers.storage.history import Histories, event
from chowline_workers.storage.jobs import JobRecord, Jobs
from chowline_workers.storage.keys import Keys
from chowline_workers.storage.lock import locked
from chowline_workers.storage.models import Models
from chowline_workers.storage.parts import Parts
from chowline_workers.storage.request_keys import RequestKey
from chowline_workers.storage.reviews import Reviews
from chowline_workers.storage.rulebooks import Rulebooks
from chowline_workers.storage.store import Store


class Catalog:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.datasets = Datasets(self.store)
        self.histories = Histories(self.store)
        self.models = Models(self.store, self.histories, settings.text_models)
        self.gates = Gates(self.store, self.models, self.datasets)
        self.rulebooks = Rulebooks(self.store, self.models, self.histories)
        self.drafts = Drafts(self.store, self.models, self.gates, self.rulebooks, self.histories)
        self.reviews = Reviews(self.store, self.models, self.datasets)
        self.parts = Parts(self.store, self.datasets)
        self.jobs = Jobs(self.store, self.models, self.drafts, self.parts, self.histories)
        self.keys = Keys(self.store)

    def __reduce__(self) -> tuple[type["Catalog"], tuple[Settings]]:
        """Sent to a child process, a catalog opens the same store there."""
        return Catalog, (self.settings,)

    def test_table_of(self, name: str) -> str | None:
        """The table that the name remembers, unless that dataset has been deleted."""
        test_id = self.gates.last_table(name)
        return test_id if test_id and self.datasets.records.exists(test_id) else None

    def serving(self, name: str) -> Pin:
        return self.pin_of(self.models.resolve(name))

    def pin_of(self, record: ModelRecord) -> Pin:
        name, pin, gated, test_table = record.name, self.models.pin_on(record), True, None
        with suppress(DamagedError):
            gated, test_table = self.gates.last_table(name) is not None, self.test_table_of(name)
        return Pin(
            name=name,
            version=record.version,
            model_id=record.id,
            pinned=pin is not None,
            by=pin.by if pin else None,
            pinned_at=pin.at if pin else None,
            gated=gated,
            test_dataset_id=test_table,
            held_back=[version for version in self.models.held_back(name) if version.model_id != record.id],
        )

    def add_job(self, spec: JobSpec | BatchSpec, request: RequestKey | None, by: str) -> JobRecord:
        """With its name's test table, if it gives none. The name takes the job's own only when that succeeds."""
        with locked(self.store):
            if isinstance(spec, BatchSpec):
                self.datasets.records.require(spec.dataset_id)
                self.models.records.require(spec.model_id)
                return self.jobs.add(spec, request, by)
            given = spec.test_dataset_id
            if spec.name and spec.target and not given:
                spec = spec.model_copy(update={"test_dataset_id": self.test_table_of(spec.name)})
            for dataset_id in spec.dataset_ids:
                self.datasets.records.require(dataset_id)
            return self.jobs.add(spec, request, by, given)

    def names_that_used(self, dataset_id: str) -> set[str]:
        return {model.name for _, model in self.models.outlines.scan(self.models.records.names(), dataset_id) if model}

    def delete_dataset(self, dataset_id: str, by: str | None = None) -> None:
        self.datasets.records.require(dataset_id)
        names = self.names_that_used(dataset_id)
        for name in names:
            with suppress(DamagedError):
                self.reviews.preserve(name)
        with locked(self.store):
            self.datasets.records.require(dataset_id)
            self.check_unneeded(dataset_id)
            dataset = self.datasets.records.find_all([dataset_id]).get(dataset_id)
            named = f"Its name was {quote(dataset.name)}." if dataset and dataset.name else ""
            for name in names:
                deletion = event("deletion", by, "Deleted a table.", named, [dataset_id], dataset_id=dataset_id)
                self.histories.add(name, deletion)
            self.datasets.delete(dataset_id)

    def check_unneeded(self, *dataset_ids: str) -> None:
        for job in self.jobs.outlines.find_all(self.jobs.open_ids()).values():
            if set(dataset_ids).intersection(job.spec.dataset_ids):
                raise ConflictError(f"The job `{job.id}` needs this dataset. Wait for it, or cancel it, first.")

    def delete_model(self, reference: str, by: str | None = None) -> None:
        model_id = self.models.id_of(reference)
        record = self.models.outlines.find_all([model_id]).get(model_id)
        if record:
            with suppress(DamagedError):
                self.reviews.preserve(record.name)
        self.models.delete(model_id, by)
        self.reviews.delete(model_id)
        if record and not self.models.has_versions(record.name):
            self.gates.forget(record.name)
            self.reviews.forget(record.name)
            self.rulebooks.forget(record.name)
