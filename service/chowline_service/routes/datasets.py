"""Uploading, listing and deleting tables."""

from typing import Annotated, Any

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query, Request, Response

from chowline_schemas.datasets import Dataset, Upload
from chowline_schemas.pages import Page
from chowline_service import uploads
from chowline_service.cell_pages import page_of_cells
from chowline_service.routes.parameters import DEFAULT_LIMIT, By, IdempotencyKey, Limit, Offset, Reached, Service
from chowline_service.web.bodies import content_of, limit_body, save
from chowline_service.web.openapi import BINARY, FILE_BODIES

router = APIRouter(tags=["datasets"])

MOST_PREVIEW_ROWS = 100

_CSV = {**BINARY, "example": "tenure,plan,churned\n3,basic,yes\n41,plus,no\n7,basic,yes\n29,plus,no\n"}


@router.post(
    "/datasets",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": {**FILE_BODIES, "text/csv": _CSV}}},
)
async def upload_dataset(
    request: Request,
    response: Response,
    services: Service,
    about: Annotated[Upload, Query()],
    by: By,
    key: IdempotencyKey = None,
) -> Dataset:
    """Send a CSV, TSV, Parquet, xlsx, JSON or JSON Lines file as the body, or as the multipart field `file`.

    The format is read from the content, so any content type will do.
    """
    limit_body(request, services.settings.max_upload_bytes, "CHOWLINE_MAX_UPLOAD_BYTES")
    with services.catalog.store.workspace() as workspace:
        await save(content_of(request), workspace / "upload")
        # Always in another process, since even a small file can unpack to a large one.
        dataset = await services.offload.in_process(
            uploads.add_dataset,
            services.catalog,
            workspace / "upload",
            services.upload_limits,
            about,
            by,
            key,
            size=min((workspace / "upload").stat().st_size, services.budget.table // 2),  # more is read in parts
        )
    response.headers["Location"] = f"/datasets/{dataset.id}"
    return dataset


@router.get("/datasets")
def list_datasets(services: Service, reach: Reached, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Page[Dataset]:
    """Newest first."""
    records = services.catalog.datasets.records
    return records.page(reach.datasets(records.names()), limit, offset)


@router.get("/datasets/{dataset_id}")
def get_dataset(dataset_id: str, services: Service) -> Dataset:
    return services.catalog.datasets.records.get(dataset_id)


@router.get("/datasets/{dataset_id}/rows", response_model=Page[dict[str, Any]])
async def preview_dataset(
    dataset_id: str,
    services: Service,
    limit: Annotated[int, Query(ge=0, le=MOST_PREVIEW_ROWS, description="The most rows to return.")] = 10,
) -> Response:
    """The first rows, with their cells as they were read."""
    dataset = await run_sync(get_dataset, dataset_id, services)
    return await page_of_cells(services, dataset.id, list(range(min(limit, dataset.rows))), dataset.rows)
