"""Probes and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from chowline_schemas.health import Health, Readiness
from chowline_service.routes.parameters import Service

router = APIRouter(tags=["operations"])


@router.get("/health/live")
async def check_liveness() -> Health:
    return Health()


@router.get("/health/ready")
def check_readiness(services: Service) -> Readiness:
    """503, with the cause, while the store or Redis takes no writes. Predictions need only to read the store."""
    services.catalog.store.check_writes()
    services.dispatch.queue.check_writes()
    return Readiness(workers=len(services.dispatch.queue.census().workers))


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(services: Service) -> Response:
    """In Prometheus's text format."""
    return Response(services.metrics.render(), media_type=CONTENT_TYPE_LATEST)
