"""The row report, a person's verdicts on it, and training again with those verdicts."""

from functools import partial
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query, Request, Response

from chowline.reporting.report_file import report_page
from chowline.training import check_training
from chowline_schemas.jobs import Job, JobSpec
from chowline_schemas.models import ModelRecord
from chowline_schemas.pages import Page
from chowline_schemas.report import ReasonKind
from chowline_schemas.review import Decision, ReviewChange, ReviewedRow
from chowline_service import tablework
from chowline_service.routes.jobs import submit
from chowline_service.routes.parameters import DEFAULT_LIMIT, IdempotencyKey, Limit, Offset, Service, StoredModel
from chowline_service.web.bodies import JsonRoute
from chowline_service.web.files import file_response
from chowline_service.web.openapi import download
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.models import REPORT_FILE

router = APIRouter(tags=["review"], route_class=JsonRoute)

_MEDIA_TYPES: dict[tablework.TableFormat, str] = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}

Flagged = Annotated[bool | None, Query(description="Only flagged rows, or only the others.")]
Kind = Annotated[ReasonKind | None, Query(description="Only rows flagged for this kind of reason.")]
Decided = Annotated[bool, Query(description="Only rows on which the review has a decision.")]
Cells = Annotated[bool, Query(description="Include each row's cells, which needs the dataset.")]


@router.get("/models/{model}/rows", response_model=Page[ReviewedRow], responses=download(*_MEDIA_TYPES.values()))
async def list_rows(
    request: Request,
    record: StoredModel,
    services: Service,
    flagged: Flagged = None,
    kind: Kind = None,
    decided: Decided = False,
    cells: Cells = False,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> Page[ReviewedRow] | Response:
    """The verdict on each training row, most suspect first.

    If `Accept` asks for CSV, the file has all that match, unpaged. So has Parquet, unless there is a `limit`.
    """
    catalog = services.catalog
    report = await run_sync(catalog.models.file, record.id, REPORT_FILE)
    decisions = await run_sync(catalog.reviews.decisions, record)
    among = list(decisions) if decided else None
    for form, media_type in _MEDIA_TYPES.items():
        if media_type in request.headers.get("accept", "").lower():
            export = partial(tablework.export_report, report, form, flagged=flagged, kind=kind, among=among)
            if form == "parquet" and "limit" in request.query_params:
                export = partial(export, limit=limit, offset=offset)
            write = partial(services.offload.by_size, report.stat().st_size, export)
            return await file_response(catalog.store, write, media_type, f"{record.id}-rows.{form}")

    page = await run_sync(
        partial(report_page, report, flagged=flagged, kind=kind, among=among, limit=limit, offset=offset)
    )
    items = [ReviewedRow(decision=decisions.get(item.row), **dict(item)) for item in page.items]
    if cells:
        table = await run_sync(catalog.datasets.table_file, record.spec.dataset_id)
        found = await services.offload.by_size(
            table.stat().st_size, tablework.read_cells, table, [i.row for i in items]
        )
        for item, row in zip(items, found, strict=True):
            item.cells = row
    return Page(items=items, total=page.total)


@router.get("/models/{model}/decisions")
def list_decisions(
    record: StoredModel, services: Service, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Page[Decision]:
    """The review so far, by row. It starts with the decisions that this version was trained with."""
    decisions = list(services.catalog.reviews.decisions(record).values())
    return Page(items=decisions[offset : offset + limit], total=len(decisions))


@router.patch("/models/{model}/decisions")
def change_decisions(change: ReviewChange, record: StoredModel, services: Service) -> Page[Decision]:
    """Mark rows as trusted, dropped or relabelled. The model does not change until it is retrained."""
    dataset = services.catalog.datasets.require(record.spec.dataset_id)
    check_training(dataset, _next_spec(record, change.decisions))
    services.catalog.reviews.add(record, change)
    return list_decisions(record, services)


@router.post("/models/{model}/retrain", status_code=202)
def retrain_model(record: StoredModel, response: Response, services: Service, key: IdempotencyKey = None) -> Job:
    """Queue this name's next version: the same table and settings, with the review's decisions."""
    services.catalog.datasets.require(record.spec.dataset_id)
    return submit(services, _reviewed_spec(services.catalog, record), key, response)


@router.get("/models/{model}/cleaned", response_class=Response, responses=download(*_MEDIA_TYPES.values()))
async def download_cleaned_table(
    record: StoredModel, services: Service, form: Annotated[tablework.TableFormat, Query(alias="format")] = "csv"
) -> Response:
    """The table without flagged and dropped rows, but with the review's trusted rows and new labels."""
    catalog = services.catalog
    table = await run_sync(catalog.datasets.table_file, record.spec.dataset_id)
    report = await run_sync(catalog.models.file, record.id, REPORT_FILE)
    spec = await run_sync(_reviewed_spec, catalog, record)
    write = partial(services.offload.by_size, table.stat().st_size, tablework.export_cleaned, table, report, spec, form)
    return await file_response(catalog.store, write, _MEDIA_TYPES[form], f"{record.id}-cleaned.{form}")


def _reviewed_spec(catalog: Catalog, record: ModelRecord) -> JobSpec:
    return _next_spec(record, list(catalog.reviews.decisions(record).values()))


def _next_spec(record: ModelRecord, decisions: list[Decision]) -> JobSpec:
    # The task is fixed, so that a stray label cannot turn one kind of model into the other.
    return record.spec.model_copy(update={"name": record.name, "task": record.task, "decisions": decisions})
