"""Chowline's own prediction protocol."""

from functools import partial

from fastapi import APIRouter, Request, Response

from chowline.encoding.rows.inputs import from_body
from chowline_schemas.models import ModelRecord
from chowline_schemas.queries import PredictQuery
from chowline_schemas.summary import ModelIdentity, Predictions
from chowline_service.routes.parameters import StoredModel
from chowline_service.routes.row_bodies import query_of, takes_rows
from chowline_service.services import services_of
from chowline_service.serving import Served

router = APIRouter(tags=["predictions"])

_PLAIN = PredictQuery()


@router.post("/models/{model}/predict", response_model=Predictions, openapi_extra=takes_rows(PredictQuery))
async def predict(request: Request) -> Response:
    """Send rows as JSON, or any file that could be uploaded. `null` is a missing cell."""
    query = query_of(request, _PLAIN)
    serving, reference, respond = services_of(request).serving, request.path_params["model"], partial(_respond, query)
    if query.explain or query.interval:
        return await serving.answer(
            request, reference, respond, quick=False, extra_cells=partial(_extra_cells, query), by_row=True
        )
    return await serving.answer(request, reference, respond, by_row=True)


@router.get("/models/{model}/identity")
def identify_model(record: StoredModel) -> ModelIdentity:
    """The version that a reference stands for now, for a key that may not read the model's description."""
    return ModelIdentity(id=record.id, name=record.name, version=record.version)


def _extra_cells(query: PredictQuery, record: ModelRecord) -> int:
    """A contribution comes with its column's name, and a set may hold every class."""
    return 2 * len(record.columns) * query.explain + max(2, len(record.classes or ())) * bool(query.interval)


def _respond(query: PredictQuery, served: Served, body: bytes) -> bytes:
    rows, record = from_body(body, served.limits, query), served.record
    prediction = served.tally.count(served.model.predict(rows, explain=query.explain, interval=query.interval))
    return prediction.to_json({"id": record.id, "name": record.name, "version": record.version})
