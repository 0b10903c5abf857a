"""Fields from a caller, checked against a schema, with each fault in words."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from chowline.errors import InputError

Schema = TypeVar("Schema", bound=BaseModel)

MOST_FAULTS = 5


def checked(schema: type[Schema], fields: Mapping[str, Any]) -> Schema:
    """Arrays, series and numpy's scalars count as plain values."""
    try:
        return schema.model_validate({name: plain(value) for name, value in fields.items()})
    except ValidationError as error:
        raise InputError(in_words(error.errors())) from None


def plain(value: Any) -> Any:
    if hasattr(value, "to_list"):
        return value.to_list()
    return value.tolist() if hasattr(value, "tolist") else value


def in_words(faults: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's faults, without the rejected input, which may be huge or not fit for JSON."""
    return " ".join(map(_sentence, faults[:MOST_FAULTS]))


def _sentence(fault: Mapping[str, Any]) -> str:
    place = ".".join(str(part)[:100] for part in fault["loc"])
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON: {fault['ctx']['error']}."
    if fault["type"] == "missing":
        return f"`{place}` is required."
    if fault["type"] == "extra_forbidden":
        return f"`{place}` is not a known field."
    message = fault["msg"].removeprefix("Value error, ")
    return f"`{place}`: {message}." if place else f"{message[:1].upper()}{message[1:]}."
