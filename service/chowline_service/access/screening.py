"""A screening for a key that may not read the training table.

Its sentences and plots quote that table: usual values, levels, words and their shares. So only the verdicts are kept,
and are worded again from the kinds of fault and the columns' names.
"""

import polars as pl

from chowline.core.phrases import count, quote, quote_some
from chowline.prediction.screened import Screening
from chowline_schemas.findings import Finding
from chowline_schemas.screening import Drift

WITHHELD = "A key with the role `review` is told why."


def verdicts_only(screening: Screening) -> Screening:
    reason = pl.when(pl.col("reason").is_not_null()).then(pl.lit(WITHHELD))
    return Screening(
        passed=screening.passed,
        text=screening.text,
        rows=screening.rows,
        flagged=screening.flagged,
        refused=screening.refused,
        drift=[Drift(column=each.column, text=f"{quote(each.column)} has drifted") for each in screening.drift],
        findings=list(map(_bare, screening.findings)),
        warnings=screening.warnings,
        items=screening.items.select("row", "suspicion", "flagged", "kind", reason.alias("reason"), "columns"),
    )


def _bare(finding: Finding) -> Finding:
    where = f", in {quote_some(finding.columns)}" if finding.columns else ""
    return Finding(
        **finding.model_dump(include={"id", "kind", "rows", "columns", "treatment", "repairable", "by_class"}),
        text=f"{finding.kind.replace('_', ' ').capitalize()}: {count(finding.rows, 'row')}{where}.",
        action="",
        evidence=WITHHELD,
    )
