"""Holds a request until its job ends, its time is up, or its client leaves."""

import time

import anyio
from anyio.to_thread import run_sync
from fastapi import Request
from starlette.requests import ClientDisconnect

from chowline_service.services import Services

LONGEST_PAUSE = 0.2


async def until_ended(request: Request, services: Services, job_id: str, seconds: float) -> None:
    """The store is asked, not Redis, so this works through an outage. A longer job is asked about less often."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds and not services.is_stopping():
        with anyio.move_on_after(min(0.01 + waited / 50, LONGEST_PAUSE, seconds - waited)):
            while (await request.receive())["type"] != "http.disconnect":
                pass
            raise ClientDisconnect
        if not await run_sync(services.catalog.jobs.is_open, job_id):
            return
