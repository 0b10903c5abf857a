"""What a key that is limited to some model names may see: their versions and jobs, their tables, and its own uploads.

Whatever does not exist is out of its reach too, so that a refusal tells nothing.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from chowline.core.phrases import quote_some
from chowline_schemas.keys import Caller
from chowline_workers.errors import DamagedError, ForbiddenError
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.ids import is_id
from chowline_workers.storage.records import Record, Records

Fact = TypeVar("Fact")


class _Facts(Generic[Record, Fact]):
    """Something about each record that never changes, so that the record is read only once."""

    def __init__(self, records: Records[Record], fact: Callable[[Record], Fact]) -> None:
        self._records, self._fact = records, fact
        self.known: dict[str, Fact] = {}

    def of(self, ids: list[str]) -> dict[str, Fact]:
        unknown = self._records.scan(each for each in ids if each not in self.known and is_id(each))
        self.known.update({each: self._fact(record) for each, record in unknown if record})
        return {each: self.known[each] for each in ids if each in self.known}


class Owners:
    """Whose each model, job and table is."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.models = _Facts(catalog.models.records, lambda model: model.name)
        self.tables_of_models = _Facts(catalog.models.records, lambda model: model.spec.dataset_ids)
        self.jobs = _Facts(catalog.jobs.records, lambda job: job.name)
        self.uploaders = _Facts(catalog.datasets.records, lambda dataset: dataset.by)


@dataclass(frozen=True)
class Reach:
    """The methods that take a list keep the ids that are in reach, and the others raise `ForbiddenError`."""

    caller: Caller
    owners: Owners

    def models(self, ids: list[str]) -> list[str]:
        return self._named(self.owners.models, ids)

    def jobs(self, ids: list[str]) -> list[str]:
        return self._named(self.owners.jobs, ids)

    def datasets(self, ids: list[str]) -> list[str]:
        if self.caller.models is None:
            return ids
        used, uploaders = self._tables_of(self.caller.models), self.owners.uploaders.of(ids)
        return [each for each in uploaders if each in used or uploaders[each] == self.caller.name]

    def knows_model(self, reference: str) -> bool:
        """Whether the model is in reach by what is already in memory."""
        return self._has(self.owners.models.known.get(reference) or reference.partition("@")[0])

    def require_name(self, name: str | None) -> None:
        self._require(self._has(name), "Give one of them as `name`.")

    def require_model(self, reference: str) -> None:
        self._require(self.knows_model(reference) or self.models([reference]), "That model is not one of theirs.")

    def require_job(self, job_id: str) -> None:
        self._require(self.jobs([job_id]), "That job is not one of theirs.")

    def require_dataset(self, dataset_id: str) -> None:
        self._require(self.datasets([dataset_id]), "It may use only their tables, and those that it has uploaded.")

    def require_everything(self) -> None:
        self._require(self.caller.models is None, "This route needs a key that is not.")

    def _has(self, name: str | None) -> bool:
        return self.caller.models is None or name in self.caller.models

    def _named(self, names: _Facts[Record, str], ids: list[str]) -> list[str]:
        return ids if self.caller.models is None else [each for each, name in names.of(ids).items() if self._has(name)]

    def _tables_of(self, names: Iterable[str]) -> set[str | None]:
        catalog, tables = self.owners.catalog, set[str | None]()
        for name in names:
            tables.update(*self.owners.tables_of_models.of(catalog.models.ids(name)).values())
            with suppress(DamagedError):
                tables.add(catalog.test_table_of(name))
        return tables

    def _require(self, is_in_reach: object, why: str) -> None:
        if not is_in_reach:
            names = quote_some(self.caller.models or [])
            raise ForbiddenError(f"The key `{self.caller.name}` is limited to {names}. {why}")
