"""Records as JSON, each marked with the version of its format and a checksum."""

import logging
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from threading import Lock
from typing import Generic, TypeVar, cast

import orjson
from cachetools import LRUCache, cached
from pydantic import BaseModel
from pydantic_core import to_json

from chowline_schemas.pages import Page
from chowline_workers.errors import DamagedError, NotFoundError, UnavailableError
from chowline_workers.logs import log
from chowline_workers.storage.ids import is_id
from chowline_workers.storage.index import Index
from chowline_workers.storage.store import Store

FORMAT = 1
LARGE_BYTES = 100_000
MOST_CACHED_BYTES = 8_000_000  # as JSON; parsed, they take over ten times as much
_ENVELOPE = re.compile(rb'\{"format":\d+,(?:"crc32":(\d+),)?"record":(.*)\}', re.DOTALL)

Record = TypeVar("Record", bound=BaseModel)


def damaged(key: str, what: str, advice: str) -> DamagedError:
    log("store.damaged", logging.ERROR, key=key)
    return DamagedError(f"The stored {what} is damaged (`{key}`). {advice}")


class Records(Generic[Record]):
    """One folder of one kind of record. One that cannot be read raises `DamagedError`, or is left out of many."""

    def __init__(
        self,
        store: Store,
        folder: str,
        kind: type[Record],
        noun: str = "record",
        advice: str = "Delete it, or restore the file from a backup.",
        index: Index | None = None,
    ) -> None:
        self._store, self._folder, self._kind, self._index = store, folder, kind, index
        self._noun, self._advice = noun, advice

    def find(self, name: str) -> Record | None:
        content = self._store.read(self.key(name))
        return None if content is None else self.decode(name, content)

    def get(self, given_id: str) -> Record:
        """The record whose id a user gave."""
        record = self.find(given_id) if is_id(given_id) else None
        if record is None:
            raise self._missing(given_id)
        return record

    def require(self, given_id: str) -> None:
        """Like `get`, but content with a damaged record."""
        if not (is_id(given_id) and self.exists(given_id)):
            raise self._missing(given_id)

    def find_all(self, names: Iterable[str]) -> dict[str, Record]:
        """The sound records, in the order of `names`."""
        return {name: record for name, record in self.scan(names) if record is not None}

    def scan(self, names: Iterable[str], mentioning: str = "") -> Iterator[tuple[str, Record | None]]:
        """Those that exist and hold that text, with None for a damaged one."""
        wanted, text = list(names), mentioning.encode()
        for name, content in zip(wanted, self._store.read_all(map(self.key, wanted)), strict=True):
            if content is not None and text in content:
                record = None
                with suppress(DamagedError):
                    record = self.decode(name, content)
                yield name, record

    def page(self, names: list[str], limit: int, offset: int) -> Page[Record]:
        """Part of `names`, counted from the last."""
        end = max(len(names) - offset, 0)
        found = dict(self.scan(reversed(names[max(end - limit, 0) : end])))
        items = [record for record in found.values() if record is not None]
        return Page(items=items, total=len(names), damaged=[name for name in found if found[name] is None])

    def exists(self, name: str) -> bool:
        return self._store.exists(self.key(name))

    def names(self) -> list[str]:
        if self._index:
            return self._index.names()
        files = self._store.names(self._folder)
        return [file.removesuffix(".json") for file in files if file.endswith(".json") and not file.startswith(".")]

    def write(self, name: str, record: Record) -> None:
        self._store.write(self.key(name), _encode(record))
        self._changed(name)

    def create(self, name: str, record: Record) -> Record:
        """Write unless the name is taken, and return the record that holds it."""
        content = self._store.create(self.key(name), _encode(record))
        self._changed(name)
        return self.decode(name, content)

    def delete(self, name: str) -> None:
        self._store.delete(self.key(name))
        self._changed(name)

    def key(self, name: str) -> str:
        return f"{self._folder}/{name}.json"

    def _changed(self, name: str) -> None:
        if self._index:
            self._index.changed(name)

    def _missing(self, given_id: str) -> NotFoundError:
        return NotFoundError(f"There is no {self._noun} with the id `{given_id[:100]}`.")

    def decode(self, name: str, content: bytes) -> Record:
        large = self._index is not None and len(content) > LARGE_BYTES
        try:
            return cast(Record, _parse_large(self._kind, content)[0] if large else _parse(self._kind, content))
        except (KeyError, TypeError, ValueError):
            raise damaged(self.key(name), self._noun, self._advice) from None


def _parse(kind: type[BaseModel], content: bytes) -> BaseModel:
    stored = orjson.loads(content)
    if stored["format"] > FORMAT:
        raise UnavailableError(
            f"A record is stored in format {stored['format']}, and this Chowline reads up to format {FORMAT}. "
            "Upgrade Chowline to open it."
        )
    if "crc32" in stored and not is_intact(content):
        raise ValueError("a changed digit still parses, as another row or threshold")
    return kind.model_validate(stored["record"])


@cached(LRUCache(MOST_CACHED_BYTES, lambda parsed: min(parsed[1], MOST_CACHED_BYTES)), lock=Lock())
def _parse_large(kind: type[BaseModel], content: bytes) -> tuple[BaseModel, int]:
    """A model's or a job's record holds its decisions, and each request on it reads it."""
    return _parse(kind, content), len(content)


def with_ids(store: Store, folder: str, kind: type[Record], noun: str) -> Records[Record]:
    """Records that users list."""
    return Records(store, folder, kind, noun, index=Index(store, folder))


def is_intact(content: bytes) -> bool:
    """Whether a record is byte for byte what was written. Those of version 0.1 have no checksum."""
    parts = _ENVELOPE.fullmatch(content)
    return parts is not None and (parts[1] is None or int(parts[1]) == zlib.crc32(parts[2]))


def _encode(record: BaseModel) -> bytes:
    # JSON has no infinity or NaN; pydantic reads these strings back as floats, where it would refuse a null.
    content = to_json(record.model_dump(), inf_nan_mode="strings")
    return b'{"format":%d,"crc32":%d,"record":%b}' % (FORMAT, zlib.crc32(content), content)
