"""A name's review in the store: numbered entries, each created once, so that two reviewers lose nothing.

- `reviews/NAME/entries/N.json` holds changes. The numbers have no gaps, so a reader asks only for what is new.
- `reviews/NAME/origins/DIGEST.json` describes a table on which changes were made.
- `reviews/NAME/head.json` is there once the log has begun, and changes only if entries are rewritten.
"""

from collections.abc import Iterator
from itertools import count, takewhile

from pydantic import BaseModel, Field

from chowline.review.following import Origin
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


class Entry(BaseModel):
    id: str = Field(default_factory=lambda: new_id("change"))
    changes: list[Logged]


class Head(BaseModel):
    edition: str = Field(default_factory=lambda: new_id("edition"))


class ReviewLog:
    def __init__(self, store: Store, name_digest: str) -> None:
        self._store, self._folder = store, f"{FOLDER}/{name_digest}"
        self.heads = Records(store, self._folder, Head, "review")
        self.entries = Records(store, f"{self._folder}/entries", Entry, "review")
        self.origins = Records(store, f"{self._folder}/origins", Origin, "review")

    def edition(self) -> str | None:
        try:
            head = self.heads.find("head")
        except DamagedError:
            self.heads.write("head", head := Head())
        return head.edition if head else None

    def begin(self, changes: list[Logged]) -> str:
        """Of rivals, the first one's beginning counts. Returns the edition."""
        self.entries.create(_numbered(0), Entry(changes=changes))
        return self.heads.create("head", Head()).edition

    def name_origin(self, origin: Origin) -> str:
        if not self.origins.exists(name := digest(origin.model_dump_json())):
            self.origins.write(name, origin)
        return name

    def append(self, change: Logged, known: int) -> None:
        """`known` entries are there already."""
        entry = Entry(changes=[change])
        next(number for number in count(known) if self.entries.create(_numbered(number), entry).id == entry.id)

    def read(self, start: int) -> Iterator[tuple[str, Entry | None]]:
        """Each entry by its name, from that number on, with None for one that is damaged or missing."""
        # A first reading lists the folder, or one missing file would hide all that follow it.
        size, listed = 1, 0 if start else max(map(int, filter(str.isdecimal, self.entries.names())), default=0)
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

    def erase(self, origins: set[str]) -> None:
        for name, entry in self.entries.find_all(self.entries.names()).items():
            if len(kept := [each for each in entry.changes if each.origin not in origins]) < len(entry.changes):
                self.entries.write(name, Entry(id=entry.id, changes=kept))
        self.heads.write("head", Head())
        for name in origins:
            self.origins.delete(name)

    def delete(self) -> None:
        for folder in (f"{self._folder}/entries", f"{self._folder}/origins", self._folder):
            self._store.delete_folder(folder)


def _numbered(number: int) -> str:
    return f"{number:09d}"
