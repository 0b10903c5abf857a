"""What the routes work with."""

from collections.abc import Callable

from fastapi import Request

from chowline_schemas.settings import Settings
from chowline_service.access.keyring import Keyring
from chowline_service.access.reach import Owners
from chowline_service.metrics import PrometheusMetrics
from chowline_service.news import News
from chowline_service.offload import Offload
from chowline_service.serving import Serving
from chowline_workers.budget import Budget, within_budget
from chowline_workers.dispatch import Dispatch
from chowline_workers.storage.catalog import Catalog


class Services:
    def __init__(self, settings: Settings, news: News) -> None:
        self.upload_limits = settings.upload_limits  # the budget lowers only what may be held at once
        self.settings = settings = within_budget(settings)
        self.budget = Budget.of(settings)
        self.catalog = Catalog(settings)
        self.dispatch = Dispatch(self.catalog)
        self.offload = Offload(self.budget, self.catalog.store.scratch)
        self.catalog.reviews.tables.run_by_size = self.offload.from_thread
        self.metrics = PrometheusMetrics(self.dispatch)
        self.serving = Serving(self.catalog, self.offload, self.metrics, news)
        self.keyring = Keyring(self.catalog.keys, news)
        self.owners = Owners(self.catalog)
        self.is_stopping: Callable[[], bool] = lambda: False


def services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services
