"""The routes of the Open Inference Protocol (KServe V2)."""

from functools import partial
from importlib.metadata import version as installed_version

from fastapi import APIRouter, Request, Response

from chowline_schemas.inference import InferenceResponse, ModelMetadata, ServerMetadata
from chowline_service.protocols import v2
from chowline_service.routes.parameters import Reference, Service

router = APIRouter(prefix="/v2", tags=["open inference protocol"])

MOST_VERSIONS = 100

_TENSOR = {"type": "object", "required": ["name", "shape", "datatype"]}
_JSON = {
    "schema": {"type": "object", "required": ["inputs"], "properties": {"inputs": {"type": "array", "items": _TENSOR}}},
    "example": {
        "inputs": [
            {"name": "tenure", "shape": [2, 1], "datatype": "FP64", "data": [3, 41]},
            {"name": "plan", "shape": [2, 1], "datatype": "BYTES", "data": ["basic", "plus"]},
        ]
    },
}
_BODY = {"requestBody": {"required": True, "content": {"application/json": _JSON}}}


@router.post("/models/{model}/infer", response_model=InferenceResponse, openapi_extra=_BODY)
async def v2_infer(request: Request, model: Reference, services: Service) -> Response:
    """Send one tensor a column, or one matrix with the columns in the model's order."""
    return await services.serving.answer(request, model, partial(v2.respond, request.headers.get(v2.JSON_LENGTH)))


@router.post("/models/{model}/versions/{version}/infer", response_model=InferenceResponse, openapi_extra=_BODY)
async def v2_infer_with_version(request: Request, model: str, version: str, services: Service) -> Response:
    return await v2_infer(request, f"{model}@{version}", services)


@router.get("/models/{model}")
def v2_describe_model(model: Reference, services: Service) -> ModelMetadata:
    record = services.catalog.models.resolve(model)
    versions = services.catalog.models.page(MOST_VERSIONS, 0, record.name).items
    return ModelMetadata(
        name=record.name,
        versions=[str(each.version) for each in reversed(versions)],
        inputs=v2.inputs_of(record),
        outputs=v2.outputs_of(record) if record.target else [],
    )


@router.get("/models/{model}/versions/{version}")
def v2_describe_version(model: str, version: str, services: Service) -> ModelMetadata:
    return v2_describe_model(f"{model}@{version}", services)


@router.get("/models/{model}/ready")
async def v2_check_model(model: Reference, services: Service) -> dict[str, str | bool]:
    """Loads the model, so that its first prediction is quick."""
    served = await services.serving.find(model)
    served.model.require_target()
    return {"name": served.record.name, "ready": True}


@router.get("/models/{model}/versions/{version}/ready")
async def v2_check_version(model: str, version: str, services: Service) -> dict[str, str | bool]:
    return await v2_check_model(f"{model}@{version}", services)


@router.get("/", include_in_schema=False)  # as the protocol writes it; its clients leave out the slash
@router.get("")
def v2_describe_server() -> ServerMetadata:
    return ServerMetadata(version=installed_version("chowline"))


@router.get("/health/live")
async def v2_check_liveness() -> dict[str, bool]:
    return {"live": True}


@router.get("/health/ready")
def v2_check_readiness(services: Service) -> dict[str, bool]:
    """Ready to predict, which needs the store but not the queue."""
    services.catalog.store.check()
    return {"ready": True}
