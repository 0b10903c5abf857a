"""Models, their versions, and what they say about themselves."""

from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Response

from chowline_schemas.chow import ChowReport
from chowline_schemas.models import ModelRecord, Pin, Threshold
from chowline_schemas.pages import Page
from chowline_schemas.summary import Insights
from chowline_service.routes.parameters import (
    DEFAULT_LIMIT,
    By,
    Limit,
    Offset,
    Reached,
    Reference,
    Service,
    StoredModel,
)
from chowline_service.services import Services
from chowline_service.web.bodies import JsonRoute
from chowline_workers.errors import NotFoundError

router = APIRouter(tags=["models"], route_class=JsonRoute)

RECORDS_AT_ONCE = 100

Name = Annotated[str | None, Query(description="List only this name's versions.")]


@router.get("/models", response_model=Page[ModelRecord])
def list_models(
    services: Service, reach: Reached, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0, name: Name = None
) -> Response:
    """Every fit, newest first."""
    models, items, damaged = services.catalog.models, [], []
    ids = reach.models(models.ids(name))
    # A few at a time, since a record takes ten times as much memory as its JSON.
    for start in range(0, limit, RECORDS_AT_ONCE):
        part = models.records.page(ids, min(RECORDS_AT_ONCE, limit - start), offset + start)
        items += [orjson.Fragment(record.model_dump_json()) for record in part.items]
        damaged += part.damaged
    services.serving.forget()
    page = Page[ModelRecord](items=[], total=len(ids), damaged=damaged).model_dump() | {"items": items}
    return Response(orjson.dumps(page), media_type="application/json")


@router.get("/models/{model}")
def get_model(record: StoredModel, services: Service) -> ModelRecord:
    services.serving.forget()
    return record


@router.delete("/models/{model}", status_code=204)
def delete_model(model: Reference, services: Service, by: By) -> None:
    """Delete one version and its report. The review goes with the name's last version. 409 while it is pinned."""
    services.catalog.delete_model(model, by)
    services.serving.forget()


@router.get("/models/{model}/pin")
def get_pin(model: Reference, services: Service) -> Pin:
    """Which version this model's name serves, and which newer ones the gate has held back."""
    services.serving.forget()
    return services.catalog.serving(services.catalog.models.name_in(model))


@router.put("/models/{model}/pin")
def pin_model(record: StoredModel, services: Service, by: By) -> Pin:
    """Make this version the one that its name serves, whatever the gate said. `PUT /models/churn@1/pin` rolls back."""
    services.catalog.models.pin(record, by)
    services.serving.forget()
    return services.catalog.pin_of(record)


@router.delete("/models/{model}/pin")
def unpin_model(model: Reference, services: Service, by: By) -> Pin:
    """Let this model's name follow its newest version again, among those that the gate did not hold back."""
    name = services.catalog.models.name_in(model)
    services.catalog.models.unpin(name, by)
    return get_pin(name, services)


@router.put("/models/{model}/threshold")
def set_threshold(choice: Threshold, record: StoredModel, services: Service, by: By) -> ModelRecord:
    """Set the probability from which one class is predicted, on every route. The name's next versions inherit it."""
    return _with_threshold(services, record, choice, by)


@router.delete("/models/{model}/threshold")
def clear_threshold(record: StoredModel, services: Service, by: By) -> ModelRecord:
    """Predict the likeliest class again. A chosen `positive_class` stays."""
    return _with_threshold(services, record, Threshold(threshold=None), by)


def _with_threshold(services: Services, record: ModelRecord, choice: Threshold, by: str) -> ModelRecord:
    changed = services.catalog.models.set_threshold(record.id, choice, by)
    services.serving.forget()
    return changed


@router.get("/models/{model}/insights")
async def get_insights(model: Reference, services: Service) -> Insights:
    """The spread of suspicion, the columns that matter, and a picture of the rows."""
    if (insights := (await services.serving.find(model)).model.insights) is None:
        raise NotFoundError("This model has no insights.")
    return insights


@router.get("/models/{model}/chow")
def get_chow_parameters(record: StoredModel) -> ChowReport:
    """The robust Chow parameters of a model that was fitted under a stated `distribution`."""
    if record.chow is None:
        raise NotFoundError("This model has no Chow parameters. Train it with a stated `distribution` to get them.")
    return record.chow
