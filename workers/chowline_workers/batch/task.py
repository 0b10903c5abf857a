"""A batch job's work, as it runs in a work horse: answering one part, or joining them all into a dataset."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import polars as pl

from chowline.errors import InputError
from chowline.model import Model
from chowline.reporting.screening import verdict_in_words
from chowline.tables.describing import MOST_WARNINGS
from chowline.tables.large.reading import has_commas
from chowline.tables.large.spool import Spool, write_part
from chowline.tables.large.storing import store
from chowline.tables.sheet import Sheet
from chowline.tables.table import Table
from chowline_schemas.batches import BatchSpec, BatchVerdict
from chowline_schemas.datasets import LONGEST_NAME, Dataset
from chowline_schemas.screening import DEFAULT_TOLERANCE
from chowline_workers.assignment import BatchAssignment
from chowline_workers.batch.answers import answer
from chowline_workers.budget import READING_GROWTH, Budget
from chowline_workers.errors import ConflictError
from chowline_workers.patience import patiently
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.datasets import table_key
from chowline_workers.storage.parts import PartNote, Result, result_id

DRIFT_ROWS = 100_000


def work_on(assignment: BatchAssignment) -> None:
    spec = assignment.job.spec
    assert isinstance(spec, BatchSpec)
    if assignment.part is None:
        patiently(assignment.job.id, partial(_join, assignment, spec))
    else:
        patiently(assignment.job.id, partial(_answer, assignment, spec, assignment.part))


def _answer(assignment: BatchAssignment, spec: BatchSpec, part: int) -> None:
    catalog, first = assignment.catalog, part * spec.part_rows
    try:
        # Its checksum takes a reading of the whole file, so that is left to the join, before anything is published.
        table = Table.load(catalog.store.file(table_key(spec.dataset_id)))
        rows = _with_cells(table, table.cells.lazy().slice(first, spec.part_rows).collect())
    except (OSError, KeyError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        catalog.datasets.table_file(spec.dataset_id)  # which names any damage
        raise
    try:
        frame, note = answer(_model(catalog, spec), rows, first, spec)
    except InputError as error:
        raise InputError(f"Counting from row {first:,}: {error}" if first else str(error)) from error
    write_part(frame, file := assignment.workspace / "part.parquet")
    catalog.parts.put(assignment.job.id, part, file, note)


def _join(assignment: BatchAssignment, spec: BatchSpec) -> None:
    catalog, job, workspace = assignment.catalog, assignment.job, assignment.workspace
    source, table = catalog.datasets.require(spec.dataset_id), Table.load(catalog.datasets.table_file(spec.dataset_id))
    spool, commas = Spool(workspace, Budget.of(catalog.settings).jobs // READING_GROWTH), False
    for part in range(spec.parts):
        file = catalog.parts.file(job.id, part, workspace)
        spool.add(frame := pl.read_parquet(file, glob=False), file)
        commas = commas or has_commas(frame)
    index = tuple(each.name for each in source.columns if each.index)
    info = store(spool, Sheet(pl.DataFrame(), commas=commas, index=index), saved := workspace / "table.parquet")
    dataset = Dataset(
        id=result_id(job.id),
        name=f"{source.name or source.id}, {spec.action}ed by {spec.name}@{spec.version}"[-LONGEST_NAME:],
        by=job.by,
        made_from=sorted({source.id, *source.made_from}),
        quotes=sorted({*spec.quotes, *source.quotes}),
        created_at=datetime.now(UTC),
        **dict(info),
    )
    notes = [catalog.parts.note(job.id, part) for part in range(spec.parts)]
    verdict = _verdict(_model(catalog, spec), table, spec, notes) if spec.action == "screen" else None
    catalog.parts.put_result(job.id, saved, Result(dataset=dataset, warnings=_warnings(notes, spec), screening=verdict))


def _model(catalog: Catalog, spec: BatchSpec) -> Model:
    if (record := catalog.models.outlines.find(spec.model_id)) is None:
        raise ConflictError(f"Version {spec.version} of `{spec.name}` was deleted before the job could end.")
    return catalog.models.load(record.model_copy(update=spec.model_dump(include={"threshold", "positive_class"})))


def _with_cells(table: Table, cells: pl.DataFrame) -> Table:
    return replace(table, cells=cells, info=table.info.model_copy(update={"rows": len(cells)}))


def _warnings(notes: list[PartNote], spec: BatchSpec) -> list[str]:
    """Those that every part gives are said once, and the others with the rows that they are about."""
    shared = [text for text in notes[0].warnings if all(text in note.warnings for note in notes)]
    own = [
        f"In the {min(spec.part_rows, spec.rows - first):,} rows from row {first:,}: {text}"
        for first, note in zip(range(0, spec.rows, spec.part_rows), notes, strict=True)
        for text in note.warnings
        if text not in shared
    ]
    return [*shared, *own][:MOST_WARNINGS]


def _verdict(model: Model, table: Table, spec: BatchSpec, notes: list[PartNote]) -> BatchVerdict:
    """Drift is judged on a sample of the whole: each part of a sorted table would seem to have drifted."""
    most = DRIFT_ROWS if spec.parts == 1 else min(DRIFT_ROWS, max(spec.part_rows, DRIFT_ROWS // 10))
    drift = model.screen(_with_cells(table, table.sample(most))).drift
    flagged, refused = sum(note.flagged for note in notes), sorted({name for note in notes for name in note.refused})
    tolerance = DEFAULT_TOLERANCE if spec.tolerance is None else spec.tolerance
    exceeded = tolerance if flagged > tolerance * spec.rows else None
    return BatchVerdict(
        passed=not (refused or drift) and exceeded is None,
        text=verdict_in_words(spec.rows, flagged, exceeded, drift, refused),
        rows=spec.rows,
        flagged=flagged,
        refused=refused,
        drift=drift,
    )
