"""Fields from a caller, checked against a schema, with each fault in words."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from chowline.errors import InputError

Schema = TypeVar("Schema", bound=BaseModel)


def checked(schema: type[Schema], fields: Mapping[str, Any]) -> Schema:
    """Arrays, series and numpy's scalars count as plain values."""
    try:
        return schema.model_validate({name: plain(value) for name, value in fields.items()})
    except ValidationError as error:
        raise InputError(" ".join(map(_in_words, error.errors()[:5]))) from None


def plain(value: Any) -> Any:
    if hasattr(value, "to_list"):
        return value.to_list()
    return value.tolist() if hasattr(value, "tolist") else value


def _in_words(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"`{place}` is not a known setting."
    return f"{f'`{place}`: ' if place else ''}{fault['msg'].removeprefix('Value error, ')}."
