"""Completes the OpenAPI document with what the middleware and the error handlers do."""

from functools import cache
from typing import Any

from fastapi import FastAPI

from chowline_schemas.problems import ProblemDetails
from chowline_service.access.roles import OPEN_PATHS
from chowline_service.web.problems import MEDIA_TYPE

BINARY = {"schema": {"type": "string", "format": "binary"}}
FILE_BODIES = {
    "application/octet-stream": BINARY,
    "multipart/form-data": {
        "schema": {"type": "object", "required": ["file"], "properties": {"file": BINARY["schema"]}}
    },
}

_PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
_V2_ERROR = {
    "application/json": {
        "schema": {"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}}
    }
}


def download(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that answers with a file."""
    return {200: {"description": "The file.", "content": dict.fromkeys(media_types, BINARY)}}


def install(app: FastAPI, needs_key: bool) -> None:
    generate = app.openapi
    app.openapi = cache(lambda: _completed(generate(), needs_key))  # type: ignore[method-assign]


def _completed(document: dict[str, Any], needs_key: bool) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    schemas["Problem"] = ProblemDetails.model_json_schema()
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    if needs_key:
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        content = _V2_ERROR if path.startswith("/v2") else _PROBLEM
        for operation in operations.values():
            responses = operation["responses"]
            responses.pop("422", None)
            responses["4XX"] = {"description": "The request was refused; the body says why.", "content": content}
            responses["503"] = {"description": "The store or the queue does not answer.", "content": content}
            responses["507"] = {"description": "The disk is full.", "content": content}
            if needs_key and not OPEN_PATHS.fullmatch(path):
                operation["security"] = [{"key": []}]
    return document
