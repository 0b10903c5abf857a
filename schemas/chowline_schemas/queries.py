"""The query parameters of the routes that take rows."""

from typing import Literal

from pydantic import Field

from chowline_schemas.screening import DEFAULT_TOLERANCE
from chowline_schemas.tables import ReadOptions


class PredictQuery(ReadOptions):
    """What to add to predictions."""

    explain: bool = Field(default=False, description="Add each column's part of each prediction.")
    interval: float | None = Field(
        default=None, gt=0, lt=1, description="Add intervals or label sets that cover this share of rows, such as 0.9."
    )


class ScreenQuery(ReadOptions):
    """When a batch fails."""

    tolerance: float = Field(
        default=DEFAULT_TOLERANCE, ge=0, le=1, description="The greatest share of flagged rows with which it passes."
    )


class ScreenPageQuery(ScreenQuery):
    """Which rows the answer lists. The verdict is always on them all."""

    show: Literal["all", "flagged", "noted"] = Field(
        default="all",
        description="`all` rows in order; or, the most suspect first, those `flagged`, or all that are `noted` with a "
        "reason, flagged or not.",
    )
    offset: int = Field(default=0, ge=0, lt=2**31, description="How many of those to skip.")
    limit: int | None = Field(default=None, ge=1, lt=2**31, description="The most to list; unset, all.")
