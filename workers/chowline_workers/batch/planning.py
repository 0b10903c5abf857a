"""From a request to a batch job's spec. What cannot work is refused here, without reading a cell."""

import math

from chowline.core.phrases import nearest_name, quote, quote_some
from chowline.errors import InputError
from chowline.tables.table import ROW_GROUP
from chowline_schemas.batches import MOST_PARTS, BatchRequest, BatchSpec
from chowline_schemas.datasets import Dataset
from chowline_schemas.models import ModelRecord
from chowline_workers.budget import Budget
from chowline_workers.storage.catalog import Catalog

MOST_PART_CELLS = 12_000_000  # seconds of work, beside which starting a part costs little
PART_CELL_BYTES = 160  # of a fit's memory, so that a few parts fit in it together
TEXT_CELLS = 50  # what a cell of text counts for


def plan(catalog: Catalog, record: ModelRecord, asked: BatchRequest) -> BatchSpec:
    dataset = catalog.datasets.records.get(asked.dataset_id)
    names = [column.name for column in dataset.columns]
    for name in asked.keep:
        if name not in names:
            raise InputError(f"`keep` names {quote(name)}, which is not a column. {nearest_name(name, names)}")
    if asked.action == "predict" and not record.target:
        raise InputError("This is an audit with no target, so it predicts nothing. Train with a `target`.")
    if asked.action == "predict" and (lacking := [each.name for each in record.columns if each.name not in names]):
        raise InputError(f"The dataset lacks {quote_some(lacking)}, which the model needs.")
    least = math.ceil(dataset.rows / MOST_PARTS)
    if asked.part_rows and asked.part_rows < least:
        raise InputError(f"A job has at most {MOST_PARTS:,} parts, so `part_rows` must be {least:,} or more.")
    part_rows = asked.part_rows or max(_part_rows(dataset, record, asked, Budget.of(catalog.settings)), least)
    return BatchSpec(
        **asked.model_dump(exclude={"part_rows"}),
        part_rows=part_rows,
        rows=dataset.rows,
        model_id=record.id,
        name=record.name,
        version=record.version,
        threshold=record.threshold,
        positive_class=record.positive_class,
        # A reason compares a cell with the training table's usual ones.
        quotes=[record.spec.dataset_id] if asked.action == "screen" else [],
    )


def _part_rows(dataset: Dataset, record: ModelRecord, asked: BatchRequest, budget: Budget) -> int:
    cells = sum(each.length or (TEXT_CELLS if each.type == "text" else 1) for each in dataset.columns)
    cells += len(record.classes or ()) + len(record.columns) * asked.explain
    rows = max(min(MOST_PART_CELLS, budget.jobs // PART_CELL_BYTES) // cells, 100)
    return rows // ROW_GROUP * ROW_GROUP or rows
