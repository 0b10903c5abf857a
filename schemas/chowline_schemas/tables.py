"""How to read a file, the table's description, and the limits on its size."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, PlainSerializer

ColumnType = Literal["number", "category", "boolean", "date", "text", "vector"]
Label: TypeAlias = bool | int | FiniteFloat | str

NO_TARGET = ""  # which is no column's name. In JSON it is null
TargetName: TypeAlias = Annotated[
    str,
    BeforeValidator(lambda name: NO_TARGET if name is None else name, json_schema_input_type=str | None),
    PlainSerializer(lambda name: name or None, return_type=str | None),
]
DecimalMark = Literal[".", ","]


class ReadOptions(BaseModel):
    """What a file may not show of itself. Each is worked out from the content when it is not given."""

    model_config = ConfigDict(frozen=True)

    encoding: str | None = Field(
        default=None, max_length=40, description="A text file's encoding, such as `shift_jis` or `windows-1250`."
    )
    sheet: str | None = Field(default=None, max_length=200, description="The name of the workbook's sheet to read.")
    header: bool | None = Field(default=None, description="Whether the table's first row holds the columns' names.")


class ColumnInfo(BaseModel):
    """What reading found out about one column."""

    name: str
    type: ColumnType
    missing: int = Field(description="How many cells hold no value of this type.")
    distinct: int | None = Field(default=None, description="How many different values there are; null if very many.")
    whole: bool = Field(default=False, description="Whether this is a column of whole numbers.")
    length: int | None = Field(default=None, description="How many numbers each cell of a `vector` column holds.")
    index: bool = Field(default=False, description="Whether the column was a data frame's index, and is no feature.")


class Assumption(BaseModel):
    """A warning about how one column was read, and the job's setting that overrules it."""

    column: str
    setting: Literal["decimal", "day_first", "column_types"] | None = None
    text: str


class TableInfo(BaseModel):
    """A table without its cells."""

    rows: int
    columns: list[ColumnInfo]
    warnings: list[str] = Field(default=[], description="What was skipped or assumed while reading.")
    decimal: DecimalMark = Field(default=".", description="The decimal mark assumed where a column does not show it.")
    sheets: list[str] = Field(default=[], description="A workbook's visible sheets, of which `sheet` can name one.")
    assumptions: list[Assumption] = Field(default=[], description="Those of the warnings that concern one column.")


class TableLimits(BaseModel):
    """The largest table that will be read."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    max_rows: int = Field(default=50_000_000, ge=1, description="The most rows in a table.")
    max_columns: int = Field(default=20_000, ge=1, description="The most columns in a table.")
    max_unpacked_bytes: int = Field(
        default=8 * 2**30, ge=1, description="The most that a compressed file (gzip, xlsx, Parquet) may unpack to."
    )
