"""One version of a model on the service."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import IO, TYPE_CHECKING, Any, Literal, TypeAlias, cast

import orjson
import polars as pl
from pydantic import BaseModel

from chowline.client import jobs, uploads
from chowline.client.answers import answer_frame, contribution_frame
from chowline.client.connection import PAGE, Answer, Connection, path_of
from chowline.client.errors import ConflictError, pass_on
from chowline.client.frames import Frame, Library, Source, as_file, in_library, is_pandas, with_label_objects
from chowline.core.checking import checked, plain
from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline.prediction.screened import ITEM_TYPES, Screening
from chowline.rules.lists import say_the_same
from chowline_schemas.batches import Action, BatchRequest
from chowline_schemas.datasets import Dataset
from chowline_schemas.evaluation import Evaluation, VersionComparison
from chowline_schemas.findings import Finding
from chowline_schemas.history import History
from chowline_schemas.jobs import Job
from chowline_schemas.models import ModelRecord, Pin, Threshold
from chowline_schemas.pages import Page
from chowline_schemas.queries import PredictQuery, ScreenQuery
from chowline_schemas.report import ReasonKind
from chowline_schemas.review import Decision, Retraining, ReviewChange, ReviewedFinding, UnmatchedDecision
from chowline_schemas.rules import Rule, RuleList
from chowline_schemas.screening import DEFAULT_TOLERANCE
from chowline_schemas.summary import ModelIdentity, Predictions
from chowline_schemas.tables import Label, ReadOptions

if TYPE_CHECKING:
    from chowline.model import Model

PARQUET = "application/vnd.apache.parquet"

Rows: TypeAlias = Source | list[Mapping[str, Any]]
GivenRules: TypeAlias = Sequence[Rule | Mapping[str, Any]]
Subject: TypeAlias = int | Finding | str  # a row's number, or a finding or its id


@dataclass(frozen=True, repr=False)
class RemoteModel:
    """One version of a model on the service, from `Client.train` or `Client.model`.

    A method's `rows` are a path, a file's content, a polars or pandas frame, or a list of records. One that sends a
    file also takes `encoding`, `sheet` and `header`. Rows are counted from 0, by position, whatever a frame's index.
    """

    _record: ModelRecord | ModelIdentity
    _connection: Connection
    _frames: Library
    _progress: bool | None
    _label_objects: Mapping[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self._record.id

    @property
    def name(self) -> str:
        return self._record.name

    @property
    def version(self) -> int:
        return self._record.version

    @property
    def summary(self) -> ModelRecord:
        """What `GET /models/{model}` gives. A `predict` key may not read it."""
        record = self._record
        return record if isinstance(record, ModelRecord) else self._connection.call(ModelRecord, "GET", self._path())

    def __repr__(self) -> str:
        about = self._record
        flags = f": {about.flagged:,} of {about.rows:,} rows flagged" if isinstance(about, ModelRecord) else ""
        return f"<RemoteModel {self.name}@{self.version}{flags}>"

    def findings(self) -> list[ReviewedFinding]:
        """What is wrong with the training table, the most consequential first."""
        return self._connection.items(Page[ReviewedFinding], self._path("/findings"))

    def rows(
        self,
        flagged: bool | None = None,
        *,
        kind: ReasonKind | None = None,
        finding: Finding | str | None = None,
        order: Literal["review"] | None = None,
        limit: int | None = None,
    ) -> Frame:
        """The verdict on each training row, with its `decision`, the most suspect first.

        Args:
            flagged: Only the flagged rows, or only the others.
            kind: Only those with this kind of reason, such as `wrong_label` or `broken_cell`.
            finding: Only the rows of this finding, given itself or its id.
            order: `review` puts first the rows whose checking would teach most.
            limit: The most rows to give.
        """
        params = {
            "flagged": flagged,
            "kind": kind,
            "finding": finding.id if isinstance(finding, Finding) else finding,
            "order": order,
            "limit": None if limit is None or limit > PAGE else limit,
        }
        answer = self._connection.send("GET", self._path("/rows"), params=params, headers={"Accept": PARQUET})
        return in_library(pl.read_parquet(answer.content, n_rows=limit), self._frames)

    def predict(self, rows: Rows, *, interval: float | None = None, **reading: Any) -> Frame:
        """A frame of `prediction` and each `probability_CLASS`. A frame gets one of its own kind, with its index.

        `interval`, a coverage such as 0.9, adds `low` and `high`, or each row's `set` of labels.
        """
        answer = self.answer(rows, interval=interval, **reading)
        pass_on(answer.warnings)
        return with_label_objects(self._like(rows, answer_frame(answer)), self._label_objects)

    def explain(self, rows: Rows, **reading: Any) -> Frame:
        """Each column's contribution, and `baseline`. A row adds up to its value or its predicted class's log-odds."""
        answer = self.answer(rows, explain=True, **reading)
        pass_on(answer.warnings)
        return self._like(rows, contribution_frame(answer))

    def batch(self, action: Action, table: Source | Dataset, *, wait: bool = True, **options: Any) -> Job:
        """Predict, screen or clean a table of any size, as a job. `Client.download` fetches its result.

        Args:
            action: `predict`, `screen` or `clean`.
            table: A stored dataset, or anything that can be uploaded.
            wait: Whether to return only once the job has succeeded. Ctrl-C then cancels it.
            **options: `keep`, `explain`, `interval`, `tolerance` and `part_rows`, as in `BatchRequest`; and
                `encoding`, `sheet` and `header` for the upload.
        """
        reading = {name: options.pop(name, None) for name in ReadOptions.model_fields}
        asked = checked(BatchRequest, {**options, "action": action, "dataset_id": ""})  # before a long upload
        asked.dataset_id = (
            table if isinstance(table, Dataset) else uploads.upload(self._connection, table, **reading)
        ).id
        job = self._connection.call(Job, "POST", self._path("/jobs"), json=asked.model_dump())
        if wait:
            with jobs.cancelling(self._connection, job):
                job = jobs.succeeded(self._connection, job.id, self._progress)
            pass_on(job.warnings)
        return job

    def answer(self, rows: Rows, **query: Any) -> Predictions:
        """As `predict`, but in the form that the service gives. It also takes `explain`."""
        return self._send(Predictions, "/predict", rows, PredictQuery, query)

    def evaluate(self, rows: Rows, **reading: Any) -> Evaluation:
        """The model's metrics on rows that have their labels."""
        evaluation = self._send(Evaluation, "/evaluate", rows, ReadOptions, reading)
        pass_on(evaluation.warnings)
        return evaluation

    def compare(self, other: "RemoteModel | str", test: Dataset | str | None = None) -> VersionComparison:
        """What differs between two versions, and how both do on a labelled table.

        Args:
            other: The other version, given itself, its id or its `name@version`.
            test: An uploaded table or its id. By default, the name's test table.
        """
        params = {"other": getattr(other, "id", other), "dataset_id": getattr(test, "id", test)}
        return self._connection.call(VersionComparison, "GET", self._path("/comparison"), params=params)

    def screen(self, rows: Rows, tolerance: float = DEFAULT_TOLERANCE, **reading: Any) -> Screening:
        """Look for faults and drift in new rows.

        Args:
            rows: With or without labels.
            tolerance: The greatest share of flagged rows with which they pass.
        """
        screening = self._send(Screening, "/screen", rows, ScreenQuery, reading | {"tolerance": tolerance})
        pass_on(screening.warnings)
        screening.items = self._like(rows, pl.DataFrame(screening.items, ITEM_TYPES))
        return screening

    def clean(self, rows: Rows, **reading: Any) -> Frame:
        """Every row and column, in order: typed, and repaired by this version's stated and applied rules."""
        with _as_body(rows) as file:
            request = {"params": _query(ReadOptions, reading), "headers": {"Accept": PARQUET}}
            answer = self._connection.send("POST", self._path("/clean"), file=file, **request)
        return self._like(rows, pl.read_parquet(answer.content))

    def rules(self) -> list[Rule]:
        """The name's stated rules, which its next version is to have; then those that this version found."""
        return self._connection.call(RuleList, "GET", self._path("/rules")).root

    def set_rules(self, rules: GivenRules, *, replacing: GivenRules | None = None) -> list[Rule]:
        """Replace the name's stated rules with the stated ones of these, for `retrain`. Returns the new `rules()`.

        With `replacing`, an earlier `rules()`, it fails if someone has changed them since.
        """
        path, body, headers = self._path("/rules"), checked(RuleList, {"rules": rules}).model_dump(mode="json"), {}
        if replacing is not None:
            now = self._connection.send("GET", path)
            if not say_the_same(_stated(now.json()), _stated(replacing)):
                raise ConflictError("The name's rules have changed since they were read, so nothing was changed.")
            headers["If-Match"] = now.headers["ETag"]
        return self._connection.call(RuleList, "PUT", path, json=body, headers=headers).root

    def review(
        self,
        *,
        trust: Iterable[Subject] = (),
        drop: Iterable[Subject] = (),
        relabel: Mapping[int, Label] | None = None,
        correct: Mapping[int, Mapping[str, Label | None]] | None = None,
        repair: Iterable[Finding | str] | Mapping[str, GivenRules] = (),
        undo: Iterable[Subject] = (),
        withdraw: Iterable[Decision] = (),
    ) -> None:
        """Record decisions, for `retrain` and `cleaned`.

        Args:
            trust: Row numbers and findings whose rows are right as they are.
            drop: Row numbers and findings whose rows are to be left out.
            relabel: `{row: label}`.
            correct: `{row: {column: value}}`, where None makes a cell blank.
            repair: Findings whose repair is to be made; or `{finding_id: rules}`, to state those in place of its own.
            undo: Row numbers and findings to hand back to the detectors.
            withdraw: Items of `decisions()` or `unmatched_decisions()` to take back.

        Raises:
            ConflictError: Someone has since replaced a decision in `withdraw`.
        """
        decisions: list[dict[str, Any]] = [
            {"finding" if isinstance(subject, str) else "row": subject, "action": action}
            for action, subjects in (("trust", trust), ("drop", drop), ("repair", repair))
            for subject in _subjects(subjects)
        ]
        if isinstance(repair, Mapping):
            for decision in decisions:
                decision["rules"] = repair[decision["finding"]] if decision["action"] == "repair" else None
        if relabel is not None:
            decisions += [{"row": plain(row), "action": "relabel", "label": plain(to)} for row, to in relabel.items()]
        for row, cells in (correct or {}).items():
            written = orjson.loads(_as_json(dict(cells)))
            decisions.append({"row": plain(row), "action": "correct", "cells": written})
        listed = [each.model_dump() if isinstance(each, Decision) else each for each in withdraw]
        change = checked(ReviewChange, {"decisions": decisions, "undo": _subjects(undo), "withdraw": listed})
        self._connection.send("PATCH", self._path("/decisions"), json=change.model_dump(mode="json"))

    def decisions(self) -> list[Decision]:
        """The review so far."""
        return self._connection.items(Page[Decision], self._path("/decisions"))

    def unmatched_decisions(self) -> list[UnmatchedDecision]:
        """The name's decisions that match no row of this version's table."""
        return self._connection.items(Page[UnmatchedDecision], self._path("/decisions/unmatched"))

    def retrain(
        self,
        table: Source | Dataset | None = None,
        *,
        append: bool = False,
        rules: GivenRules = (),
        only_if_current: bool = False,
        **reading: Any,
    ) -> "RemoteModel":
        """Train the name's next version with the review's decisions, and wait for it.

        Args:
            table: Another table to learn from, in any form that `Client.train` takes. By default, this version's.
            append: Learn from both.
            rules: Rules to add to the name's.
            only_if_current: Fail rather than leave out a table that the name has taken since this version.
        """
        options, dataset_id = _query(ReadOptions, reading), None
        if table is not None:
            dataset_id = uploads.dataset_id_of(self._connection, table, self.summary.target, **options)
        asked = {"dataset_id": dataset_id, "append": append, "rules": rules, "only_if_current": only_if_current}
        body = {name: value for name, value in checked(Retraining, asked).model_dump(mode="json").items() if value}
        job = self._connection.call(Job, "POST", self._path("/retrain"), json=body)
        record = jobs.follow_own(self._connection, job, self._progress)
        pass_on(record.warnings)
        return replace(self, _record=record)

    def cleaned(self) -> Frame:
        """The table with its repairs and the review's corrections, and without the rows that were set aside."""
        return self._table("/cleaned")

    def cells(self) -> Frame:
        """A line for each cell that a finding names: `row`, `column`, `value`, `repair`, `applied` and `finding`."""
        return self._table("/cells")

    def typed(self, offered: bool = False) -> Frame:
        """Every row and column, typed, with the applied repairs and the review's. `offered` adds those on offer."""
        return self._table("/typed", offered=offered)

    def set_threshold(self, threshold: float | None, positive_class: Label | None = None) -> "RemoteModel":
        """Predict `positive_class` from this probability up; None restores the likeliest class.

        With no class, a threshold is for the second of two.
        """
        choice = checked(Threshold, {"threshold": threshold, "positive_class": positive_class})
        record = self._connection.call(ModelRecord, "PUT", self._path("/threshold"), json=choice.model_dump())
        return replace(self, _record=record)

    def pin(self) -> Pin:
        """Make the name serve this version, whatever follows it and whatever the gate said."""
        return self._connection.call(Pin, "PUT", self._path("/pin"))

    def unpin(self) -> Pin:
        """Let the name follow its newest version again."""
        return self._connection.call(Pin, "DELETE", self._path("/pin"))

    def history(self, row: int | None = None, *, limit: int = 100, offset: int = 0) -> History:
        """Why the name serves the version that it does, and who did what, newest first.

        Args:
            row: Only the decisions on this row of the version's table.
            limit: The most events to give.
            offset: How many events to skip.
        """
        params = {"row": plain(row), "limit": limit, "offset": offset}
        return self._connection.call(History, "GET", self._path("/history"), params=params)

    def download(self) -> "Model":
        """The model itself, which predicts with no service and has `save`."""
        from chowline.model import Model  # it brings scipy, which nothing else here needs

        return Model.load(self._connection.send("GET", self._path("/file")).content)

    def onnx(self) -> bytes:
        """The content of an ONNX file, with the model's encoding and rules."""
        return self._connection.send("GET", self._path("/onnx")).content

    def delete(self) -> None:
        """Delete this version and its report. The name's review goes with its last version."""
        self._connection.send("DELETE", self._path())

    def _path(self, rest: str = "") -> str:
        return path_of("models", self.id) + rest

    def _table(self, path: str, **params: Any) -> Frame:
        parquet = self._connection.send("GET", self._path(path), params={"format": "parquet", **params}).content
        return in_library(pl.read_parquet(parquet), self._frames)

    def _send(self, kind: type[Answer], path: str, rows: Rows, query: type[BaseModel], given: dict[str, Any]) -> Answer:
        with _as_body(rows) as file:
            return self._connection.call(kind, "POST", self._path(path), file=file, params=_query(query, given))

    def _like(self, rows: Rows, frame: pl.DataFrame) -> Frame:
        if is_pandas(rows):
            return in_library(frame, "pandas", cast(Any, rows).index)
        return in_library(frame, "polars" if isinstance(rows, pl.DataFrame | pl.LazyFrame) else self._frames)


def _as_body(rows: Rows) -> AbstractContextManager[IO[bytes]]:
    if isinstance(rows, Mapping):
        raise InputError("Give records in a list, even if there is only one.")
    return as_file(_as_json({"rows": rows}) if isinstance(rows, list) else rows)


def _stated(rules: GivenRules) -> list[Rule]:
    return [each for each in checked(RuleList, {"rules": rules}).root if each.status == "stated"]


def _as_json(value: object) -> bytes:
    return orjson.dumps(value, str, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def _query(schema: type[BaseModel], given: dict[str, Any]) -> dict[str, Any]:
    if unknown := sorted(given.keys() - schema.model_fields.keys()):
        raise InputError(f"{quote(unknown[0])} is not a known argument.")
    return checked(schema, given).model_dump(exclude_defaults=True)


def _subjects(given: Iterable[Subject]) -> list[int | str]:
    """Row numbers, and findings' ids."""
    items = plain(given) if isinstance(given, Iterable) and not isinstance(given, str | Finding) else [None]
    subjects = [each.id if isinstance(each, Finding) else plain(each) for each in items]
    # True and false would pass for rows 1 and 0, and a frame's column names for ids.
    if hasattr(given, "columns") or any(type(each) not in (int, str) for each in subjects):
        raise InputError('Give rows as a list of their numbers, such as `report["row"]`, not as a mask or a frame.')
    return subjects
