"""Reports stored by 0.1.0, which knew kinds of reason but no findings. Each kind stands for one finding."""

from typing import Literal

import polars as pl

from chowline.core.phrases import count
from chowline.reporting.row_evidence import EVIDENCE, NAMES, PARTS, REPAIRS
from chowline_schemas.findings import Finding
from chowline_schemas.summary import ModelSummary

SUFFIX = "-all"

_FAULTS: dict[Literal["wrong_label", "broken_cell", "planted_group", "outlier"], str] = {
    "wrong_label": "The label looks wrong in {}.",
    "broken_cell": "A cell is far from the rest of its column in {}.",
    "planted_group": "Groups of near-identical rows contradict the rest: {}.",
    "outlier": "The values of {} are unlike those of the others.",
}


def with_later_columns(report: pl.LazyFrame) -> pl.LazyFrame:
    names = report.collect_schema()
    if "finding" not in names:
        kind = pl.col("kind").cast(pl.String)
        reviewable = ~kind.is_in(["no_label", "dropped"]).fill_null(False)
        report = report.with_columns(
            finding=pl.when(kind.is_in(list(_FAULTS))).then(kind + SUFFIX),
            review_rank=pl.when(reviewable).then(reviewable.cum_sum().cast(pl.Int64) - 1),
            repairs=pl.lit([], REPAIRS),
        )
    if EVIDENCE not in names:
        part = pl.struct("finding", treatment=pl.lit("set_aside"), repairs="repairs", columns="columns")
        parts = pl.when(pl.col("finding").is_not_null()).then(pl.concat_list(part)).otherwise(pl.lit([], PARTS))
        report = report.with_columns(parts.alias(EVIDENCE))
    elif names[EVIDENCE] != PARTS:  # 0.2.0 kept the columns at fault by row, and not by finding
        part = pl.element().struct.with_fields(columns=pl.lit(None, NAMES))
        report = report.with_columns(pl.col(EVIDENCE).list.eval(part).cast(PARTS))
    return report


def findings_by_kind(summary: ModelSummary) -> list[Finding]:
    found = [
        Finding(
            id=kind + SUFFIX,
            kind=kind,
            text=text.format(count(rows, "row")),
            rows=rows,
            columns=[summary.target] * (kind == "wrong_label"),
            treatment="set_aside",
            action="Set aside.",
            evidence="This version is older than findings. Each row has its own reason; retrain to learn more.",
            repairable=False,
            by_class=None,
        )
        for kind, text in _FAULTS.items()
        if (rows := summary.reasons.get(kind))
    ]
    return sorted(found, key=lambda finding: -finding.rows)
