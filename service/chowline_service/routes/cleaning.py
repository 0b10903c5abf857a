"""A version's work on cells, to hand on: the cells that it named, its table typed, and new rows cleaned alike."""

import io
from functools import partial
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query, Request, Response

from chowline.encoding.rows.inputs import from_body
from chowline_schemas.models import ModelRecord
from chowline_schemas.pages import Page
from chowline_schemas.report import NamedCell
from chowline_schemas.tables import ReadOptions
from chowline_service import tablework
from chowline_service.routes.parameters import DEFAULT_LIMIT, Limit, Offset, Service, StoredModel
from chowline_service.routes.report import MEDIA_TYPES, accepted_format
from chowline_service.routes.review import reviewed_spec, table_size
from chowline_service.routes.row_bodies import query_of, takes_rows
from chowline_service.served import Served
from chowline_service.services import services_of
from chowline_service.web.files import file_response
from chowline_service.web.openapi import download

router = APIRouter(tags=["rules"])

Offered = Annotated[bool, Query(description="Make the repairs that are only on offer too.")]
Format = Annotated[tablework.TableFormat | None, Query(alias="format", description="In place of `Accept`.")]

_FILES = download(*MEDIA_TYPES.values())


@router.post("/models/{model}/clean", response_class=Response, responses=_FILES, openapi_extra=takes_rows(ReadOptions))
async def clean(request: Request) -> Response:
    """Every row and column, in order: typed, and repaired by this version's stated and applied rules.

    The answer is CSV, unless `Accept` asks for Parquet.
    """
    form = accepted_format(request) or "csv"
    return await services_of(request).serving.answer(
        request,
        request.path_params["model"],
        partial(_clean, query_of(request, ReadOptions()), form),
        quick=False,
        extra_cells=_cleaned_cells,
        media_type=MEDIA_TYPES[form],
    )


def _cleaned_cells(record: ModelRecord) -> int:
    return len(record.columns)


def _clean(query: ReadOptions, form: tablework.TableFormat, served: Served, body: bytes) -> bytes:
    tablework.write_table(served.model.clean(from_body(body, served.limits, query)), form, file := io.BytesIO())
    return file.getvalue()


@router.get("/models/{model}/cells", response_model=Page[NamedCell], responses=_FILES)
async def list_cells(
    request: Request,
    record: StoredModel,
    services: Service,
    form: Format = None,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> Response:
    """Each cell that a finding names, by row, as the review has decided. As CSV or Parquet, the list is unpaged."""
    size, spec = await run_sync(table_size, services, record.spec.dataset_id), await reviewed_spec(services, record)
    work, catalog = partial(services.offload.by_size, size), services.catalog
    if form := form or accepted_format(request):
        write = partial(work, tablework.export_cells, catalog, record, spec, form)
        answer = await file_response(catalog.store, write, MEDIA_TYPES[form], f"{record.id}-cells.{form}")
    else:
        write = partial(work, tablework.page_of_named_cells, catalog, record, spec, limit, offset)
        answer = await file_response(catalog.store, write, "application/json")
    answer.headers["Vary"] = "Accept"
    return answer


@router.get("/models/{model}/typed", response_class=Response, responses=_FILES)
async def download_typed_table(
    request: Request, record: StoredModel, services: Service, offered: Offered = False, form: Format = None
) -> Response:
    """Every row and column of the table, typed, with its repairs and the review's cells. CSV, unless told otherwise."""
    size, spec = await run_sync(table_size, services, record.spec.dataset_id), await reviewed_spec(services, record)
    form, catalog = form or accepted_format(request) or "csv", services.catalog
    write = partial(services.offload.by_size, size, tablework.export_typed, catalog, record, spec, offered, form)
    answer = await file_response(catalog.store, write, MEDIA_TYPES[form], f"{record.id}-typed.{form}")
    answer.headers["Vary"] = "Accept"
    return answer
