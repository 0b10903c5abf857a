"""Builds the FastAPI application."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import anyio.to_thread
from fastapi import FastAPI

from chowline_service.access.guard import Guard
from chowline_service.routes import (
    assessment,
    batches,
    cleaning,
    console,
    console_data,
    datasets,
    downloads,
    erasure,
    health,
    history,
    invocations,
    jobs,
    keys,
    models,
    predict,
    reference,
    report,
    review,
    rules,
    screening,
    v2,
)
from chowline_service.services import Services
from chowline_service.web import openapi, problems
from chowline_service.web.bodies import BodyLimit
from chowline_service.web.observer import Observer
from chowline_service.web.queries import KnownQueries
from chowline_service.web.sub_path import SubPath
from chowline_workers.logs import log
from chowline_workers.storage.sweeper import sweep

SWEEP_SECONDS = 3600

# Requests are matched in this order, so the busiest route is first.
ROUTERS = (
    predict.router,
    v2.router,
    invocations.router,
    datasets.router,
    erasure.router,
    jobs.router,
    batches.router,
    models.router,
    history.router,
    assessment.router,
    screening.router,
    report.router,
    review.router,
    rules.router,
    cleaning.router,
    downloads.router,
    keys.router,
    health.router,
    reference.router,
    console.router,
    console_data.router,
)


def create_app(services: Services, api_key: str | None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        upkeep = asyncio.create_task(_keep_up(services))
        yield
        upkeep.cancel()

    app = FastAPI(
        title="Chowline",
        version=version("chowline"),
        summary="Upload a labelled table, train a model that withstands its bad rows, see those rows, and predict.",
        lifespan=lifespan,
        redoc_url=None,
        docs_url=None,
        servers=[{"url": "."}],  # relative to the document, wherever a proxy shows it
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.services = services
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/docs/assets", reference.ASSETS)
    problems.install(app)
    openapi.install(app, api_key is not None)
    # The last one added is the first that a request meets.
    app.add_middleware(BodyLimit, default=services.settings.max_request_bytes)
    app.add_middleware(KnownQueries, document=app.openapi)
    app.add_middleware(Guard, routes=app.routes, services=services, api_key=api_key)
    app.add_middleware(Observer, metrics=services.metrics)
    app.add_middleware(SubPath, root_path=services.settings.root_path)
    return app


async def _keep_up(services: Services) -> None:
    await services.offload.warm_up()
    while True:
        try:
            await anyio.to_thread.run_sync(sweep, services.catalog, abandon_on_cancel=True)
        except Exception as error:
            log("sweep.failed", logging.WARNING, error)
        await asyncio.sleep(SWEEP_SECONDS)
