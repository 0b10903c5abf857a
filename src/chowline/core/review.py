"""A person's decisions, as a fit uses them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from chowline_schemas.review import Decision


@dataclass(frozen=True)
class Review:
    """Rows are those of the table being fitted. New labels and corrected cells are already in it."""

    trusted: Sequence[int] = ()  # the label and the cells are right
    relabelled: Sequence[int] = ()  # the new label is right; nothing was said of the cells
    dropped: Sequence[int] = ()
    corrected: Mapping[str, Sequence[int]] = field(default_factory=dict)  # by column
    findings: Sequence[Decision] = ()  # each with what was `seen`
