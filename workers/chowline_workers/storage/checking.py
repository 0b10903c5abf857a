"""Verifies a store: every record against its checksum and its kind, every file whole, and nothing missing."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import polars as pl
from pydantic import BaseModel

from chowline.errors import InputError
from chowline.model import Model
from chowline.review.origin import Origin
from chowline_schemas.datasets import Dataset
from chowline_schemas.models import ModelRecord
from chowline_schemas.review import ReviewChange
from chowline_workers.errors import DamagedError
from chowline_workers.storage import history, rulebooks
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.datasets import LINEAGES, Lineage, table_key
from chowline_workers.storage.drafts import VERDICT, Verdict
from chowline_workers.storage.files import Files
from chowline_workers.storage.gates import GateTable
from chowline_workers.storage.jobs import JobRecord, Outcome
from chowline_workers.storage.keys import FILE_NAME, KEYS, StoredKey
from chowline_workers.storage.layout import DIGEST, ID, KEY_FILE, is_sound_key
from chowline_workers.storage.lock import locked
from chowline_workers.storage.models import FILES, MODEL_FILE, REPORT_FILE, Pinned
from chowline_workers.storage.records import Records, is_intact
from chowline_workers.storage.request_keys import Promise
from chowline_workers.storage.review_log import Entry, Head, ReviewLog
from chowline_workers.storage.store import Store
from chowline_workers.storage.versions import Link

_REVIEW = "Restore it from a backup. Until then, the decisions in it do not count."
_LINK = f"versions/{DIGEST}/[0-9]+"
_DELETE = {"ds": "datasets", "job": "jobs", "mdl": "models"}

# Each kind of record, and what to do about a damaged one. None means: delete what the id in its key stands for.
_RECORDS: dict[str, tuple[type[BaseModel], str | None]] = {
    f"datasets/{ID}": (Dataset, None),
    f"jobs/{ID}": (JobRecord, None),
    f"outcomes/{ID}": (Outcome, None),
    f"models/{ID}": (ModelRecord, None),
    f"{FILES}/{ID}/draft": (ModelRecord, "A worker will run its job again."),
    f"{FILES}/{ID}/{VERDICT}": (Verdict, "A worker will judge the model again."),
    f"{LINEAGES}/{ID}": (
        Lineage,
        "Restore it from a backup. Without it, erasure may miss models of an appended table.",
    ),
    f"{history.FOLDER}/{DIGEST}/{history.KEY}": (history.StoredEvent, "Restore it from a backup, or delete the file."),
    _LINK: (Link, "Empty the file: the service rebuilds it when it next needs it."),
    f"pins/{DIGEST}": (Pinned, "Pin a version of its name again, or unpin the name."),
    f"{rulebooks.FOLDER}/{DIGEST}": (rulebooks.Rulebook, rulebooks.ADVICE),
    f"test-tables/{DIGEST}": (GateTable, "Give `test_dataset_id` in the next job under its name."),
    f"request-keys/[a-z]+/{DIGEST}": (Promise, "Delete the file, or wait: it expires within a week."),
    f"{KEYS}/{FILE_NAME}": (StoredKey, "The key is refused. `GET /keys` names it: revoke it, and make it again."),
    f"reviews/{ID}/[0-9]+-{ID}": (ReviewChange, _REVIEW),
    f"reviews/{DIGEST}/entries/[0-9]+": (Entry, _REVIEW),
    f"reviews/{DIGEST}/origins/{DIGEST}": (Origin, _REVIEW),
    f"reviews/{DIGEST}/head": (Head, "Delete the file: the service writes another."),
}


@dataclass(frozen=True)
class Fault:
    key: str
    missing: bool
    advice: str


def check_store(catalog: Catalog) -> Iterator[Fault]:
    """Safe while the service runs. Files that are not Chowline's are passed over."""
    store = catalog.store
    keys = store.names("")
    records = {key: found for key in keys if (found := _kind_of(key))}
    for key, content in zip(records, store.read_all(records), strict=True):
        kind, advice = records[key]
        if content is not None and not (is_intact(content) and _decodes(store, key, content, kind)):
            yield Fault(key, False, advice or _deletion(key))
    if (secret := store.read(KEY_FILE)) is not None and not is_sound_key(secret):
        yield Fault(KEY_FILE, False, "Delete the file and restart, to get a new key.")

    for dataset_id in catalog.datasets.records.names():
        yield from _check_file(store, table_key(dataset_id), catalog.datasets.records.key(dataset_id))
    for model_id in catalog.models.records.names():
        for file in (MODEL_FILE, REPORT_FILE):
            yield from _check_file(store, f"{FILES}/{model_id}/{file}", catalog.models.records.key(model_id))
    yield from _missing_versions(catalog)
    jobs, listed = catalog.jobs, set(keys)
    for job_id in jobs.records.names():
        key = jobs.outcomes.key(job_id)
        if key not in listed and not (jobs.is_open(job_id) or store.exists(key)) and jobs.records.exists(job_id):
            yield Fault(key, True, _deletion(key))
    for name_digest in sorted({key.split("/")[1] for key in keys if re.match(f"reviews/{DIGEST}/", key)}):
        unreadable = ReviewLog(store, name_digest).unreadable()
        yield from (Fault(key, True, _REVIEW) for key in unreadable if not store.exists(key))


def _missing_versions(catalog: Catalog) -> Iterator[Fault]:
    """Records that a pin or a link leads to, and links that a record should have."""
    store, models = catalog.store, catalog.models
    folder = Records(store, "versions", Link)
    links = folder.find_all(name for name in folder.names() if re.fullmatch(_LINK, f"versions/{name}"))
    linked, stored = {link.model_id for link in links.values()}, set(models.records.names())
    for model_id in sorted((linked | models.pinned_ids()) - stored):
        if models.is_lost(model_id) or model_id in models.pinned_ids():
            with locked(store):  # it may have been on its way in or out
                pinned = model_id in models.pinned_ids() and not models.records.exists(model_id)
                lost = models.is_lost(model_id)
            if pinned or lost:
                steps = ["unpin its name"] * pinned + [f"delete the folder `{FILES}/{model_id}`"] * lost
                yield Fault(models.records.key(model_id), True, f"Restore it from a backup, or {' and '.join(steps)}.")
    for record in models.outlines.find_all(sorted(stored - linked)).values():
        if not store.exists(key := models.versions(record.name).key(record.version)):
            yield Fault(key, True, "Create it as an empty file: the service rebuilds it when it next needs it.")


def _kind_of(key: str) -> tuple[type[BaseModel], str | None] | None:
    return next((kind for pattern, kind in _RECORDS.items() if re.fullmatch(rf"{pattern}\.json", key)), None)


def _decodes(store: Store, key: str, content: bytes, kind: type[BaseModel]) -> bool:
    path = PurePosixPath(key)
    with suppress(DamagedError):
        Records(store, str(path.parent), kind).decode(path.stem, content)
        return True
    return False


def _check_file(store: Store, key: str, owner: str) -> Iterator[Fault]:
    with store.workspace() as copies:
        try:
            _read_through(Files(store, "file").get(key, copies))
        except FileNotFoundError:
            if store.exists(owner):
                yield Fault(key, True, _deletion(key))
        except (DamagedError, InputError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
            yield Fault(key, False, _deletion(key))


def _read_through(path: Path) -> None:
    """For the files of version 0.1, which have no checksum."""
    if path.suffix != ".parquet":
        Model.load(path)
        return
    for _ in pl.scan_parquet(path, glob=False).collect_batches():
        pass


def _deletion(key: str) -> str:
    owner = re.findall(ID, key)[0]
    return f"Restore it from a backup, or `DELETE /{_DELETE[owner.partition('_')[0]]}/{owner}`."
