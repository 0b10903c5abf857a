"""A fit in a few lines of text."""

from collections.abc import Callable, Iterator
from typing import Any

from chowline.core.phrases import count, quote, roughly
from chowline_schemas.summary import Metrics, ModelSummary


def describe(summary: ModelSummary, suspects: list[dict[str, Any]]) -> Iterator[str]:
    what = f"{len(summary.classes):,} classes" if summary.classes else f"its {summary.predicts}"
    yield f"Predicts {quote(summary.target)} ({what}) from {count(len(summary.columns), 'column')}."
    yield summary.choice
    yield ""
    yield f"Flagged {summary.flagged:,} of {count(summary.rows, 'row')} ({summary.flagged / summary.rows:.1%})"
    for kind, rows in sorted(summary.reasons.items(), key=lambda item: -item[1]):
        yield f"  {kind.replace('_', ' '):<20}{rows:>10,}"
    if summary.metrics:
        yield ""
        yield from _errors(summary.metrics, summary.classes is not None)
    if suspects:
        yield ""
        yield "Most suspect (rows count from 0)"
        for row in suspects:
            known_as = "" if row.get("id") is None else f"{quote(row['id'])}: "
            yield f"  {row['row']:>7}  {known_as}{row['reason']}"


def _errors(metrics: Metrics, classified: bool) -> Iterator[str]:
    name, title = ("error", "Held-out error") if classified else ("rmse", "Held-out RMSE")
    write: Callable[[float], str] = "{:.1%}".format if classified else roughly
    yield f"{title:<22}{'this model':>10}{'plain fit':>12}"
    for rows, comparison in (("trusted rows", metrics.trusted_rows), ("all rows", metrics.all_rows)):
        robust, plain = (write(of[name]) if name in of else "-" for of in (comparison.robust, comparison.plain))
        yield f"  {rows:<20}{robust:>10}{plain:>12}"
