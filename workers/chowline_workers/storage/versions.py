"""A name's version numbers. Each links to a model and outlives it, so that no number is given twice."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile

from pydantic import BaseModel

from chowline_schemas.models import ModelRecord
from chowline_workers.errors import DamagedError
from chowline_workers.storage.ids import digest, new_id
from chowline_workers.storage.records import Records
from chowline_workers.storage.store import Store

FOLDER = "versions"
_NUMBER = re.compile(r"[1-9][0-9]{0,8}")


class Link(BaseModel):
    model_id: str


class Versions:
    def __init__(self, store: Store, name: str, models: Records[ModelRecord]) -> None:
        self._links = Records(store, f"{FOLDER}/{digest(name)}", Link)
        self._listed: list[str] = []
        self._name, self._models = name, models
        self._known: dict[str, str] = {}  # links never change
        self._alive: tuple[list[str], list[str], list[str]] = [], [], []

    def key(self, number: int) -> str:
        return self._links.key(str(number))

    def next_number(self) -> int:
        numbers = self._numbers()
        return int(numbers[-1]) + 1 if numbers else 1

    def claim(self, model_id: str, earliest: int) -> int:
        """The first free number from `earliest` on. A repeat finds its own."""
        for number in count(earliest):
            with suppress(DamagedError):
                if self._links.create(str(number), Link(model_id=model_id)).model_id == model_id:
                    break
        return number

    def model_id(self, number: str) -> str | None:
        if number not in self._known:
            try:
                link = self._links.find(number)
            except DamagedError:
                link = self._mend(number)
            if link is None:
                if not self._links.exists(str(int(number) + 1)) or number == "0":
                    return None
                link = self._mend(number)
            self._known[number] = link.model_id
        return self._known[number]

    def newest_first(self) -> Iterator[str]:
        """The models' ids, deleted ones included."""
        return filter(None, map(self.model_id, reversed(self._numbers())))

    def alive(self) -> list[str]:
        """The ids of the models that exist, oldest first."""
        numbers, models = self._numbers(), self._models.names()
        from_numbers, from_models, ids = self._alive
        if numbers is not from_numbers or models is not from_models:
            unknown = self._links.find_all(number for number in numbers if number not in self._known)
            self._known.update((number, link.model_id) for number, link in unknown.items())
            existing = set(models)
            ids = [model_id for model_id in map(self.model_id, numbers) if model_id in existing]
            self._alive = numbers, models, ids
        return ids

    def _numbers(self) -> list[str]:
        """In order. They are given without gaps, so after one listing it is enough to ask for the next."""
        numbers = self._listed
        if not numbers:
            last = max(map(int, filter(_NUMBER.fullmatch, self._links.names())), default=0)
            numbers = [str(number) for number in range(1, last + 1)]
        if numbers and (new := list(takewhile(self._links.exists, map(str, count(int(numbers[-1]) + 1))))):
            numbers = numbers + new
        self._listed = numbers
        return numbers

    def _mend(self, number: str) -> Link:
        """The models' own records say which has this number. If none does, it leads to none."""
        records = (record for _, record in self._models.scan(self._models.names(), f'"{self._name}"') if record)
        owners = (record.id for record in records if (record.name, record.version) == (self._name, int(number)))
        link = Link(model_id=next(owners, new_id("mdl")))
        self._links.write(number, link)
        return link
