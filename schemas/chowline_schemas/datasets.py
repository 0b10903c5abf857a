"""An uploaded table."""

from datetime import datetime

from pydantic import BaseModel, Field

from chowline_schemas.tables import ReadOptions, TableInfo

LONGEST_NAME = 200


class Upload(ReadOptions):
    """What may be said of a file that is uploaded."""

    name: str | None = Field(
        default=None, max_length=LONGEST_NAME, description="A name for people, such as the file's."
    )


class _Identity(BaseModel):
    id: str = Field(examples=["ds_0194f3c2a7b1e5d08c4f7a21"])


class NamedTable(TableInfo):
    name: str | None = Field(default=None, description="The name given with the upload, if any.")
    by: str | None = Field(default=None, description="The name of the key that uploaded it.")
    made_from: list[str] = Field(
        default=[], description="For a table that a retrain or a batch job made: the datasets whose rows it holds."
    )
    quotes: list[str] = Field(
        default=[],
        exclude_if=lambda ids: not ids,
        description="For a screening's result: the model's training table, whose cells its reasons may quote.",
    )


# The last base's fields come first, so that a person at a shell finds the id before the long list of columns.
class Dataset(NamedTable, _Identity):
    """An uploaded table, without its cells."""

    created_at: datetime
