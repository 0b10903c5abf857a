"""A person's decisions, as a fit uses them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

FindingAction = Literal["trust", "drop", "repair"]


@dataclass(frozen=True)
class Review:
    """Rows are those of the table being fitted. New labels and corrected cells are already in it."""

    trusted: Sequence[int] = ()  # the label and the cells are right
    relabelled: Sequence[int] = ()  # the new label is right; nothing was said of the cells
    dropped: Sequence[int] = ()
    findings: Mapping[str, FindingAction] = field(default_factory=dict)  # by id
