"""Each name's events, in `history/NAME/KEY.json`. They outlive its versions. Decisions are in its review instead.

A new kind of event needs a word in `EventKind`, and a call of `add` where the thing is done.
"""

import logging
import re
from collections.abc import Sequence
from datetime import UTC, datetime

from pydantic import BaseModel

from chowline_schemas.history import Event, EventKind
from chowline_workers.errors import is_disk_full
from chowline_workers.logs import log
from chowline_workers.storage.ids import digest, new_id
from chowline_workers.storage.records import Records
from chowline_workers.storage.store import Store

FOLDER = "history"
KEY = r"[a-z]+_[0-9a-f]+"


class StoredEvent(BaseModel):
    """The event's own text must quote no cell. Words that may do so go in `detail`, which erasure removes."""

    event: Event
    detail: str = ""
    quotes: list[str] = []  # the datasets whose cells `detail` may hold

    def told(self) -> Event:
        return self.event.model_copy(update={"text": f"{self.event.text} {self.detail}".strip()})


def event(
    kind: EventKind,
    by: str | None,
    text: str,
    detail: str = "",
    quotes: Sequence[str] = (),
    version: int | None = None,
    **ids: str,
) -> StoredEvent:
    """One that happens now."""
    happened = Event.model_validate(dict(ids, at=datetime.now(UTC), by=by, kind=kind, text=text, version=version))
    return StoredEvent(event=happened, detail=detail, quotes=list(quotes))


class Histories:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, name: str, happened: StoredEvent, once: str | None = None) -> None:
        """A step that may be repeated after a crash gives its event a key, `once`, that has the form of `KEY`."""
        try:
            self._of(name).create(once or new_id("event"), happened)
        except Exception as error:
            if not is_disk_full(error):  # or nothing could be deleted to make room
                raise
            log("history.lost", logging.ERROR, name=name, kind=happened.event.kind, by=happened.event.by)

    def read(self, name: str) -> tuple[list[Event], list[str]]:
        """The events in no order, and the files that are damaged."""
        records = self._of(name)
        found = dict(records.scan(key for key in records.names() if re.fullmatch(KEY, key)))
        return [each.told() for each in found.values() if each], [records.key(key) for key in found if not found[key]]

    def erase(self, dataset_id: str) -> bool:
        """Remove every word that may quote the table, and say whether there was any."""
        records, erased = Records(self._store, FOLDER, StoredEvent), False
        for key, stored in records.scan(records.names(), dataset_id):
            if stored is None:
                records.delete(key)
            elif dataset_id in stored.quotes:
                records.write(key, StoredEvent(event=stored.event))
                erased = True
        return erased

    def _of(self, name: str) -> Records[StoredEvent]:
        return Records(self._store, f"{FOLDER}/{digest(name)}", StoredEvent, "event")
