"""An optional field that is left out of an answer while it is unset."""

from typing import Annotated, TypeAlias, TypeVar

from pydantic import Field

_Value = TypeVar("_Value")
Omitted: TypeAlias = Annotated[_Value | None, Field(exclude_if=lambda value: value is None)]
