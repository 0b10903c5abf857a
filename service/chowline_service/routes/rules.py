"""What is known about a name's cells."""

from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Body, Header, Response

from chowline.encoding.plan import column_types
from chowline.model import Model
from chowline_schemas.models import ModelRecord
from chowline_schemas.rules import Rule, RuleList
from chowline_service.access.signing import signed_rules
from chowline_service.name_rules import replace_rules, stated_for, tag_of, with_found
from chowline_service.routes.parameters import By, Service, StoredModel
from chowline_service.web.bodies import JsonRoute
from chowline_workers.stated_rules import Types
from chowline_workers.storage.catalog import Catalog

router = APIRouter(tags=["rules"], route_class=JsonRoute)

NewRules = Annotated[RuleList, Body(examples=[[{"kind": "range", "column": "age", "min": 0, "max": 120}]])]
IfMatch = Annotated[
    str | None,
    Header(alias="If-Match", description="The `ETag` of the list as it was read. If it has changed since: 412."),
]


@router.get("/models/{model}/rules")
async def list_rules(record: StoredModel, response: Response, services: Service) -> list[Rule]:
    """The name's stated rules, which its next version is to have; then those that this version found."""
    model = (await services.serving.find(record.id)).model
    stated = await run_sync(stated_for, services.catalog, record)
    response.headers["ETag"] = await run_sync(tag_of, stated)
    return await run_sync(lambda: with_found(stated, model.rules()))


@router.put("/models/{model}/rules")
async def set_rules(
    rules: NewRules, record: StoredModel, response: Response, services: Service, by: By, if_match: IfMatch = None
) -> list[Rule]:
    """Replace the name's stated rules with the stated ones of this list. No model changes until it is retrained.

    Leaving out a rule that a decision on a finding stated or rejected takes that decision back.
    """
    catalog, model = services.catalog, (await services.serving.find(record.id)).model
    # A proxy that compresses the list makes its tag a weak one.
    tags = None if if_match in (None, "*") else [each.strip().removeprefix("W/") for each in str(if_match).split(",")]
    types = await run_sync(_types, catalog, record, model)
    await run_sync(replace_rules, catalog, record, await run_sync(signed_rules, rules.root, by), types, tags, by)
    return await list_rules(record, response, services)


def _types(catalog: Catalog, record: ModelRecord, model: Model) -> Types:
    if dataset := catalog.datasets.records.find(record.spec.dataset_id):
        return column_types(dataset, record.spec)
    return {name: each.type for name, each in model.pipeline.readers.beside(model.pipeline.encoder).items()}
