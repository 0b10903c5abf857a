"""Everything in one store, and the rules that span its parts."""

from chowline_schemas.settings import Settings
from chowline_workers.errors import ConflictError
from chowline_workers.storage.datasets import Datasets
from chowline_workers.storage.jobs import Jobs
from chowline_workers.storage.models import Models
from chowline_workers.storage.reviews import Reviews
from chowline_workers.storage.store import Store


class Catalog:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.datasets = Datasets(self.store)
        self.models = Models(self.store)
        self.reviews = Reviews(self.store)
        self.jobs = Jobs(self.store, self.models)

    def __reduce__(self) -> tuple[type["Catalog"], tuple[Settings]]:
        """Sent to a child process, a catalog opens the same store there."""
        return Catalog, (self.settings,)

    def delete_dataset(self, dataset_id: str) -> None:
        self.datasets.records.get(dataset_id)
        for job in self.jobs.records.find_all(self.jobs.open_ids()).values():
            if job.spec.dataset_id == dataset_id:
                raise ConflictError(f"The job `{job.id}` needs this dataset. Wait for it, or cancel it, first.")
        self.datasets.delete(dataset_id)

    def delete_model(self, reference: str) -> None:
        model = self.models.resolve(reference)
        self.models.delete(model)
        self.reviews.delete(model.id)
