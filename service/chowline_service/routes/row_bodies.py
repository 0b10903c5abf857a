"""Routes whose body is a batch of rows: their description, and their query."""

from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel

from chowline.core.checking import checked
from chowline_service.routes.parameters import REFERENCE
from chowline_service.web.openapi import FILE_BODIES

Query = TypeVar("Query", bound=BaseModel)

_MODEL = {"name": "model", "in": "path", "required": True, "description": REFERENCE, "schema": {"type": "string"}}
_JSON = {
    "schema": {
        "type": "object",
        "properties": {
            "rows": {"type": "array", "items": {"type": "object"}, "description": "One object a row."},
            "columns": {"type": "array", "items": {"type": "string"}, "description": "The names of `data`'s columns."},
            "data": {"type": "array", "items": {"type": "array", "items": {}}, "description": "One list a row."},
        },
        "anyOf": [{"required": ["rows"]}, {"required": ["data"]}],
    },
    "examples": {
        "rows": {"value": {"rows": [{"tenure": 3, "plan": "basic"}]}},
        "columns and data": {"value": {"columns": ["tenure", "plan"], "data": [[3, "basic"], [None, "plus"]]}},
    },
}


def takes_rows(query: type[BaseModel]) -> dict[str, Any]:
    """A route's `openapi_extra`. Declaring even one argument to FastAPI adds a sixth to a small prediction's cost."""
    parameters = [
        {"name": name, "in": "query", "description": field["description"], "schema": field.get("anyOf", [field])[0]}
        for name, field in query.model_json_schema()["properties"].items()
    ]
    return {
        "parameters": [_MODEL, *parameters],
        "requestBody": {"required": True, "content": {"application/json": _JSON, **FILE_BODIES}},
    }


def query_of(request: Request, default: Query) -> Query:
    return checked(type(default), request.query_params) if request.scope["query_string"] else default
