"""Files to take away: a model, to predict with no service, and a dataset."""

from functools import partial
from pathlib import Path

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from chowline_schemas.models import ModelRecord
from chowline_service import tablework
from chowline_service.routes.cleaning import Format
from chowline_service.routes.parameters import Service, StoredModel
from chowline_service.routes.report import MEDIA_TYPES, accepted_format
from chowline_service.web.files import file_response
from chowline_service.web.openapi import download
from chowline_workers.storage.catalog import Catalog

router = APIRouter(tags=["models"])

_BYTES = "application/octet-stream"


@router.get("/models/{model}/file", response_class=Response, responses=download(_BYTES))
async def download_model(record: StoredModel, services: Service) -> Response:
    """The model for `chowline.Model.load`: arrays and JSON, with no code."""
    write = partial(services.offload.in_thread, _save, services.catalog, record)
    return await file_response(services.catalog.store, write, _BYTES, f"{record.id}.chowline")


@router.get("/models/{model}/onnx", response_class=Response, responses=download(_BYTES))
async def download_onnx(record: StoredModel, services: Service) -> Response:
    """The model as ONNX, with its encoding. A column type that cannot be exported is refused with 422."""
    write = partial(services.offload.in_process, _export, services.catalog, record)
    return await file_response(services.catalog.store, write, _BYTES, f"{record.id}.onnx")


@router.get(
    "/datasets/{dataset_id}/file", tags=["datasets"], response_class=Response, responses=download(*MEDIA_TYPES.values())
)
async def download_dataset(dataset_id: str, request: Request, services: Service, form: Format = None) -> Response:
    """Every row, with its cells as they were read. CSV, unless told otherwise; Parquet starts at once."""
    catalog, form = services.catalog, form or accepted_format(request) or "csv"
    dataset = await run_sync(catalog.datasets.records.get, dataset_id)
    table, name = await run_sync(catalog.datasets.table_file, dataset.id), f"{dataset.id}.{form}"
    if form == "parquet":
        answer = FileResponse(table, media_type=MEDIA_TYPES[form], filename=name)
        answer.chunk_size = 2**20
    else:
        write = partial(services.offload.in_process, tablework.export_dataset, table)
        answer = await file_response(catalog.store, write, MEDIA_TYPES[form], name)
    answer.headers["Vary"] = "Accept"
    return answer


def _save(catalog: Catalog, record: ModelRecord, to: Path) -> None:
    """A copy, which has the present threshold, and which deleting the model cannot cut off."""
    catalog.models.portable(record).save(to)


def _export(catalog: Catalog, record: ModelRecord, to: Path) -> None:
    from chowline.onnx.export import to_onnx  # slow to import, and seldom needed

    to.write_bytes(to_onnx(catalog.models.load(record)))
