"""A name's history in words: its stored events, the changes to its review, and why it serves what it does."""

from collections.abc import Iterator

from chowline.core.phrases import count, quote
from chowline.review.origin import row_of
from chowline.review.seen_rows import brief
from chowline_schemas.history import MOST_LISTED_DECISIONS, Event
from chowline_schemas.review import Decision, RowPart
from chowline_workers.errors import ConflictError, NotFoundError
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.drafts import version_event
from chowline_workers.storage.reviews import Step

MOST_TOLD = 3  # of one change's parts

_VERBS = {"trust": "trusted", "drop": "dropped", "repair": "accepted the repair of"}


def recorded_events(catalog: Catalog, name: str) -> tuple[list[Event], list[str]]:
    """And the damaged files. A version that was stored before histories were kept gets an event from its record."""
    events, damaged = catalog.histories.read(name)
    first_told = min((each.version or 0 for each in events if each.kind == "version"), default=None)
    versions = catalog.models.versions(name)
    earlier = filter(None, (versions.model_id(str(n)) for n in range(1, first_told or versions.next_number())))
    for record in catalog.models.outlines.find_all(earlier).values():
        events.append(version_event(record).told().model_copy(update={"at": record.created_at}))
    return events, damaged


def decision_events(steps: list[Step], row: int | None) -> Iterator[Event]:
    """With a `row`, only what concerns that one."""
    for step in steps:
        undone = [what for what in step.change.undo if row is None or row_of(what) == row]
        made = [each for each in step.change.decisions if row is None or each.row == row]
        if parts := [*map(_decided, made[:MOST_TOLD]), *map(_undone, undone[:MOST_TOLD])][:MOST_TOLD]:
            if rest := len(undone) + len(made) - len(parts):
                parts.append(f"and made {count(rest, 'more change')}")
            text = ", ".join(parts)
            text = f"{text[0].upper()}{text[1:]}."
            listed = list(map(brief, made[:MOST_LISTED_DECISIONS]))
            yield Event(at=step.at, by=step.by, kind="decisions", text=text, decisions=listed)


def why_serving(catalog: Catalog, name: str) -> str:
    try:
        record = catalog.models.resolve(name)
    except NotFoundError:
        return f"`{name}` has no version."
    except ConflictError as error:
        return str(error)
    pin = catalog.pin_of(record)
    if pin.pinned:
        who = f"`{pin.by}` pinned it on {pin.pinned_at:%Y-%m-%d at %H:%M} UTC" if pin.by else "it is pinned"
        return f"Version {record.version} serves because {who}."
    if not (record.gate or pin.held_back):
        return f"Version {record.version} serves because it is the newest, and the name is not pinned."
    reasons = [f"Version {record.version} serves because it is the newest that was not held back."]
    reasons += [record.gate.reason] if record.gate else []
    reasons += [f"Version {each.version} was held back. {each.reason}" for each in pin.held_back[:1]]
    return " ".join(reasons)


def _decided(decision: Decision) -> str:
    subject = f"the finding {quote(decision.finding)}" if decision.row is None else f"row {decision.row}"
    if decision.cells is not None:
        cells = (f"{quote(name)} to {'blank' if to is None else quote(to)}" for name, to in decision.cells.items())
        return f"corrected {' and '.join(cells)} in {subject}"
    if decision.label is not None:
        return f"relabelled {subject} as {quote(decision.label)}"
    return f"{_VERBS[decision.action]} {subject}"


def _undone(what: int | str | RowPart) -> str:
    if isinstance(what, RowPart) and what.column is not None:
        return f"took back the correction of {quote(what.column)} in row {what.row}"
    subject = f"the finding {quote(what)}" if isinstance(what, str) else f"row {row_of(what)}"
    return f"took back the decision on {subject}"
