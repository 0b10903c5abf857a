"""MLflow's scoring routes."""

from importlib.metadata import version

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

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
    return await services.serving.answer(request, model, mlflow.respond, by_row=True)


@router.get("/models/{model}/ping", response_class=PlainTextResponse)
async def ping(model: Reference, services: Service) -> str:
    """MLflow's readiness probe. It loads the model."""
    (await services.serving.find(model)).model.require_target()
    return "\n"


@router.get("/models/{model}/version", response_class=PlainTextResponse)
async def get_server_version(model: Reference, services: Service) -> str:
    """Chowline's version, where MLflow's scoring server gives its own."""
    await services.serving.find(model)
    return version("chowline")
