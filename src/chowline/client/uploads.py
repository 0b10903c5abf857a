"""From a path, bytes or a frame to a dataset on the service."""

import os
from pathlib import Path
from typing import Any

from chowline.client.connection import Connection
from chowline.client.frames import Source, as_file, with_plain_labels
from chowline.core.checking import checked
from chowline_schemas.datasets import LONGEST_NAME, Dataset, Upload


def upload(connection: Connection, table: Source, name: str | None = None, **reading: Any) -> Dataset:
    if name is None and isinstance(table, str | os.PathLike):
        name = Path(table).name.encode(errors="replace").decode()[:LONGEST_NAME]
    about = checked(Upload, {"name": name, **reading})
    with as_file(table) as file:
        return connection.call(Dataset, "POST", "/datasets", file=file, params=about.model_dump())


def dataset_id_of(connection: Connection, table: Source | Dataset, target: str, **reading: Any) -> str:
    """A table to train or test on, uploaded unless it already is."""
    if isinstance(table, Dataset):
        return table.id
    return upload(connection, with_plain_labels(table, target), **reading).id
