"""Making, listing and revoking named keys."""

from fastapi import APIRouter, Request, Response

from chowline_schemas.keys import Caller, Key, KeyRequest, NewKey
from chowline_schemas.pages import Page
from chowline_service.routes.parameters import DEFAULT_LIMIT, By, Limit, Offset, Service, caller_of
from chowline_service.web.bodies import JsonRoute
from chowline_workers.logs import log

router = APIRouter(tags=["keys"], route_class=JsonRoute)


@router.post("/keys", status_code=201)
def make_key(asked: KeyRequest, response: Response, services: Service, by: By) -> NewKey:
    """Only this answer has the secret: the service keeps just its hash."""
    key = services.catalog.keys.add(asked, by)
    log("key.made", name=key.name, role=key.role, by=by)
    response.headers["Cache-Control"] = "no-store"
    return key


@router.get("/keys")
def list_keys(services: Service, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Page[Key]:
    """By name."""
    return services.catalog.keys.page(limit, offset)


@router.delete("/keys/{name}", status_code=204)
def revoke_key(name: str, services: Service, by: By) -> None:
    """Every replica refuses the key within two seconds. Its name may be given to a new key."""
    services.keyring.revoke(name)
    log("key.revoked", name=name, by=by)


@router.get("/caller")
async def get_caller(request: Request) -> Caller:
    """The name and the role of the key that asks."""
    return caller_of(request)
