"""A model as a file, to predict with no service."""

from functools import partial
from pathlib import Path

from fastapi import APIRouter, Response

from chowline_schemas.models import ModelRecord
from chowline_service.routes.parameters import Service, StoredModel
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


def _save(catalog: Catalog, record: ModelRecord, to: Path) -> None:
    """A copy, which has the present threshold, and which deleting the model cannot cut off."""
    catalog.models.portable(record).save(to)


def _export(catalog: Catalog, record: ModelRecord, to: Path) -> None:
    from chowline.onnx.export import to_onnx  # slow to import, and seldom needed

    to.write_bytes(to_onnx(catalog.models.load(record)))
