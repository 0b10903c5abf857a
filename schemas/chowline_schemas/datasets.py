"""An uploaded table."""

from datetime import datetime

from pydantic import BaseModel, Field

from chowline_schemas.tables import TableInfo


class _Identity(BaseModel):
    id: str = Field(examples=["ds_0194f3c2a7b1e5d08c4f7a21"])


# The last base's fields come first, so that a person at a shell finds the id before the long list of columns.
class Dataset(TableInfo, _Identity):
    """An uploaded table, without its cells."""

    created_at: datetime
