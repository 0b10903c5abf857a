"""A page of rows with their cells. It is written a row at a time, since a wide table's page can have millions."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from anyio.to_thread import run_sync
from fastapi import Response
from pydantic_core import to_json

from chowline.tables.table import Table
from chowline_schemas.review import ReviewedRow
from chowline_service.services import Services
from chowline_service.web.files import file_response

MOST_SCANNED_BYTES = 2**27  # at once; a longer table streams past


async def page_of_cells(
    services: Services, dataset_id: str, rows: list[int], total: int, items: Sequence[ReviewedRow] | None = None
) -> Response:
    """Each row's cells are an item of their own, or else go into the `cells` of one of `items`."""
    datasets = services.catalog.datasets
    table, dataset = await run_sync(datasets.table_file, dataset_id), await run_sync(datasets.require, dataset_id)
    size = max(min(table.stat().st_size, MOST_SCANNED_BYTES), 8 * len(rows) * len(dataset.columns))
    write = partial(services.offload.by_size, size, _write_page, table, rows, total, items)
    return await file_response(services.catalog.store, write, "application/json")


def _write_page(table: Path, rows: list[int], total: int, items: Sequence[ReviewedRow] | None, to: Path) -> None:
    with to.open("wb") as page:
        page.write(b'{"items":[')
        for place, cells in enumerate(Table.load(table).iter_records(rows)):
            item = cells if items is None else items[place].model_copy(update={"cells": cells})
            page.write(b"," * bool(place) + to_json(item))
        page.write(b'],"total":%d}' % total)
