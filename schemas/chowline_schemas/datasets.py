"""An uploaded table."""

from datetime import datetime

from pydantic import Field

from chowline_schemas.tables import TableInfo


class Dataset(TableInfo):
    """An uploaded table, without its cells."""

    id: str = Field(examples=["ds_0194f3c2a7b1e5d08c4f7a21"])
    created_at: datetime
