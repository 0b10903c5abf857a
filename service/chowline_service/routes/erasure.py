"""Deleting a table, alone or with everything that quotes it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from chowline_schemas.models import Traces
from chowline_service.routes.parameters import By, Service
from chowline_workers.storage import erasure

router = APIRouter(tags=["datasets"])

REMAINS = "Chowline-Remains"

Erase = Annotated[bool, Query(description="Also delete the models, reports, reviews and jobs that were made from it.")]


@router.delete(
    "/datasets/{dataset_id}",
    status_code=204,
    responses={204: {"headers": {REMAINS: {"description": "What was not deleted.", "schema": {"type": "string"}}}}},
)
def delete_dataset(dataset_id: str, response: Response, services: Service, by: By, erase: Erase = False) -> None:
    """Without `erase`, its models stay and still predict, and their reports still hold its ids, labels and cells.

    Refused with 409 while a job needs it, or while a model that would be erased is pinned.
    `erase` also works after a plain delete.
    """
    if erase:
        try:
            erasure.erase(services.catalog, dataset_id, by)
        finally:
            services.serving.forget()
        return
    services.catalog.delete_dataset(dataset_id, by)
    response.headers[REMAINS] = (
        "Any models, row reports, reviews and jobs made from this table remain, with its ids, labels and quoted cells. "
        f"GET /datasets/{dataset_id}/traces lists them, and DELETE /datasets/{dataset_id}?erase=true deletes them."
    )


@router.get("/datasets/{dataset_id}/traces")
def list_traces(dataset_id: str, services: Service) -> Traces:
    """What `erase` would delete besides the dataset. This still answers after a plain delete."""
    return erasure.find_traces(services.catalog, dataset_id)
