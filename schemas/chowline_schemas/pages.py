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
        description="What was left out because it cannot be read, if anything: ids to delete, or a review's files.",
    )
