"""Finds and deletes everything that quotes a table, whether or not its dataset still exists."""

from contextlib import suppress

from chowline_schemas.models import Traces
from chowline_workers.errors import NotFoundError
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.ids import is_id


def find_traces(catalog: Catalog, dataset_id: str) -> Traces:
    traces = Traces(datasets=[], models=[], jobs=[])
    if is_id(dataset_id) and dataset_id.startswith("ds_"):
        traces = _traces(catalog, dataset_id)
    if not (traces.datasets or traces.models or traces.jobs):
        catalog.datasets.records.require(dataset_id)
    return traces


def erase(catalog: Catalog, dataset_id: str) -> None:
    """If this is cut off, it can be repeated."""
    traces = find_traces(catalog, dataset_id)
    for model_id in traces.models:
        catalog.models.check_unpinned(model_id)
    catalog.check_unneeded(dataset_id, *traces.datasets)
    for table in (*traces.datasets, dataset_id):
        _erase_one(catalog, table)


def _erase_one(catalog: Catalog, dataset_id: str) -> None:
    with suppress(NotFoundError):
        catalog.delete_dataset(dataset_id)
    for model_id in _models(catalog, dataset_id):  # only now, when no more can be made
        with suppress(NotFoundError):
            catalog.delete_model(model_id)
    for job_id in _jobs(catalog, dataset_id):
        with suppress(NotFoundError):
            catalog.jobs.delete(job_id)
    catalog.reviews.erase(dataset_id)


def _traces(catalog: Catalog, dataset_id: str) -> Traces:
    """This reads every record. A damaged one counts if the id can still be seen in it."""
    datasets = catalog.datasets.records
    mentions = datasets.scan(datasets.names(), dataset_id)
    copies = [key for key, each in mentions if key != dataset_id and (each is None or dataset_id in each.made_from)]
    tables = (dataset_id, *copies)
    return Traces(
        datasets=copies,
        models=sorted(model_id for table in tables for model_id in _models(catalog, table)),
        jobs=sorted({job_id for table in tables for job_id in _jobs(catalog, table)}),
    )


def _models(catalog: Catalog, dataset_id: str) -> list[str]:
    models = catalog.models.records.scan(catalog.models.records.names(), dataset_id)
    return [key for key, model in models if model is None or model.spec.dataset_id == dataset_id]


def _jobs(catalog: Catalog, dataset_id: str) -> list[str]:
    jobs = catalog.jobs.records.scan(catalog.jobs.records.names(), dataset_id)
    return [key for key, job in jobs if job is None or dataset_id in job.spec.dataset_ids]
