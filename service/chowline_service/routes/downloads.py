"""A model as a file, to predict with no service."""

from functools import partial

from anyio.to_thread import run_sync
from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from chowline_service import tablework
from chowline_service.routes.parameters import Service, StoredModel
from chowline_service.web.files import file_response
from chowline_service.web.openapi import download
from chowline_workers.storage.models import MODEL_FILE

router = APIRouter(tags=["models"])

_BYTES = "application/octet-stream"


@router.get("/models/{model}/file", response_class=Response, responses=download(_BYTES))
def download_model(record: StoredModel, services: Service) -> Response:
    """The model for `chowline.Model.load`: arrays and JSON, with no code."""
    file = services.catalog.models.file(record.id, MODEL_FILE)
    return FileResponse(file, media_type=_BYTES, filename=f"{record.id}.chowline")


@router.get("/models/{model}/onnx", response_class=Response, responses=download(_BYTES))
async def download_onnx(record: StoredModel, services: Service) -> Response:
    """The model as ONNX, with its encoding. A column type that cannot be exported is refused with 422."""
    file = await run_sync(services.catalog.models.file, record.id, MODEL_FILE)
    write = partial(services.offload.in_process, tablework.export_onnx, file)
    return await file_response(services.catalog.store, write, _BYTES, f"{record.id}.onnx")
