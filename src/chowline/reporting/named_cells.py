"""The cells that findings name, one a line."""

from collections.abc import Sequence

import polars as pl

from chowline.reporting.row_evidence import NAMES
from chowline.tables.cells.dates import write_date
from chowline.tables.table import Table
from chowline_schemas.findings import Finding

SCHEMA = pl.Schema(
    {
        "row": pl.Int64,
        "column": pl.String,
        "value": pl.String,
        "repair": pl.String,
        "applied": pl.Boolean,
        "finding": pl.String,
    }
)


def named_cells(table: Table, parts: pl.DataFrame, findings: Sequence[Finding], target: str) -> pl.DataFrame:
    """`parts` has a line for each row and finding. One that is about a whole row names its target, if there is one."""
    of_finding = pl.DataFrame(
        [(each.id, each.columns) for each in findings], {"finding": pl.String, "all": NAMES}, orient="row"
    )
    parts = parts.with_row_index("part").join(of_finding.unique("finding"), on="finding", how="left")
    repairs = parts.select("part", "repairs").explode("repairs").drop_nulls().unnest("repairs")
    named = parts.select("part", "row", "finding", "treatment", column=pl.coalesce("columns", "all")).explode("column")
    named = named.with_columns(pl.col("column").fill_null(pl.lit(target or None, pl.String)))
    named = named.join(repairs.with_columns(has_repair=True), on=["part", "column"], how="left")
    types = {column.name: column.type for column in table.info.columns}
    lines = [_lines(table, own, name, types.get(name) == "date") for (name,), own in named.group_by("column")]
    return pl.concat([pl.DataFrame(schema=SCHEMA), *lines]).sort("row", "finding", "column")


def _lines(table: Table, named: pl.DataFrame, name: str | None, is_date: bool) -> pl.DataFrame:
    values = pl.Series([None], dtype=pl.String)
    if name is not None and name in table.cells.collect_schema():
        values = _as_text(table.cells.lazy().select(name).collect().to_series().gather(named["row"]))
    numbers = _as_text(named["number"])
    if is_date:
        numbers = pl.Series([None if each is None else write_date(each) for each in named["number"]], dtype=pl.String)
    # A repaired row's cell in a column that was not changed is named, and no more.
    is_applied = (pl.col("treatment") == "set_aside") | ((pl.col("treatment") == "repaired") & pl.col("has_repair"))
    return named.select(
        pl.col("row").cast(pl.Int64),
        "column",
        value=values,
        repair=pl.when("has_repair").then(pl.coalesce("level", pl.lit(numbers), pl.lit(""))),
        applied=is_applied.fill_null(False),
        finding="finding",
    )


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested():
        return "[" + cells.cast(pl.List(pl.String)).list.join(", ") + "]"
    return cells.cast(pl.String).str.strip_suffix(".0") if cells.dtype.is_float() else cells.cast(pl.String)
