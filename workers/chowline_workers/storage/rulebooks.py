"""The rules that people have stated for each name, in `rules/NAME.json`. Those of decisions are in its review."""

from collections.abc import Sequence

from pydantic import BaseModel

from chowline.core.phrases import count
from chowline.rules.lists import changes_in_words, gist, not_among
from chowline_schemas.rules import Rule
from chowline_workers.storage.history import Histories, event
from chowline_workers.storage.ids import digest
from chowline_workers.storage.lock import locked
from chowline_workers.storage.models import Models
from chowline_workers.storage.records import Records
from chowline_workers.storage.store import Store

FOLDER = "rules"
ADVICE = "Restore it from a backup, or `PUT` the name's rules again."


class Line(BaseModel):
    rule: Rule
    dataset_id: str  # the table that it was stated for, whose cells it may quote
    decided: bool = False  # then it only holds the place of a decision's rule, while that decision stands


class Rulebook(BaseModel):
    name: str
    lines: list[Line]


def own_rules(lines: Sequence[Line]) -> list[Rule]:
    return [each.rule for each in lines if not each.decided]


def with_added(lines: Sequence[Line], rules: Sequence[Rule], dataset_id: str) -> list[Line]:
    """One that is there already keeps its place and its author."""
    new = not_among(rules, own_rules(lines))
    taken = set(map(gist, new))
    kept = [each for each in lines if gist(each.rule) not in taken]
    return [*kept, *(Line(rule=rule, dataset_id=dataset_id) for rule in new)]


class Rulebooks:
    def __init__(self, store: Store, models: Models, histories: Histories) -> None:
        self._store, self._models, self._histories = store, models, histories
        self._books = Records(store, FOLDER, Rulebook, "list of rules", ADVICE)

    def read(self, name: str) -> list[Line]:
        return book.lines if (book := self._books.find(digest(name))) else []

    def key(self, name: str) -> str:
        return self._books.key(digest(name))

    def add(self, name: str, rules: Sequence[Rule], dataset_id: str, by: str | None) -> None:
        """Call this under the store's lock."""
        if rules and (new := with_added(old := self.read(name), rules, dataset_id)) != old:
            self.replace(name, old, new, by)

    def replace(self, name: str, old: Sequence[Line], new: list[Line], by: str | None) -> None:
        """Call this under the store's lock."""
        self._books.write(digest(name), Rulebook(name=name, lines=new))
        text, told = changes_in_words(own_rules(old), own_rules(new))
        quotes = sorted({each.dataset_id for each in (*old, *new)})
        self._histories.add(name, event("rules", by, text, " ".join(told), quotes))

    def forget(self, name: str) -> None:
        self._books.delete(digest(name))

    def erase(self, dataset_id: str, by: str) -> bool:
        """Remove what was stated for a table whose versions are gone, and say whether there was any.

        A rule that a remaining version was trained with is part of that version, and from now on belongs to its table.
        """
        found = False
        with locked(self._store):
            for key, book in self._books.scan(self._books.names(), dataset_id):
                found = True
                if book is None:
                    self._books.delete(key)
                    continue
                versions = self._models.outlines.find_all(self._models.ids(book.name)).values()
                tables = {gist(rule): each.spec.dataset_id for each in versions for rule in each.spec.rules}
                lines = [
                    each.model_copy(update={"dataset_id": table})
                    for each in book.lines
                    if (table := tables.get(gist(each.rule)) if each.dataset_id == dataset_id else each.dataset_id)
                ]
                self._books.write(key, Rulebook(name=book.name, lines=lines))
                if gone := len(own_rules(book.lines)) - len(own_rules(lines)):
                    text = f"Erased {count(gone, 'rule')} with a table."
                    self._histories.add(book.name, event("rules", by, text, dataset_id=dataset_id))
        return found
