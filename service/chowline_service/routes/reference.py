"""The API reference. Its scripts come from this service: it works offline, and no third party sees the key."""

from pathlib import Path

import fastapi_offline
from fastapi import APIRouter
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

ASSETS = StaticFiles(directory=Path(fastapi_offline.__file__).with_name("static"))


@router.get("/docs")
async def get_reference() -> HTMLResponse:
    # Every link is relative, so that the page works under a proxy's sub-path.
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="Chowline's API",
        swagger_js_url="docs/assets/swagger-ui-bundle.js",
        swagger_css_url="docs/assets/swagger-ui.css",
        swagger_favicon_url="favicon.ico",
        swagger_ui_parameters={"validatorUrl": None},
    )
