"""What only the console asks for. These routes are no part of the API, and may change with the console."""

from contextlib import suppress
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query, Response

from chowline.core.phrases import quote
from chowline.reporting.report_file import scan_report
from chowline.rules.sentences import sentence
from chowline.tables.table import Table
from chowline_schemas.rules import Rules
from chowline_schemas.tables import ColumnType
from chowline_service import preview
from chowline_service.audit.markup import Element
from chowline_service.audit.page import audit_page
from chowline_service.audit.plot import draw
from chowline_service.consequences import Consequences, find_consequences
from chowline_service.routes.parameters import Reference, Service, StoredModel
from chowline_service.routes.report import audited_model
from chowline_service.web.bodies import JsonRoute
from chowline_workers.errors import ConflictError, NotFoundError
from chowline_workers.storage.models import REPORT_FILE

router = APIRouter(include_in_schema=False, route_class=JsonRoute)


@router.get("/datasets/{dataset_id}/ids")
async def list_id_columns(dataset_id: str, services: Service) -> list[str]:
    table = await run_sync(services.catalog.datasets.table_file, dataset_id)
    return await services.offload.by_size(table.stat().st_size, preview.find_ids, table)


@router.get("/datasets/{dataset_id}/type-check")
async def check_column_type(
    dataset_id: str, column: str, kind: Annotated[ColumnType, Query(alias="type")], services: Service
) -> preview.TypeCheck:
    dataset = await run_sync(services.catalog.datasets.records.get, dataset_id)
    if all(each.name != column for each in dataset.columns):
        raise NotFoundError(f"The dataset has no column {quote(column)}.")
    table = await run_sync(services.catalog.datasets.table_file, dataset_id)
    return await services.offload.by_size(table.stat().st_size, preview.check_type, table, column, kind)


@router.get("/datasets/{dataset_id}/consequences")
def list_consequences(dataset_id: str, services: Service) -> Consequences:
    return find_consequences(services.catalog, dataset_id)


@router.get("/text-models")
def list_text_models(services: Service) -> list[str]:
    return list(services.catalog.settings.text_models)


@router.post("/rule-sentences")
def put_rules_in_words(rules: Rules) -> list[str]:
    return list(map(sentence, rules))


@router.get("/models/{model}/audit")
async def download_audit_page(record: StoredModel, services: Service) -> Response:
    catalog, model = services.catalog, await audited_model(services, record)

    def write() -> bytes:
        report = scan_report(catalog.models.file(record.id, REPORT_FILE))
        read_cells = None
        with suppress(ConflictError):  # a model outlives its table
            read_cells = Table.load(catalog.datasets.table_file(record.spec.dataset_id)).records
        return audit_page(
            f"{record.name}, version {record.version}", model, report, read_cells, filtered=record.spec.filter
        )

    attachment = {"Content-Disposition": f'attachment; filename="{record.id}-audit.html"'}
    return Response(await run_sync(write), headers=attachment, media_type="text/html")


@router.get("/models/{model}/plots", response_model=None)
async def draw_plots(model: Reference, services: Service) -> dict[str, Element]:
    """Each finding's plot, by the finding's id."""
    findings = (await services.serving.find(model)).model.findings()
    return await run_sync(lambda: {each.id: draw(each.plot) for each in findings if each.plot})
