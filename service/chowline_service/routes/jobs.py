"""Starting training jobs; following, cancelling and deleting any job."""

from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query, Request, Response

from chowline.training import check_training
from chowline_schemas.jobs import Job, JobSpec, Status
from chowline_schemas.pages import Page
from chowline_service.access.signing import signed, signed_rules
from chowline_service.name_rules import check_job_rules
from chowline_service.routes.parameters import DEFAULT_LIMIT, By, IdempotencyKey, Limit, Offset, Reached, Service
from chowline_service.services import Services
from chowline_service.waiting import until_ended
from chowline_service.web.bodies import JsonRoute
from chowline_workers.gate import check_test_table
from chowline_workers.storage.ids import digest
from chowline_workers.storage.request_keys import RequestKey
from chowline_workers.text_models import check_listed

router = APIRouter(tags=["jobs"], route_class=JsonRoute)

Wait = Annotated[
    float, Query(ge=0, le=3600, description="Hold the answer for up to this many seconds, until the job ends.")
]
Statuses = Annotated[list[Status] | None, Query(description="List only jobs in this state. It may be repeated.")]


def submit(services: Services, spec: JobSpec, key: str | None, by: str, response: Response) -> Job:
    # A retrain's decisions are the review's, which may change between a request and its repeat.
    asked = spec.model_dump_json(exclude={"decisions"} if spec.retrain_of else None)
    request = None if key is None else RequestKey(key, digest(asked))
    if earlier := services.catalog.jobs.made_by(request):
        job = services.dispatch.get(earlier.id)
    else:
        check_listed(spec.text_model, services.catalog.settings.text_models)
        check_training(services.catalog.datasets.records.get(spec.dataset_id), spec)
        check_job_rules(services.catalog, spec)
        check_test_table(services.catalog, spec)
        job = services.dispatch.submit(spec, request, by)
    response.headers["Location"] = f"/jobs/{job.id}"
    return _announced(services, job)


@router.post("/jobs", status_code=202)
def submit_job(
    spec: JobSpec, response: Response, services: Service, reach: Reached, by: By, key: IdempotencyKey = None
) -> Job:
    """Queue a fit. An accepted job ends exactly once, whatever is restarted in between."""
    reach.require_name(spec.name)
    for dataset_id in spec.dataset_ids:
        reach.require_dataset(dataset_id)
    own = {"decisions": signed(spec.decisions, by), "rules": signed_rules(spec.rules, by)}
    return submit(services, spec.model_copy(update=own), key, by, response)


@router.get("/jobs")
def list_jobs(
    services: Service, reach: Reached, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0, status: Statuses = None
) -> Page[Job]:
    """Newest first."""
    page = services.dispatch.page(limit, offset, status or (), reach.jobs)
    services.serving.forget()
    return page


@router.get("/jobs/{job_id}")
async def get_job(job_id: str, request: Request, services: Service, wait: Wait = 0) -> Job:
    job = await run_sync(services.dispatch.get, job_id)
    if wait and not job.ended:
        await until_ended(request, services, job_id, wait)
        job = await run_sync(services.dispatch.get, job_id)
    return _announced(services, job)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(job_id: str, services: Service, by: By) -> Job:
    """Stop a queued or running job. One that has already ended is returned as it is."""
    return _announced(services, services.dispatch.cancel(job_id, by))


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(job_id: str, services: Service, by: By) -> None:
    """Refused with 409 until the job has ended. Its model or result stays."""
    services.catalog.jobs.delete(job_id, by)


def _announced(services: Services, job: Job) -> Job:
    """Whoever is told of a new model must get that model when they next predict by its name."""
    if job.model_id:
        services.serving.forget()
    return job
