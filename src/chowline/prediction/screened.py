"""The result of screening, as the library and the client give it."""

from typing import Any, Literal

import orjson
import polars as pl

from chowline_schemas.screening import ScreeningVerdict

ITEM_TYPES = pl.Schema(
    {
        "row": pl.Int64(),
        "suspicion": pl.Float64(),
        "flagged": pl.Boolean(),
        "kind": pl.String(),
        "reason": pl.String(),
        "columns": pl.List(pl.String),
    }
)


def shown_items(items: pl.DataFrame, show: Literal["all", "flagged", "noted"]) -> pl.DataFrame:
    """As `ScreenPageQuery` describes them."""
    if show == "all":
        return items
    wanted = pl.col("flagged") if show == "flagged" else pl.col("reason").is_not_null()
    return items.filter(wanted).sort("suspicion", descending=True, maintain_order=True)


class Screening(ScreeningVerdict):
    items: Any  # a data frame with the fields of `ScreenedRow`: one a row, in order

    def to_json(self) -> bytes:
        """As the schema `ScreenedBatch`."""
        verdict = self.model_dump(mode="json", exclude={"items"})
        return orjson.dumps(verdict | {"items": orjson.Fragment(self.items.write_json())})
