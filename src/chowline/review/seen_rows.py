"""The rows on which a decision on a finding holds."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from chowline.core.phrases import count, quote_some
from chowline_schemas.review import Decision


def rows_seen(decision: Decision) -> list[int]:
    """In order. There are none if it is about a rule or a column, and so holds in any table."""
    return decision.seen.rows if decision.seen else []


def holds_on(decision: Decision, row: int) -> bool:
    place = bisect_left(rows := rows_seen(decision), row)
    return rows[place : place + 1] == [row]


def brief(decision: Decision) -> Decision:
    """As it is listed and recorded. What was seen can be as long as the table, and only the review's log keeps it."""
    return decision if decision.seen is None else decision.model_copy(update={"seen": None})


def on_rows(decision: Decision, places: Iterable[tuple[int, int]]) -> Decision:
    """Each pair is a row, and the place in `seen` whose repairs it takes."""
    assert decision.seen is not None
    pairs = sorted(dict(places).items())
    repairs = {name: [cells[place] for _, place in pairs] for name, cells in decision.seen.repairs.items()}
    return _with(decision, rows=[row for row, _ in pairs], repairs=repairs)


def without_rows(decision: Decision, rows: set[int]) -> Decision:
    if rows.isdisjoint(rows_seen(decision)):
        return decision
    return reworded(on_rows(decision, ((row, at) for at, row in enumerate(rows_seen(decision)) if row not in rows)))


def joined(decisions: Sequence[Decision]) -> Decision:
    """The last of them, on the rows of all. They have one action, and repair the same columns."""
    if len(decisions) == 1:
        return decisions[0]
    parts = [each.seen for each in decisions if each.seen]
    repairs = {name: [cell for part in parts for cell in part.repairs[name]] for name in parts[-1].repairs}
    rows = [row for part in parts for row in part.rows]
    return reworded(on_rows(_with(decisions[-1], repairs=repairs), ((row, at) for at, row in enumerate(rows))))


def reworded(decision: Decision) -> Decision:
    """For other rows than those seen, of which the finding's own words would give a wrong count, or quote cells."""
    if (seen := decision.seen) is None:
        return decision
    rows = count(len(seen.rows), "row") if seen.rows else "a finding"
    where = f" in {quote_some(seen.columns)}" if seen.columns else ""
    return _with(decision, text=f"An earlier review decided on {rows}{where}.")


def _with(decision: Decision, **seen: object) -> Decision:
    assert decision.seen is not None
    return decision.model_copy(update={"seen": decision.seen.model_copy(update=seen)})
