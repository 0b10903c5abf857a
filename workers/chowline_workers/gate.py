"""Whether a new model may serve: it must be compared with its rivals, and not be clearly worse than any."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from chowline.core.matrix import Mask
from chowline.core.phrases import count, quote, quote_some
from chowline.encoding.plan import plan_training
from chowline.errors import InputError
from chowline.model import Model
from chowline.reporting.paired_test import SIGNIFICANCE
from chowline.review.overlap import learned_rows
from chowline.tables.table import Table
from chowline_schemas.evaluation import PairedTest
from chowline_schemas.jobs import JobSpec
from chowline_schemas.models import Gate, ModelRecord
from chowline_schemas.tables import TableInfo
from chowline_workers.errors import ConflictError, NotFoundError
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.drafts import Verdict, held_back
from chowline_workers.storage.gates import RECENT_RIVALS, Contest, Rival

TableLoader = Callable[[str], Table]  # by dataset id


class _IncomparableError(Exception):
    """Its words are stored with another version than the one that they are about, so they must quote no cell."""


@dataclass(frozen=True)
class _Match:
    version: int
    required: bool
    paired: PairedTest

    @property
    def is_lost(self) -> bool:
        """The further rivals share one chance of a false alarm, or a long-lived name would often be held back."""
        return self.paired.verdict == "worse" and (self.required or self.paired.p_value < SIGNIFICANCE / RECENT_RIVALS)

    @property
    def rival_loss(self) -> float:
        return self.paired.other.metrics.get(self.paired.metric, math.inf)


def check_test_table(catalog: Catalog, spec: JobSpec) -> None:
    """Refuse, without reading a cell, a job whose test table, its own or its name's, cannot serve as one."""
    if not spec.target:
        if spec.test_dataset_id:
            raise InputError("A job with no `target` predicts nothing, so it takes no `test_dataset_id`.")
        return
    test_id = spec.test_dataset_id or (catalog.test_table_of(spec.name) if spec.name else None)
    if test_id is None:
        return
    subject = f"The test table `{test_id}`" + ("" if spec.test_dataset_id else f", which `{spec.name}` remembers,")
    training = catalog.datasets.records.get(spec.dataset_id)
    if test_id in (training.id, *training.made_from):
        raise InputError(f"{subject} must never be learned from. Give another `test_dataset_id`.")
    if missing := _lacking(catalog.datasets.records.get(test_id), _planned_columns(training, spec)):
        raise InputError(f"{subject} lacks {quote_some(missing)}. Give another `test_dataset_id`, or use `ignore`.")


def check_test_rows(training: Table, test: Table, spec: JobSpec) -> None:
    """Refuse a copy of the training rows before the fit."""
    _unlearned(test, learned_rows(training, test, _planned_columns(training.info, spec)))


def learned_by(record: ModelRecord, rows: Table, catalog: Catalog, load: TableLoader) -> Mask | None:
    """None if the version's own table is no longer stored."""
    if not catalog.datasets.records.exists(record.spec.dataset_id):
        return None
    return learned_rows(load(record.spec.dataset_id), rows, _columns(record))


def judge(catalog: Catalog, draft: ModelRecord, contest: Contest, load: TableLoader, strict: bool) -> Verdict:
    """If `strict`, a table that cannot test the model is an `InputError`, and not a reason to hold it back."""
    if (test_id := contest.test_dataset_id) is None:
        return Verdict(gate=held_back(f"It could not be compared. {contest.obstacle}"), contest=contest)
    model = catalog.models.load(draft)
    try:
        whole = load(test_id)
        test = _unlearned(whole, learned_by(draft, whole, catalog, load))
        evaluation = model.evaluate(test)
    except (InputError, ConflictError) as error:
        why = f"The model cannot be scored on the test table: {error}"
        if strict:
            raise InputError(why) from error
        return Verdict(gate=held_back(why, test_id), contest=contest)
    if learned := whole.info.rows - test.info.rows:
        evaluation.warnings.append(f"Left out {count(learned, 'row')} that the training table has too.")

    matches, obstacles = [], []
    for rival in contest.rivals:
        try:
            matches.append(_match(catalog, model, rival, test, load))
        except _IncomparableError as error:
            obstacles += [str(error)] * rival.required
    gate = held_back(obstacles[0], test_id) if obstacles else _decide(matches, test_id)
    return Verdict(gate=gate, contest=contest, metrics=model.with_test(evaluation).summary.metrics)


def _decide(matches: list[_Match], test_id: str) -> Gate:
    if not matches:
        return Gate(test_dataset_id=test_id, compared_with=None, passed=True, reason="No other version was serving.")
    deciding = next((each for each in matches if each.is_lost), matches[0])
    reason = f"Against version {deciding.version}: {deciding.paired.text}"
    if deciding.is_lost:
        return held_back(reason, test_id, deciding.version)
    best = min(matches, key=lambda each: each.rival_loss).version
    return Gate(test_dataset_id=test_id, compared_with=deciding.version, best_earlier=best, passed=True, reason=reason)


def _match(catalog: Catalog, model: Model, rival: Rival, test: Table, load: TableLoader) -> _Match:
    if (record := catalog.models.outlines.find_all([rival.model_id]).get(rival.model_id)) is None:
        raise _IncomparableError("The version that it was to be compared with is gone.")

    def incomparable(why: str) -> _IncomparableError:
        return _IncomparableError(f"It could not be compared with version {record.version}. {why}")

    if (record.target, record.task) != (model.summary.target, model.summary.task):
        raise incomparable(f"That is a {record.task} of {quote(record.target)}.")
    if missing := _lacking(test.info, _columns(record)):
        raise incomparable(f"That needs {quote_some(missing)}, which the test table lacks.")
    try:
        other = catalog.models.load(record)
        paired = model.compare(other, test)
        # A rival is flattered by test rows that it learned from, which matters only if it wins.
        if paired.verdict == "worse" and (seen := learned_by(record, test, catalog, load)) is not None and seen.any():
            paired = model.compare(other, _unlearned(test, seen))
    except (ConflictError, NotFoundError) as error:
        raise incomparable(str(error)) from error
    except InputError as error:
        raise incomparable("That cannot read the test table's cells or labels, or has learned from them.") from error
    return _Match(record.version, rival.required, paired)


def _unlearned(test: Table, learned: Mask | None) -> Table:
    if learned is None or not (seen := int(learned.sum())):
        return test
    if 2 * seen > len(learned):
        raise InputError(
            f"A test table must never be learned from, but the training table has {seen:,} of this one's "
            f"{count(len(learned), 'row')}. Give another `test_dataset_id`."
        )
    info = test.info.model_copy(update={"rows": len(learned) - seen})
    return replace(test, cells=test.frame().filter(pl.Series(~learned)), info=info)


def _planned_columns(training: TableInfo, spec: JobSpec) -> list[str]:
    return [spec.target, *(column.name for column in plan_training(training, spec).features)]


def _columns(record: ModelRecord) -> list[str]:
    return [record.target, *(column.name for column in record.columns)]


def _lacking(table: TableInfo, columns: Sequence[str]) -> list[str]:
    present = {column.name for column in table.columns}
    return [name for name in columns if name not in present]
