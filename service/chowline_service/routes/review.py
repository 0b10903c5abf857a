"""A person's decisions, and what follows from them: the next version and the cleaned table."""

from functools import partial
from itertools import islice
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query, Response

from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline.review.corrections import check_corrections, checked_values
from chowline.review.origin import rows_of
from chowline.review.seen_rows import brief
from chowline.review.standing import Standing
from chowline.rules.lists import count_changes
from chowline.tables.table import Table
from chowline_schemas.jobs import Job, JobSpec
from chowline_schemas.models import ModelRecord
from chowline_schemas.pages import Page
from chowline_schemas.review import (
    Decision,
    DecisionPage,
    Retraining,
    ReviewChange,
    ReviewStatus,
    UnmatchedDecision,
)
from chowline_service import tablework
from chowline_service.access.signing import signed, signed_rules
from chowline_service.name_rules import check_decided_rules, tag_of
from chowline_service.routes.jobs import submit
from chowline_service.routes.parameters import (
    DEFAULT_LIMIT,
    By,
    IdempotencyKey,
    Limit,
    Offset,
    Reached,
    Service,
    StoredModel,
)
from chowline_service.routes.report import MEDIA_TYPES, find_finding, findings_of
from chowline_service.services import Services
from chowline_service.web.bodies import JsonRoute
from chowline_service.web.files import file_response
from chowline_service.web.openapi import download
from chowline_workers.errors import ConflictError, DamagedError
from chowline_workers.lineage import left_behind
from chowline_workers.storage.models import REPORT_FILE
from chowline_workers.storage.review_changes import as_logged
from chowline_workers.storage.rulebooks import own_rules

router = APIRouter(tags=["review"], route_class=JsonRoute)

_SAME_TABLE = Retraining()


@router.get("/models/{model}/review")
def get_review(record: StoredModel, services: Service) -> ReviewStatus:
    """How far the name's review has come, and how much of it this version lacks."""
    review, revision = services.catalog.reviews.with_revision(record.name, record.spec)
    try:
        rules, damaged = own_rules(services.catalog.rulebooks.read(record.name)), []
    except DamagedError:
        rules, damaged = record.spec.rules, [services.catalog.rulebooks.key(record.name)]
    return ReviewStatus(
        decisions=len(review.standing),
        rows=len(review.standing.rows()),
        pending=review.standing.differences(Standing.of(record.spec)) + count_changes(record.spec.rules, rules),
        unmatched=review.count_unmatched(),
        damaged=[*review.damaged, *damaged],
        revision=revision + (tag_of(rules).strip('"') if rules else ""),
    )


@router.get("/models/{model}/decisions")
def list_decisions(
    record: StoredModel, services: Service, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> DecisionPage:
    """The name's review, in the rows of this version's table: decisions on findings, and then the others by row."""
    review = services.catalog.reviews.of(record)
    items = list(map(brief, islice(review.standing, offset, offset + limit)))
    return DecisionPage(
        items=items, total=len(review.standing), unmatched=review.count_unmatched(), damaged=review.damaged
    )


@router.get("/models/{model}/decisions/unmatched")
def list_unmatched_decisions(
    record: StoredModel, services: Service, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Page[UnmatchedDecision]:
    """The name's decisions that match no row of this version's table. They apply again in any table that has it."""
    decisions = services.catalog.reviews.of(record).unmatched_decisions()
    return Page(items=decisions[offset : offset + limit], total=len(decisions))


@router.patch("/models/{model}/decisions")
async def change_decisions(change: ReviewChange, record: StoredModel, services: Service, by: By) -> DecisionPage:
    """Decide on rows, cells and findings, for all of the name's versions. No model changes until it is retrained."""
    change.decisions = [await _as_seen(services, record, each) for each in signed(change.decisions, by)]
    await run_sync(_add, services, record, change, by)
    return await run_sync(list_decisions, record, services)


@router.post("/models/{model}/retrain", status_code=202)
async def retrain_model(
    record: StoredModel,
    response: Response,
    services: Service,
    reach: Reached,
    by: By,
    retraining: Retraining = _SAME_TABLE,
    key: IdempotencyKey = None,
) -> Job:
    """Queue this name's next version: the same settings and the review's decisions, on this table or on another."""
    datasets = services.catalog.datasets
    if retraining.dataset_id is None:
        dataset = await run_sync(datasets.require, record.spec.dataset_id)
    else:
        await run_sync(reach.require_dataset, retraining.dataset_id)
        dataset = await run_sync(datasets.records.get, retraining.dataset_id)
    if retraining.append:
        size = await run_sync(table_size, services, record.spec.dataset_id, dataset.id)
        dataset = await services.offload.by_size(
            size, tablework.append_dataset, services.catalog, record.spec, dataset.id, by
        )
    names = {column.name for column in dataset.columns}
    ignore = [name for name in record.spec.ignore if name in names]
    types = {name: kind for name, kind in record.spec.column_types.items() if name in names}
    spec = _next_spec(record, [], dataset_id=dataset.id, ignore=ignore, column_types=types, retrain_of=record.id)
    review, _ = await run_sync(services.catalog.reviews.with_revision, record.name, spec)
    rules = await run_sync(signed_rules, retraining.rules, by)
    spec = spec.model_copy(update={"decisions": list(map(brief, review.standing)), "rules": rules})
    if retraining.only_if_current and (words := await run_sync(left_behind, services.catalog, spec, True)):
        raise ConflictError(words)
    return await run_sync(submit, services, spec, key, by, response)


@router.get("/models/{model}/cleaned", response_class=Response, responses=download(*MEDIA_TYPES.values()))
async def download_cleaned_table(
    record: StoredModel, services: Service, form: Annotated[tablework.TableFormat, Query(alias="format")] = "csv"
) -> Response:
    """The table with its repairs and the review's decisions, and without the rows that were set aside or dropped."""
    catalog = services.catalog
    size = await run_sync(table_size, services, record.spec.dataset_id)
    spec = await reviewed_spec(services, record)
    write = partial(services.offload.by_size, size, tablework.export_cleaned, catalog, record, spec, form)
    return await file_response(catalog.store, write, MEDIA_TYPES[form], f"{record.id}-cleaned.{form}")


async def reviewed_spec(services: Services, record: ModelRecord) -> JobSpec:
    """The version's settings, with the review's decisions as they now stand."""
    return _next_spec(record, list((await run_sync(services.catalog.reviews.of, record)).standing))


def table_size(services: Services, *dataset_ids: str) -> int:
    """Roughly, in memory; a Parquet file can be far smaller."""
    datasets = services.catalog.datasets
    tables = map(datasets.require, dataset_ids)
    return sum(max(datasets.table_file(each.id).stat().st_size, 8 * each.rows * len(each.columns)) for each in tables)


async def _as_seen(services: Services, record: ModelRecord, decision: Decision) -> Decision:
    if decision.finding is None:
        return decision
    finding = find_finding(decision.finding, await findings_of(services, record))
    if decision.action == "repair" and not finding.repairable:
        raise InputError(f"The finding {quote(finding.id)} has no repair. Trust it, drop it, or correct its cells.")
    report = await run_sync(services.catalog.models.file, record.id, REPORT_FILE)
    return await services.offload.by_size(report.stat().st_size, tablework.decision_as_seen, report, decision, finding)


def _add(services: Services, record: ModelRecord, change: ReviewChange, by: str) -> None:
    datasets, spec = services.catalog.datasets, _next_spec(record, change.decisions)
    dataset = datasets.require(spec.dataset_id)
    if (last := max(rows_of(as_logged(change)), default=0)) >= dataset.rows:
        raise InputError(f"There is no row {last:,}: the rows are 0 to {dataset.rows - 1:,}.")
    check_corrections(dataset, spec)
    check_decided_rules(services.catalog, record, change)
    if any(each.label is not None or each.cells for each in change.decisions):
        change.decisions = checked_values(Table.load(datasets.table_file(dataset.id)), spec)
    if change.decisions or change.undo or change.withdraw:
        services.catalog.reviews.add(record.name, spec, change, by)


def _next_spec(record: ModelRecord, decisions: list[Decision], **others: object) -> JobSpec:
    # The task is fixed, so that a stray label cannot turn one kind of model into the other.
    task = record.task if record.target else "auto"
    # Its rules are its name's, which the worker looks up.
    fixed = {"name": record.name, "task": task, "test_dataset_id": None, "decisions": decisions, "rules": []}
    return record.spec.model_copy(update=fixed | others)
