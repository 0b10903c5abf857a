"""Reports that earlier releases stored. Those of 0.1.0 know kinds of reason, but no findings."""

import polars as pl

from chowline.reporting.row_evidence import EVIDENCE, NAMES, PARTS, REPAIRS

_SET_ASIDE = ["wrong_label", "broken_cell", "planted_group", "outlier"]


def with_later_columns(report: pl.LazyFrame) -> pl.LazyFrame:
    names = report.collect_schema()
    kind = pl.col("kind").cast(pl.String)
    if "finding" not in names:
        reviewable = ~kind.is_in(["no_label", "dropped"]).fill_null(False)
        report = report.with_columns(
            finding=pl.lit(None, pl.String),
            review_rank=pl.when(reviewable).then(reviewable.cum_sum().cast(pl.Int64) - 1),
            repairs=pl.lit([], REPAIRS),
        )
    if EVIDENCE not in names:
        part = pl.struct(finding=kind, treatment=pl.lit("set_aside"), repairs="repairs", columns="columns")
        parts = pl.when(kind.is_in(_SET_ASIDE)).then(pl.concat_list(part)).otherwise(pl.lit([], PARTS))
        report = report.with_columns(parts.alias(EVIDENCE))
    elif names[EVIDENCE] != PARTS:  # 0.2.0 kept the columns at fault by row, and not by finding
        part = pl.element().struct.with_fields(columns=pl.lit(None, NAMES))
        report = report.with_columns(pl.col(EVIDENCE).list.eval(part).cast(PARTS))
    return report
