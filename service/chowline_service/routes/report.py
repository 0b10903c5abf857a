"""What a fit found: its findings, and its verdict on each row."""

from functools import partial
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline.model import Model
from chowline.reporting.report_file import Order, Wanted, report_page
from chowline_schemas.findings import Finding
from chowline_schemas.models import ModelRecord
from chowline_schemas.pages import Page
from chowline_schemas.report import ReasonKind
from chowline_schemas.review import (
    ReviewedFinding,
    ReviewedRow,
)
from chowline_service import tablework
from chowline_service.cell_pages import page_of_cells
from chowline_service.decided import decisions_by_row, reviewed_findings
from chowline_service.routes.parameters import DEFAULT_LIMIT, Limit, Offset, Service, StoredModel
from chowline_service.services import Services
from chowline_service.web.files import file_response
from chowline_service.web.openapi import download
from chowline_workers.errors import ConflictError
from chowline_workers.storage.models import REPORT_FILE

router = APIRouter(tags=["review"])

MEDIA_TYPES: dict[tablework.TableFormat, str] = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}

Flagged = Annotated[bool | None, Query(description="Only flagged rows, or only the others.")]
Kind = Annotated[ReasonKind | None, Query(description="Only rows flagged for this kind of reason.")]
InFinding = Annotated[str | None, Query(description="Only the rows of the finding with this id.")]
Numbered = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**31)]] | None, Query(description="Only this row; repeat it for several.")
]
Decided = Annotated[bool, Query(description="Only rows on which the review has a decision.")]
Ordered = Annotated[Order, Query(description="The most suspect first, or those whose review teaches most.")]
Cells = Annotated[bool, Query(description="Include each row's cells, which needs the dataset.")]


@router.get("/models/{model}/findings")
async def list_findings(
    record: StoredModel, services: Service, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Page[ReviewedFinding]:
    """What is wrong with the training table, the most consequential first."""
    findings = await findings_of(services, record)
    items = await run_sync(reviewed_findings, services.catalog, record, findings[offset : offset + limit])
    return Page(items=items, total=len(findings))


@router.get("/models/{model}/rows", response_model=Page[ReviewedRow], responses=download(*MEDIA_TYPES.values()))
async def list_rows(
    request: Request,
    response: Response,
    record: StoredModel,
    services: Service,
    flagged: Flagged = None,
    kind: Kind = None,
    finding: InFinding = None,
    row: Numbered = None,
    decided: Decided = False,
    order: Ordered = "suspicion",
    cells: Cells = False,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> Page[ReviewedRow] | Response:
    """The verdict on each training row, most suspect first.

    If `Accept` asks for CSV, the file has all that match, unpaged. So has Parquet, unless there is a `limit`.
    """
    catalog = services.catalog
    if finding is not None:
        find_finding(finding, await findings_of(services, record))
    report = await run_sync(catalog.models.file, record.id, REPORT_FILE)
    standing = (await run_sync(catalog.reviews.of, record)).standing
    among = [each for each in row or standing.rows() if standing.on_row(each)] if decided else row
    wanted = Wanted(flagged=flagged, kind=kind, finding=finding, among=among, order=order)
    response.headers["Vary"] = "Accept"
    if form := accepted_format(request):
        export = partial(tablework.export_report, report, standing, form, **wanted)
        if form == "parquet" and "limit" in request.query_params:
            export = partial(export, limit=limit, offset=offset)
        write = partial(services.offload.by_size, report.stat().st_size, export)
        file = await file_response(catalog.store, write, MEDIA_TYPES[form], f"{record.id}-rows.{form}")
        file.headers.update(response.headers)
        return file

    page = await run_sync(partial(report_page, report, limit=limit, offset=offset, **wanted))
    on_findings = await run_sync(decisions_by_row, report, [item.row for item in page.items], standing)
    items = [
        ReviewedRow(
            decision=standing.on_row(item.row),
            corrections=standing.cells(item.row),
            finding_decisions=on_findings[item.row],
            **dict(item),
        )
        for item in page.items
    ]
    if not cells:
        return Page(items=items, total=page.total)
    answer = await page_of_cells(services, record.spec.dataset_id, [item.row for item in items], page.total, items)
    answer.headers.update(response.headers)
    return answer


def accepted_format(request: Request) -> tablework.TableFormat | None:
    accepted = request.headers.get("accept", "").lower()
    return next((form for form, media_type in MEDIA_TYPES.items() if media_type in accepted), None)


async def audited_model(services: Services, record: ModelRecord) -> Model:
    """An empty list of findings would say that the table is sound."""
    model = (await services.serving.find(record.id)).model
    if model.reference.profile is None:
        raise ConflictError("This version is older than findings. Read and decide on its rows, or retrain it.")
    return model


async def findings_of(services: Services, record: ModelRecord) -> list[Finding]:
    return (await audited_model(services, record)).findings()


def find_finding(finding_id: str | None, findings: list[Finding]) -> Finding:
    for finding in findings:
        if finding.id == finding_id:
            return finding
    raise InputError(f"This version has no finding {quote(finding_id)}.")
