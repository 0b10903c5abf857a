"""What a person saw of a finding, which is what their decision on it holds on."""

import polars as pl

from chowline.reporting.row_evidence import EVIDENCE
from chowline_schemas.findings import Finding
from chowline_schemas.review import Cell, Decision, Seen


def with_seen(decision: Decision, finding: Finding, report: pl.LazyFrame | pl.DataFrame) -> Decision:
    """`report` is that of the fit which made the finding. A decision that states or rejects a rule needs no rows."""
    rows: list[int] = []
    repairs: dict[str, list[Cell]] = {}
    if not (finding.rules and decision.action in ("repair", "trust")):
        parts = parts_of(finding.id, report)
        if decision.action == "repair":
            rows, repairs = _repairs(parts)
        else:
            rows = parts.select("row").collect().to_series().to_list()
    seen = Seen(
        kind=finding.kind, text=finding.text, columns=finding.columns, rules=finding.rules, rows=rows, repairs=repairs
    )
    return decision.model_copy(update={"seen": seen})


def parts_of(finding_id: str, report: pl.LazyFrame | pl.DataFrame) -> pl.LazyFrame:
    """Each `row` of a finding, in order, with its `repairs`."""
    parts = report.lazy().select("row", EVIDENCE).explode(EVIDENCE).unnest(EVIDENCE)
    return parts.filter(finding=finding_id).select("row", "repairs").unique("row", keep="last").sort("row")


def _repairs(parts: pl.LazyFrame) -> tuple[list[int], dict[str, list[Cell]]]:
    """A row that lacks one of the finding's repairs is left out, since null would make its cell blank."""
    whole = parts.collect()
    cells = whole.explode("repairs").drop_nulls().unnest("repairs")
    columns: dict[str, dict[int, Cell]] = {}
    for row, column, number, level in cells.select("row", "column", "number", "level").iter_rows():
        columns.setdefault(column, {})[row] = number if level is None else level
    rows = sorted(set(whole["row"]).intersection(*columns.values()))
    return rows, {column: [new[row] for row in rows] for column, new in columns.items()}
