"""Parameters that several routes take."""

from typing import Annotated

from fastapi import Depends, Header, Path, Query, Request

from chowline_schemas.keys import Caller
from chowline_schemas.models import ModelRecord
from chowline_service.access.reach import Reach
from chowline_service.services import Services, services_of

DEFAULT_LIMIT = 100
REFERENCE = "An id; `name@version`; or a name, for its pinned version or else the newest that was not held back."

Limit = Annotated[int, Query(ge=0, le=10_000, description="The most items to return.")]
Offset = Annotated[int, Query(ge=0, lt=2**31, description="How many items to skip.")]
Reference = Annotated[str, Path(description=REFERENCE)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="Any unique text. For 7 days, the same request with the same key gets what the first one made.",
    ),
]


async def _services(request: Request) -> Services:
    return services_of(request)


Service = Annotated[Services, Depends(_services)]


def caller_of(request: Request) -> Caller:
    caller: Caller = request.user
    return caller


async def _caller_name(request: Request) -> str:
    return caller_of(request).name


async def _reach(request: Request) -> Reach:
    return Reach(caller_of(request), services_of(request).owners)


By = Annotated[str, Depends(_caller_name)]  # the name of the key that makes the request
Reached = Annotated[Reach, Depends(_reach)]  # for ids in a body or a list; the guard checks those in the URL


def _model(model: Reference, services: Service) -> ModelRecord:
    return services.catalog.models.resolve(model)


StoredModel = Annotated[ModelRecord, Depends(_model)]
