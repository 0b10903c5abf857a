"""Models, their versions, and what they say about themselves."""

from typing import Annotated

from fastapi import APIRouter, Query

from chowline_schemas.chow import ChowReport
from chowline_schemas.models import ModelRecord, Pin
from chowline_schemas.pages import Page
from chowline_schemas.summary import Insights
from chowline_service.routes.parameters import DEFAULT_LIMIT, Limit, Offset, Reference, Service, StoredModel
from chowline_workers.errors import NotFoundError

router = APIRouter(tags=["models"])

Name = Annotated[str | None, Query(description="List only this name's versions.")]


@router.get("/models")
def list_models(
    services: Service, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0, name: Name = None
) -> Page[ModelRecord]:
    """Every fit, newest first."""
    page = services.catalog.models.page(limit, offset, name)
    services.serving.forget()
    return page


@router.get("/models/{model}")
def get_model(record: StoredModel, services: Service) -> ModelRecord:
    services.serving.forget()
    return record


@router.delete("/models/{model}", status_code=204)
def delete_model(model: Reference, services: Service) -> None:
    """Delete one version, with its report and review. Refused with 409 while its name is pinned to it."""
    services.catalog.delete_model(model)
    services.serving.forget()


@router.get("/models/{model}/pin")
def get_pin(record: StoredModel, services: Service) -> Pin:
    """Which version this model's name serves."""
    serving = services.catalog.models.serving(record.name)
    services.serving.forget()
    return serving


@router.put("/models/{model}/pin")
def pin_model(record: StoredModel, services: Service) -> Pin:
    """Make this version the one that its name serves, however many follow. `PUT /models/churn@1/pin` rolls back."""
    services.catalog.models.pin(record)
    return get_pin(record, services)


@router.delete("/models/{model}/pin")
def unpin_model(record: StoredModel, services: Service) -> Pin:
    """Let this model's name follow its newest version again."""
    services.catalog.models.unpin(record.name)
    return get_pin(record, services)


@router.get("/models/{model}/insights")
async def get_insights(model: Reference, services: Service) -> Insights:
    """The spread of suspicion, the columns that matter, and a picture of trusted and flagged rows."""
    if (insights := (await services.serving.find(model)).model.insights) is None:
        raise NotFoundError("This model has no insights.")
    return insights


@router.get("/models/{model}/chow")
def get_chow_parameters(record: StoredModel) -> ChowReport:
    """The robust Chow parameters of a model that was fitted under a stated `distribution`."""
    if record.chow is None:
        raise NotFoundError("This model has no Chow parameters. Train it with a stated `distribution` to get them.")
    return record.chow
