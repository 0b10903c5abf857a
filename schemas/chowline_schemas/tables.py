"""A table's description, and the limits on its size."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

ColumnType = Literal["number", "category", "boolean", "date", "text", "vector"]
Label: TypeAlias = bool | int | FiniteFloat | str
DecimalMark = Literal[".", ","]


class ColumnInfo(BaseModel):
    """What reading found out about one column."""

    name: str
    type: ColumnType
    missing: int = Field(description="How many cells hold no value of this type.")
    distinct: int | None = Field(default=None, description="How many different values there are; null if very many.")
    whole: bool = Field(default=False, description="Whether this is a column of whole numbers.")
    length: int | None = Field(default=None, description="How many numbers each cell of a `vector` column holds.")


class TableInfo(BaseModel):
    """A table without its cells."""

    rows: int
    columns: list[ColumnInfo]
    warnings: list[str] = Field(default=[], description="What was skipped or assumed while reading.")
    decimal: DecimalMark = Field(default=".", description="The decimal mark assumed where a column does not show it.")


class TableLimits(BaseModel):
    """The largest table that will be read."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    max_rows: int = Field(default=50_000_000, ge=1, description="The most rows in a table.")
    max_columns: int = Field(default=20_000, ge=1, description="The most columns in a table.")
    max_unpacked_bytes: int = Field(
        default=8 * 2**30, ge=1, description="The most that a compressed file (gzip, xlsx, Parquet) may unpack to."
    )
