"""Why a version is serving, and who did what under its name."""

from typing import Annotated

from fastapi import APIRouter, Query

from chowline_schemas.history import EventKind, History
from chowline_service.chronicle import decision_events, recorded_events, why_serving
from chowline_service.routes.parameters import DEFAULT_LIMIT, Limit, Offset, Reference, Service
from chowline_workers.errors import NotFoundError

router = APIRouter(tags=["models"])

Kinds = Annotated[list[EventKind] | None, Query(description="Only events of this kind. It may be repeated.")]
Row = Annotated[int | None, Query(ge=0, lt=2**31, description="Only the decisions on this row of the version's table.")]


@router.get("/models/{model}/history")
def get_history(
    model: Reference,
    services: Service,
    kind: Kinds = None,
    row: Row = None,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> History:
    """The name's jobs, versions, pins, thresholds, decisions and deletions. It outlives the name's last version."""
    catalog = services.catalog
    name, version = catalog.models.name_and_version(model)
    events, damaged = recorded_events(catalog, name)
    if not (events or damaged or catalog.models.has_versions(name)):
        raise NotFoundError(f"There is no model with the id or name `{name[:120]}`.")
    steps, unreadable = catalog.reviews.steps(version) if version else ([], [])
    events = [*(events if row is None else []), *decision_events(steps, row)]
    wanted = sorted((each for each in events if kind is None or each.kind in kind), key=lambda each: each.at)[::-1]
    return History(
        items=wanted[offset : offset + limit],
        total=len(wanted),
        damaged=damaged + unreadable,
        serving=why_serving(catalog, name),
    )
