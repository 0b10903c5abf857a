"""MLflow's scoring route."""

from fastapi import APIRouter, Request, Response

from chowline_schemas.summary import Predictions
from chowline_service.protocols import mlflow
from chowline_service.routes.parameters import Reference, Service
from chowline_service.web.openapi import BINARY

router = APIRouter(tags=["predictions"])

_JSON = {
    "schema": {"type": "object", "oneOf": [{"required": [form]} for form in mlflow.FORMS]},
    "example": {"dataframe_split": {"columns": ["tenure", "plan"], "data": [[3, "basic"]]}},
}


@router.post(
    "/models/{model}/invocations",
    response_model=Predictions,
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": _JSON, "text/csv": BINARY}}},
)
async def invoke(request: Request, model: Reference, services: Service) -> Response:
    """Takes MLflow's scoring bodies: `dataframe_split`, `dataframe_records`, `instances`, `inputs`, or a file."""
    return await services.serving.answer(request, model, mlflow.respond)
