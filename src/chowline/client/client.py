"""Uploading, training, and finding what the service holds."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from chowline.client import jobs, uploads
from chowline.client.connection import PAGE, Connection, path_of
from chowline.client.errors import AccessError, pass_on
from chowline.client.frames import Library, Source, has_typed_levels, is_pandas, label_objects
from chowline.client.remote_model import RemoteModel
from chowline.core.checking import checked
from chowline.errors import InputError
from chowline_schemas.datasets import Dataset
from chowline_schemas.jobs import Job, JobSpec
from chowline_schemas.keys import Caller, Key, KeyRequest, NewKey, Role
from chowline_schemas.models import ModelRecord
from chowline_schemas.pages import Page
from chowline_schemas.summary import ModelIdentity
from chowline_schemas.tables import NO_TARGET, ReadOptions


class Client:
    """A connection to a Chowline service. One can serve many threads.

    Args:
        url: By default CHOWLINE_URL, or else this machine at CHOWLINE_PORT or 8000.
        api_key: By default CHOWLINE_API_KEY.
        frames: The library of the frames that come back, where no pandas frame went in.
        progress: Whether to draw a progress bar. By default, only in a terminal or a notebook.
        timeout: How many seconds the service may stay silent during one call.
        retries: How often a call is repeated while the service is out of reach or busy.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        frames: Library = "polars",
        progress: bool | None = None,
        timeout: float | None = 900,
        retries: int = 8,
    ) -> None:
        if url is None:
            url = os.environ.get("CHOWLINE_URL") or f"http://127.0.0.1:{os.environ.get('CHOWLINE_PORT') or 8000}"
        key = os.environ.get("CHOWLINE_API_KEY", "") if api_key is None else api_key
        self._connection = Connection(url, key.strip(), timeout, retries)
        self._frames, self._progress = frames, progress

    @property
    def url(self) -> str:
        return self._connection.url

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def upload(
        self,
        table: Source,
        *,
        name: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        header: bool | None = None,
    ) -> Dataset:
        """Store a table, to train on more than once.

        Args:
            table: A path, a file's content, or a polars or pandas frame.
            name: What to list it by. By default, the file's name.
            encoding, sheet, header: What a file may not show of itself, as in `chowline.read_table`.
        """
        return uploads.upload(self._connection, table, name, encoding=encoding, sheet=sheet, header=header)

    def train(self, table: Source | Dataset, target: str | None = None, **settings: Any) -> RemoteModel:
        """Upload if need be, train, and wait. Ctrl-C cancels the job.

        Args:
            table: A path, a file's content, a polars or pandas frame, or an uploaded `Dataset`.
            target: The column to predict. With none, the table is only audited.
            **settings: The model's `name`; `test`, a checked table for the gate, in any form that `table` takes; any
                field of `TrainingSpec`; and `encoding`, `sheet` and `header` for the upload.

        Raises:
            JobError: The job failed or was cancelled.
        """
        record = jobs.follow_own(self._connection, self.submit(table, target, **settings), self._progress)
        pass_on(record.warnings)
        frames = "pandas" if is_pandas(table) else self._frames
        objects = label_objects(table, record.target) if record.classes else {}
        return RemoteModel(record, self._connection, frames, self._progress, objects)

    def submit(self, table: Source | Dataset, target: str | None = None, **settings: Any) -> Job:
        """Start a training job, with the arguments of `train`. `wait` gives its model."""
        target = NO_TARGET if target is None else target
        options = {name: settings.pop(name, None) for name in ReadOptions.model_fields}
        if has_typed_levels(table, target):
            settings = {"task": "classification"} | settings
        tables = {"dataset_id": table}
        if (test := settings.pop("test", None)) is not None:
            if settings.get("test_dataset_id") is not None:
                raise InputError("Give `test` or `test_dataset_id`, but not both.")
            tables["test_dataset_id"] = test
        spec = checked(JobSpec, {**settings, "target": target} | dict.fromkeys(tables, ""))  # before a long upload
        body = spec.model_dump(mode="json", include=spec.model_fields_set)
        for field, each in tables.items():
            body[field] = uploads.dataset_id_of(self._connection, each, target, **options)
        return self._connection.call(Job, "POST", "/jobs", json=body)

    def wait(self, job: Job | str, timeout: float | None = None) -> RemoteModel:
        """The model that `job` makes. After Ctrl-C, or a `TimeoutError` at `timeout` seconds, the job goes on."""
        record = jobs.follow(self._connection, _id(job), self._progress, timeout)
        pass_on(record.warnings)
        return self._remote(record)

    def cancel(self, job: Job | str) -> Job:
        """Stop a job, given itself or its id. One that has ended is returned unchanged."""
        return jobs.cancel(self._connection, _id(job))

    def job(self, job: Job | str) -> Job:
        """A job's present state."""
        return self._connection.call(Job, "GET", path_of("jobs", _id(job)))

    def dataset(self, dataset_id: str) -> Dataset:
        """An uploaded table's rows, columns and warnings."""
        return self._connection.call(Dataset, "GET", path_of("datasets", dataset_id))

    def download(self, table: Dataset | Job | str, path: str | os.PathLike[str]) -> None:
        """Write a stored table to a file, which appears whole or not at all.

        Args:
            table: A dataset, or a batch job whose result is waited for; given itself or its id.
            path: Written as Parquet if it ends in `.parquet`, and otherwise as CSV.
        """
        if (dataset_id := _id(table)).startswith("job_"):
            job = jobs.succeeded(self._connection, dataset_id, self._progress)
            if job.result_dataset_id is None:
                raise InputError(f"The job {job.id} made a model, and no dataset. `wait` gives that.")
            dataset_id = job.result_dataset_id
        form = "parquet" if Path(path).suffix.lower() == ".parquet" else "csv"
        self._connection.download(f"{path_of('datasets', dataset_id)}/file", Path(path).expanduser(), format=form)

    def delete_dataset(self, dataset: Dataset | str) -> None:
        """Delete an uploaded table, given itself or its id. Its models stay, and still predict."""
        self._connection.send("DELETE", path_of("datasets", _id(dataset)))

    def model(self, reference: str) -> RemoteModel:
        """The version that an id, a `name@version` or a name stands for now."""
        path = path_of("models", reference)
        with suppress(AccessError):
            return self._remote(self._connection.call(ModelRecord, "GET", path))
        return self._remote(self._connection.call(ModelIdentity, "GET", f"{path}/identity"))  # for a `predict` key

    def models(self, name: str | None = None, limit: int | None = None) -> list[RemoteModel]:
        """Every model, or every version of one name, newest first. With `limit`, only that many are fetched."""
        if limit is not None and limit <= PAGE:
            page = self._connection.call(Page[ModelRecord], "GET", "/models", params={"name": name, "limit": limit})
            return list(map(self._remote, page.items))
        return list(map(self._remote, self._connection.items(Page[ModelRecord], "/models", name=name)[:limit]))

    def add_key(self, name: str, role: Role, models: list[str] | None = None) -> NewKey:
        """Make a key. Its secret, `key`, is never shown again.

        Args:
            name: Who holds it, as logs and histories will say.
            role: `predict`, `review`, `train` or `admin`.
            models: The model names that it is limited to. By default it reaches all.
        """
        asked = checked(KeyRequest, {"name": name, "role": role, "models": models})
        return self._connection.call(NewKey, "POST", "/keys", json=asked.model_dump())

    def list_keys(self) -> list[Key]:
        """The service's keys, without their secrets."""
        return self._connection.items(Page[Key], "/keys")

    def revoke_key(self, name: str) -> None:
        """Refuse the key of this name from now on."""
        self._connection.send("DELETE", path_of("keys", name))

    def caller(self) -> Caller:
        """The name and the role of this client's own key."""
        return self._connection.call(Caller, "GET", "/caller")

    def _remote(self, record: ModelRecord | ModelIdentity) -> RemoteModel:
        return RemoteModel(record, self._connection, self._frames, self._progress)


def _id(item: Dataset | Job | str) -> str:
    return item if isinstance(item, str) else item.id
