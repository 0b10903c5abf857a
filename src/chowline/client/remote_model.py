"""One version of a model on the service."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import orjson
import polars as pl

from chowline.client import jobs
from chowline.client.connection import PAGE, Connection, path_of
from chowline.client.errors import pass_on
from chowline.client.frames import (
    Frame,
    Library,
    Source,
    as_file,
    in_library,
    is_pandas,
    prediction_frame,
)
from chowline.core.checking import checked, plain
from chowline.errors import InputError
from chowline_schemas.jobs import Job
from chowline_schemas.models import ModelRecord, Pin
from chowline_schemas.pages import Page
from chowline_schemas.report import ReasonKind
from chowline_schemas.review import Decision, ReviewChange
from chowline_schemas.summary import Predictions
from chowline_schemas.tables import Label

if TYPE_CHECKING:
    from chowline.model import Model

PARQUET = "application/vnd.apache.parquet"


@dataclass(frozen=True, repr=False)
class RemoteModel:
    """`summary` is what `GET /models/{model}` gives. Rows are counted from 0, by position, whatever a frame's index."""

    summary: ModelRecord
    _connection: Connection
    _frames: Library
    _progress: bool | None

    @property
    def id(self) -> str:
        return self.summary.id

    @property
    def name(self) -> str:
        return self.summary.name

    @property
    def version(self) -> int:
        return self.summary.version

    def __repr__(self) -> str:
        about = self.summary
        return f"<RemoteModel {self.name}@{self.version}: {about.flagged:,} of {about.rows:,} rows flagged>"

    def rows(self, flagged: bool | None = None, *, kind: ReasonKind | None = None, limit: int | None = None) -> Frame:
        """The verdict on each training row, most suspect first."""
        params = {"flagged": flagged, "kind": kind, "limit": None if limit is None or limit > PAGE else limit}
        answer = self._connection.send("GET", self._path("/rows"), params=params, headers={"Accept": PARQUET})
        actions = {decision.row: decision.action for decision in self.decisions()}
        decision = pl.col("row").replace_strict(actions, default=None, return_dtype=pl.String)
        return in_library(pl.read_parquet(answer.content, n_rows=limit).with_columns(decision=decision), self._frames)

    def predict(self, rows: Source | list[Mapping[str, Any]]) -> Frame:
        """A frame of `prediction` and each `probability_CLASS`. A frame gets one of its own kind, with its index."""
        answer = self.answer(rows)
        pass_on(answer.warnings)
        frame = prediction_frame(answer.predictions, answer.classes, answer.probabilities)
        if is_pandas(rows):
            return in_library(frame, "pandas", rows.index)
        return in_library(frame, "polars" if isinstance(rows, pl.DataFrame | pl.LazyFrame) else self._frames)

    def answer(self, rows: Source | list[Mapping[str, Any]]) -> Predictions:
        """As `predict`, but in the form that the service gives."""
        if isinstance(rows, Mapping):
            raise InputError("Give records in a list, even if there is only one.")
        if isinstance(rows, list):
            rows = orjson.dumps({"rows": rows}, str, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)
        with as_file(rows) as file:
            return self._connection.call(Predictions, "POST", self._path("/predict"), file=file)

    def review(
        self,
        *,
        trust: Iterable[int] = (),
        drop: Iterable[int] = (),
        relabel: Mapping[int, Label] | None = None,
        undo: Iterable[int] = (),
    ) -> None:
        """Record verdicts on rows, for `retrain` and `cleaned`. `undo` hands rows back to the filter."""
        decisions = [
            *({"row": row, "action": "trust"} for row in _positions(trust)),
            *({"row": row, "action": "drop"} for row in _positions(drop)),
        ]
        if relabel is not None:
            decisions += [{"row": plain(row), "action": "relabel", "label": plain(to)} for row, to in relabel.items()]
        change = checked(ReviewChange, {"decisions": decisions, "undo": _positions(undo)})
        self._connection.send("PATCH", self._path("/decisions"), json=change.model_dump(mode="json"))

    def decisions(self) -> list[Decision]:
        """The review so far."""
        return self._connection.items(Page[Decision], self._path("/decisions"))

    def retrain(self) -> "RemoteModel":
        """Train the name's next version with the review's decisions, and wait for it."""
        job = self._connection.call(Job, "POST", self._path("/retrain"))
        record = jobs.follow_own(self._connection, job, self._progress)
        pass_on(record.warnings)
        return replace(self, summary=record)

    def cleaned(self) -> Frame:
        """The table without flagged and dropped rows, but with the review's trusted rows and new labels."""
        parquet = self._connection.send("GET", self._path("/cleaned"), params={"format": "parquet"}).content
        return in_library(pl.read_parquet(parquet), self._frames)

    def pin(self) -> Pin:
        """Make the name serve this version, whatever follows it."""
        return self._connection.call(Pin, "PUT", self._path("/pin"))

    def unpin(self) -> Pin:
        """Let the name follow its newest version again."""
        return self._connection.call(Pin, "DELETE", self._path("/pin"))

    def download(self) -> "Model":
        """The model itself, which predicts with no service and has `save`."""
        from chowline.model import Model  # it brings scipy, which nothing else here needs

        return Model.load(self._connection.send("GET", self._path("/file")).content)

    def onnx(self) -> bytes:
        return self._connection.send("GET", self._path("/onnx")).content

    def delete(self) -> None:
        """Delete this version, with its report and review."""
        self._connection.send("DELETE", self._path())

    def _path(self, rest: str = "") -> str:
        return path_of("models", self.id) + rest


def _positions(rows: Iterable[int]) -> list[Any]:
    positions = [plain(row) for row in plain(rows)] if isinstance(rows, Iterable) else [None]
    if any(type(row) is not int for row in positions):  # true and false would pass for rows 1 and 0
        raise InputError('Give rows as a list of their numbers, such as `report["row"]`, not as a mask or a frame.')
    return positions
