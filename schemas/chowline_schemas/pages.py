"""Part of a list."""

from typing import Generic, TypeVar

from pydantic import BaseModel, Field

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    """The items from `offset` on, at most `limit` of them."""

    items: list[Item]
    total: int = Field(description="How many items the whole list has.")
    damaged: list[str] = Field(
        default=[],
        exclude_if=lambda ids: not ids,
        description="The ids on this page whose records cannot be read, if there are any. Each can be deleted.",
    )
