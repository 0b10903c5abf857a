"""Chowline's own prediction protocol."""

from fastapi import APIRouter, Request, Response

from chowline.encoding.rows.inputs import from_body
from chowline_schemas.summary import Predictions
from chowline_service.routes.parameters import REFERENCE
from chowline_service.services import services_of
from chowline_service.serving import Served
from chowline_service.web.openapi import FILE_BODIES

router = APIRouter(tags=["predictions"])

# Described by hand, because declaring it as an argument adds a sixth to the cost of a small prediction.
_MODEL = {"name": "model", "in": "path", "required": True, "description": REFERENCE, "schema": {"type": "string"}}
_JSON = {
    "schema": {
        "type": "object",
        "properties": {
            "rows": {"type": "array", "items": {"type": "object"}, "description": "One object a row."},
            "columns": {"type": "array", "items": {"type": "string"}, "description": "The names of `data`'s columns."},
            "data": {"type": "array", "items": {"type": "array", "items": {}}, "description": "One list a row."},
        },
        "anyOf": [{"required": ["rows"]}, {"required": ["data"]}],
    },
    "examples": {
        "rows": {"value": {"rows": [{"tenure": 3, "plan": "basic"}]}},
        "columns and data": {"value": {"columns": ["tenure", "plan"], "data": [[3, "basic"], [None, "plus"]]}},
    },
}


@router.post(
    "/models/{model}/predict",
    response_model=Predictions,
    openapi_extra={
        "parameters": [_MODEL],
        "requestBody": {"required": True, "content": {"application/json": _JSON, **FILE_BODIES}},
    },
)
async def predict(request: Request) -> Response:
    """Send rows as JSON, or any file that could be uploaded. `null` is a missing cell."""
    return await services_of(request).serving.answer(request, request.path_params["model"], _respond)


def _respond(served: Served, body: bytes) -> bytes:
    return served.model.predict(from_body(body, served.limits)).to_json()
