"""Finds and deletes everything that quotes a table, whether or not its dataset still exists.

This reads every record. A damaged one counts if the id can still be seen in it.
"""

from contextlib import suppress

from chowline_schemas.models import Traces
from chowline_workers.errors import NotFoundError
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.history import event
from chowline_workers.storage.ids import is_id


def find_traces(catalog: Catalog, dataset_id: str) -> Traces:
    traces = _traces(catalog, dataset_id)
    if not _has_any(traces):
        catalog.datasets.records.require(dataset_id)
    return traces


def erase(catalog: Catalog, dataset_id: str, by: str) -> None:
    """If this is cut off, it can be repeated."""
    traces = _traces(catalog, dataset_id)
    for model_id in traces.models:
        catalog.models.check_unpinned(model_id)
    catalog.check_unneeded(dataset_id, *traces.datasets)
    found = _has_any(traces) or catalog.datasets.records.exists(dataset_id)
    with suppress(NotFoundError):
        catalog.delete_dataset(dataset_id, by)
    # The copies are looked for again now that no more can be made. The table itself is last, for the sake of a repeat.
    for table in (*catalog.datasets.copies_of(dataset_id), dataset_id):
        found |= _erase_one(catalog, table, by)
    if not found:
        catalog.datasets.records.require(dataset_id)


def _erase_one(catalog: Catalog, dataset_id: str, by: str) -> bool:
    """Returns whether a review, a rule or a history quoted it."""
    with suppress(NotFoundError):
        catalog.delete_dataset(dataset_id, by)
    for name in catalog.names_that_used(dataset_id):
        erasure = event("deletion", by, "Erased a table, and all that was made from it.", dataset_id=dataset_id)
        catalog.histories.add(name, erasure, once=dataset_id.replace("ds", "erasure", 1))
    trained, tested = _models(catalog, dataset_id)  # only now, when no more can be made
    for model_id in trained:
        with suppress(NotFoundError):
            catalog.delete_model(model_id, by)
    for model_id in tested:
        catalog.models.erase_test_figures(model_id)
    for job_id in _jobs(catalog, dataset_id):
        with suppress(NotFoundError):
            catalog.jobs.delete(job_id, by)
    return (
        catalog.reviews.erase(dataset_id)
        | catalog.rulebooks.erase(dataset_id, by)
        | catalog.histories.erase(dataset_id)
    )


def _traces(catalog: Catalog, dataset_id: str) -> Traces:
    if not (is_id(dataset_id) and dataset_id.startswith("ds_")):
        catalog.datasets.records.require(dataset_id)  # refuses it
    copies = catalog.datasets.copies_of(dataset_id)
    tables = (dataset_id, *copies)
    trained, tested = (
        set[str]().union(*part) for part in zip(*(_models(catalog, each) for each in tables), strict=True)
    )
    return Traces(
        datasets=list(filter(catalog.datasets.records.exists, copies)),
        models=sorted(trained),
        jobs=sorted({job_id for table in tables for job_id in _jobs(catalog, table)}),
        tested=sorted(tested - trained),
    )


def _has_any(traces: Traces) -> bool:
    return any(ids for _, ids in traces)


def _models(catalog: Catalog, dataset_id: str) -> tuple[list[str], list[str]]:
    """Those that were trained on it, and those that were tested on it."""
    models = dict(catalog.models.outlines.scan(catalog.models.records.names(), dataset_id))
    return (
        [key for key, model in models.items() if model is None or model.spec.dataset_id == dataset_id],
        [key for key, model in models.items() if model and model.gate and model.gate.test_dataset_id == dataset_id],
    )


def _jobs(catalog: Catalog, dataset_id: str) -> list[str]:
    jobs = catalog.jobs.outlines.scan(catalog.jobs.records.names(), dataset_id)
    return [key for key, job in jobs if job is None or dataset_id in job.spec.dataset_ids]
