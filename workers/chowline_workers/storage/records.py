"""Records as JSON, each marked with the version of its format."""

from collections.abc import Iterable
from typing import Generic, TypeVar

import orjson
from pydantic import BaseModel
from pydantic_core import to_json

from chowline_workers.errors import NotFoundError, UnavailableError
from chowline_workers.storage.ids import is_id
from chowline_workers.storage.store import Store

FORMAT = 1

Record = TypeVar("Record", bound=BaseModel)


class Records(Generic[Record]):
    """One folder of one kind of record."""

    def __init__(self, store: Store, folder: str, kind: type[Record], noun: str = "record") -> None:
        self._store, self._folder, self._kind, self._noun = store, folder, kind, noun

    def find(self, name: str) -> Record | None:
        content = self._store.read(self._key(name))
        return None if content is None else self._decode(content)

    def get(self, given_id: str) -> Record:
        """The record whose id a user gave."""
        record = self.find(given_id) if is_id(given_id) else None
        if record is None:
            raise NotFoundError(f"There is no {self._noun} with the id `{given_id[:100]}`.")
        return record

    def find_all(self, names: Iterable[str]) -> dict[str, Record]:
        """The records that exist, in the order of `names`."""
        wanted = list(names)
        found = zip(wanted, self._store.read_all(map(self._key, wanted)), strict=True)
        return {name: self._decode(content) for name, content in found if content is not None}

    def exists(self, name: str) -> bool:
        return self._store.exists(self._key(name))

    def names(self) -> list[str]:
        return [name.removesuffix(".json") for name in self._store.names(self._folder) if name.endswith(".json")]

    def write(self, name: str, record: Record) -> None:
        self._store.write(self._key(name), _encode(record))

    def create(self, name: str, record: Record) -> Record:
        """Write unless the name is taken, and return the record that holds it."""
        return self._decode(self._store.create(self._key(name), _encode(record)))

    def delete(self, name: str) -> None:
        self._store.delete(self._key(name))

    def _key(self, name: str) -> str:
        return f"{self._folder}/{name}.json"

    def _decode(self, content: bytes) -> Record:
        stored = orjson.loads(content)
        if stored["format"] > FORMAT:
            raise UnavailableError(
                f"This {self._noun} is stored in format {stored['format']}, and this Chowline reads up to format "
                f"{FORMAT}. Upgrade Chowline to open it."
            )
        return self._kind.model_validate(stored["record"])


def _encode(record: BaseModel) -> bytes:
    # JSON has no infinity or NaN; pydantic reads these strings back as floats, where it would refuse a null.
    return b'{"format":%d,"record":%b}' % (FORMAT, to_json(record.model_dump(), inf_nan_mode="strings"))
