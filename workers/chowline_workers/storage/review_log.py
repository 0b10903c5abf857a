"""A name's review in the store: numbered entries, each created once, so that two reviewers lose nothing.

- `reviews/NAME/entries/N.json` holds changes. The numbers have no gaps, so a reader asks only for what is new.
- `reviews/NAME/origins/DIGEST.json` describes a table on which changes were made.
- `reviews/NAME/head.json` counts the entries, so that the loss of the last one shows. It can be made afresh.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import count, takewhile
from typing import NamedTuple

from pydantic import BaseModel, Field

from chowline.review.origin import Origin
from chowline.review.row_keys import RowKey
from chowline_schemas.review import ReviewChange
from chowline_workers.errors import DamagedError
from chowline_workers.storage.ids import digest, new_id
from chowline_workers.storage.records import Records
from chowline_workers.storage.store import Store

FOLDER = "reviews"
MOST_ENTRIES_A_READ = 256


class Logged(BaseModel):
    change: ReviewChange
    origin: str
    keys: dict[int, RowKey]  # by row; none if the table had been deleted
    by: str | None = None
    at: datetime | None = None  # version 0.2 stored neither
    spared: dict[str, list[datetime]] = {}  # by finding, the times of earlier decisions on it that this leaves alone


class Entry(BaseModel):
    id: str = Field(default_factory=lambda: new_id("change"))
    changes: list[Logged]


class Head(BaseModel):
    edition: str = Field(default_factory=lambda: new_id("edition"))  # changes only if entries are erased
    amendments: int = 0  # how often an entry was rewritten with the same decisions
    entries: int = 0


class Edition(NamedTuple):
    """While it stays the same, entries are only added."""

    id: str
    amendments: int


class ReviewLog:
    def __init__(self, store: Store, name_digest: str) -> None:
        self._store, self._folder = store, f"{FOLDER}/{name_digest}"
        self.heads = Records(store, self._folder, Head, "review")
        self.entries = Records(store, f"{self._folder}/entries", Entry, "review")
        self.origins = Records(store, f"{self._folder}/origins", Origin, "review")

    def edition(self) -> Edition | None:
        """None until the log has begun."""
        head = self._head()
        return Edition(head.edition, head.amendments) if head else None

    def begin(self, changes: list[Logged]) -> Edition:
        """Of rivals, the first one's beginning counts."""
        self.entries.create(_numbered(0), Entry(changes=changes))
        head = self.heads.create("head", Head(entries=1))
        return Edition(head.edition, head.amendments)

    def name_origin(self, origin: Origin) -> str:
        if not self.origins.exists(name := digest(origin.model_dump_json())):
            self.origins.write(name, origin)
        return name

    def append(self, changes: list[Logged], known: int) -> None:
        """`known` entries are there already. Call this under the store's lock."""
        entry, head = Entry(changes=changes), self._head() or Head()
        numbers = count(max(known, head.entries))
        taken = next(number for number in numbers if self.entries.create(_numbered(number), entry).id == entry.id)
        self.heads.write("head", head.model_copy(update={"entries": taken + 1}))

    def read(self, start: int) -> Iterator[tuple[str, Entry | None]]:
        """Each entry by its name, from that number on, with None for one that is damaged or missing."""
        # A first reading lists the folder, or one missing file would hide all that follow it.
        size, listed = 1, 0 if start else self._length()
        while start < listed or self.entries.exists(_numbered(start)):
            names = [_numbered(number) for number in range(start, start + size)]
            found = self.entries.find_all(names)
            run = list(takewhile(found.__contains__, names)) or names[:1]
            yield from ((name, found.get(name)) for name in run)
            start, size = start + len(run), min(4 * size, MOST_ENTRIES_A_READ)

    def unreadable(self) -> Iterator[str]:
        """The keys of the entries, and of the origins that they name, that are damaged or missing."""
        origins: set[str] = set()
        for name, entry in self.read(0):
            if entry is None:
                yield self.entries.key(name)
            else:
                origins.update(each.origin for each in entry.changes)
        yield from map(self.origins.key, sorted(origins - self.origins.find_all(origins).keys()))

    def erase(self, origins: set[str], moved: Mapping[tuple[str, int], list[Logged]]) -> None:
        """Remove these origins' changes. `moved` has what takes their places, by entry and by position in it."""
        for name, entry in self.entries.scan(self.entries.names()):
            if entry and any(each.origin in origins for each in entry.changes):
                parts = (
                    moved.get((name, position), []) if each.origin in origins else [each]
                    for position, each in enumerate(entry.changes)
                )
                self.entries.write(name, Entry(id=entry.id, changes=[each for part in parts for each in part]))
        self.heads.write("head", Head(entries=self._length()))
        for name in origins:
            self.origins.delete(name)

    def amend(self, name: str, old: Entry, changes: list[Logged]) -> None:
        """Unless someone else has. Call this under the store's lock."""
        if self.entries.find_all([name]).get(name) == old:
            head = self._head() or Head()
            self.entries.write(name, Entry(id=old.id, changes=changes))
            self.heads.write("head", head.model_copy(update={"amendments": head.amendments + 1}))

    def delete(self) -> None:
        for folder in (f"{self._folder}/entries", f"{self._folder}/origins", self._folder):
            self._store.delete_folder(folder)

    def _head(self) -> Head | None:
        try:
            if head := self.heads.find("head"):
                return head
            return self.heads.create("head", Head(entries=listed)) if (listed := self._listed()) else None
        except DamagedError:
            self.heads.write("head", head := Head(entries=self._listed()))
            return head

    def _length(self) -> int:
        """How many entries there should be."""
        return max([*(head.entries for head in self.heads.find_all(["head"]).values()), self._listed()])

    def _listed(self) -> int:
        return max(map(int, filter(str.isdecimal, self.entries.names())), default=-1) + 1


def _numbered(number: int) -> str:
    return f"{number:09d}"
