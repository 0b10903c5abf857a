"""Jobs that predict, screen or clean a stored dataset."""

from fastapi import APIRouter, Response

from chowline_schemas.batches import BatchRequest
from chowline_schemas.jobs import Job
from chowline_service.routes.parameters import By, IdempotencyKey, Reached, Reference, Service
from chowline_service.web.bodies import JsonRoute
from chowline_workers.batch.planning import plan
from chowline_workers.storage.ids import digest
from chowline_workers.storage.request_keys import RequestKey

router = APIRouter(tags=["jobs"], route_class=JsonRoute)


@router.post("/models/{model}/jobs", status_code=202)
def submit_batch(
    model: Reference,
    asked: BatchRequest,
    response: Response,
    services: Service,
    reach: Reached,
    by: By,
    key: IdempotencyKey = None,
) -> Job:
    """Predict, screen or clean a stored dataset, in parts that the workers share. Follow it at `/jobs/{job_id}`.

    Once it has succeeded, `result_dataset_id` is a dataset with a row for each of its rows, in order.
    """
    reach.require_dataset(asked.dataset_id)
    catalog = services.catalog
    request = None if key is None else RequestKey(key, digest(model + asked.model_dump_json()))
    if earlier := catalog.jobs.made_by(request):
        job = services.dispatch.get(earlier.id)
    else:
        job = services.dispatch.submit(plan(catalog, catalog.models.resolve(model), asked), request, by)
    response.headers["Location"] = f"/jobs/{job.id}"
    return job
