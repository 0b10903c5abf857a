"""Screening new rows."""

import io
from functools import partial

from fastapi import APIRouter, Request, Response

from chowline.encoding.rows.inputs import from_body
from chowline.prediction.screened import shown_items
from chowline_schemas.models import ModelRecord
from chowline_schemas.queries import ScreenPageQuery
from chowline_schemas.screening import ScreenedBatch, ScreenedRow
from chowline_service.access.screening import verdicts_only
from chowline_service.routes.parameters import caller_of
from chowline_service.routes.report import MEDIA_TYPES, accepted_format
from chowline_service.routes.row_bodies import query_of, takes_rows
from chowline_service.served import Served
from chowline_service.services import services_of
from chowline_service.tablework import TableFormat, write_table
from chowline_service.web.openapi import download

router = APIRouter(tags=["evaluation"])


@router.post(
    "/models/{model}/screen",
    response_model=ScreenedBatch,
    responses=download(*MEDIA_TYPES.values()),
    openapi_extra=takes_rows(ScreenPageQuery),
)
async def screen(request: Request) -> Response:
    """Faults and drift in new rows, with or without their labels. A batch that fails is still answered with 200.

    If `Accept` asks for CSV or Parquet, the answer is a file of the `items`.
    """
    form = accepted_format(request)
    respond = partial(_screen, query_of(request, ScreenPageQuery()), caller_of(request).has_role("review"), form)
    return await services_of(request).serving.answer(
        request,
        request.path_params["model"],
        respond,
        quick=False,
        extra_cells=_screening_cells,
        media_type=MEDIA_TYPES[form] if form else "application/json",
    )


def _screening_cells(record: ModelRecord) -> int:
    """A row's verdict, and a repaired copy of its cells."""
    return len(ScreenedRow.model_fields) + len(record.columns)


def _screen(query: ScreenPageQuery, in_full: bool, form: TableFormat | None, served: Served, body: bytes) -> bytes:
    screening = served.model.screen(from_body(body, served.limits, query), query.tolerance)
    screening = screening if in_full else verdicts_only(screening)
    screening.items = shown_items(screening.items, query.show).slice(query.offset, query.limit)
    if form is None:
        return screening.to_json()
    write_table(screening.items, form, file := io.BytesIO())
    return file.getvalue()
