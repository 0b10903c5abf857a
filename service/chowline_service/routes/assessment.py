"""Proving a version on labelled rows."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query, Request, Response

from chowline.encoding.rows.inputs import from_body
from chowline.reporting.changes import list_changes
from chowline.tables.table import Table
from chowline_schemas.evaluation import METRICS, Evaluation, MetricDefinition, PairedTest, VersionComparison
from chowline_schemas.models import ModelRecord
from chowline_schemas.tables import ReadOptions
from chowline_service.routes.parameters import REFERENCE, Reference, Service
from chowline_service.routes.row_bodies import query_of, takes_rows
from chowline_service.served import Served
from chowline_service.services import services_of
from chowline_workers.errors import ConflictError, DamagedError
from chowline_workers.gate import learned_by
from chowline_workers.storage.catalog import Catalog

router = APIRouter(tags=["evaluation"])

Other = Annotated[str, Query(description=f"The version to compare with. {REFERENCE}")]
TestTable = Annotated[str | None, Query(description="A labelled table; unset, the versions' test table.")]


@router.post("/models/{model}/evaluate", response_model=Evaluation, openapi_extra=takes_rows(ReadOptions))
async def evaluate(request: Request) -> Response:
    """The model's metrics on rows that have their labels, sent in any form that `/predict` takes."""
    respond = partial(_evaluate, query_of(request, ReadOptions()))
    return await services_of(request).serving.answer(request, request.path_params["model"], respond, quick=False)


def _evaluate(query: ReadOptions, served: Served, body: bytes) -> bytes:
    return served.model.evaluate(from_body(body, served.limits, query)).model_dump_json().encode()


@router.get("/models/{model}/comparison")
async def compare(model: Reference, other: Other, services: Service, dataset_id: TestTable = None) -> VersionComparison:
    """What differs between two versions, and whether this one does clearly better or worse on the same rows."""
    catalog = services.catalog
    this, that = await services.serving.find(model), await services.serving.find(other)
    changes = list_changes(this.record, that.record, this.model.findings(), that.model.findings())
    if dataset_id is not None:
        await run_sync(catalog.datasets.records.get, dataset_id)
    elif (dataset_id := await run_sync(_test_table, catalog, this, that)) is None:
        return VersionComparison(changes=changes, dataset_id=None, test=None)
    table = await run_sync(catalog.datasets.table_file, dataset_id)
    test = await services.offload.in_process(_test, catalog, this.record, that.record, dataset_id, table)
    return VersionComparison(changes=changes, dataset_id=dataset_id, test=test)


def _test_table(catalog: Catalog, *versions: Served) -> str | None:
    """The name's present test table, or else one that a version was tested on, if it is still stored."""
    records = [each.record for each in versions]
    if len({(record.target, record.task) for record in records}) > 1:
        return None
    with suppress(DamagedError):
        if present := catalog.test_table_of(records[0].name):
            return present
    tested_on = (record.gate.test_dataset_id for record in records if record.gate and record.gate.test_dataset_id)
    return next(filter(catalog.datasets.records.find, tested_on), None)


def _test(catalog: Catalog, this: ModelRecord, other: ModelRecord, dataset_id: str, table: Path) -> PairedTest:
    """Rows are called test rows only if it is known that neither version learned from them."""
    rows = Table.load(table)
    test = catalog.models.load(this).compare(catalog.models.load(other), rows)
    caveats = []
    for record in (this, other):
        learned = None
        with suppress(ConflictError):
            learned = learned_by(record, rows, catalog, lambda each: Table.load(catalog.datasets.table_file(each)))
        version = f"Version {record.version}" + ("" if this.name == other.name else f" of `{record.name}`")
        if learned is None and not (record.gate and record.gate.test_dataset_id == dataset_id):
            caveats.append(f"{version} may have learned from them: its own table can no longer be read.")
        elif learned is not None and learned.any():
            caveats.append(f"{version} learned from {learned.sum():,} of them, which flatters it.")
    if caveats:
        test.text = " ".join([test.text.replace("test row", "row", 1), *caveats])
    return test


@router.get("/metric-definitions")
def list_metric_definitions() -> dict[str, MetricDefinition]:
    """Each metric's title and meaning."""
    return METRICS
