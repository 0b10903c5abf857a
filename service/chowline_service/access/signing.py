"""The name that goes on a decision."""

from chowline.review.seen_rows import brief
from chowline_schemas.keys import LOCAL
from chowline_schemas.review import Decision


def signed(decisions: list[Decision], by: str) -> list[Decision]:
    """With the key's name in place of any that was sent, and no `seen`. On a service with no key, they have no name."""
    name = None if by == LOCAL.name else by
    return [each if each.by == name else each.model_copy(update={"by": name}) for each in map(brief, decisions)]
