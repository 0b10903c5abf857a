"""Cells and findings about them, as a data owner reads them."""

from collections.abc import Callable, Sequence

from chowline.core.phrases import figure, quote, quote_some
from chowline.detection.batch import Batch
from chowline.detection.rule_evidence import written
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.rules.columns import Breach, cells_at
from chowline.tables.cells.dates import write_date


def writer(batch: Batch, column: int) -> Callable[[float], str]:
    return write_date if column in batch.encoder.layout.dates else figure


def span(low: float, high: float, write: Callable[[float], str] = figure) -> str:
    return write(float(low)) if low == high else f"{write(float(low))} to {write(float(high))}"


def listed(names: Sequence[str]) -> str:
    return quote_some(names, 4)


def cell_reasons(breach: Breach, rows: CleanedRows, because: str) -> list[str]:
    """For each row, its cells at fault, and what they likely were."""
    parts, meant = [], {change.column: change.cells for change in breach.changes}
    for name in breach.columns:
        old = written(cells_at(rows, name, breach.rows), rows, name)
        pairs = list(zip(old, written(meant[name], rows, name) if name in meant else old, strict=True))
        said = {(a, b): f"{quote(name)} is {a}" + f": likely {b}" * (b not in (a, "blank")) for a, b in set(pairs)}
        parts.append([said[each] for each in pairs])
    return [", ".join(each) + because for each in zip(*parts, strict=True)]
