"""Which decisions on findings to show beside a version's findings and rows. An id alone does not say."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import polars as pl

from chowline.reporting.report_file import finding_decisions, scan_report
from chowline.reporting.seen import parts_of
from chowline.review.seen_rows import brief, holds_on, rows_seen
from chowline.review.standing import Standing
from chowline_schemas.findings import Finding
from chowline_schemas.models import ModelRecord
from chowline_schemas.review import Decision, ReviewedFinding
from chowline_workers.storage.catalog import Catalog
from chowline_workers.storage.models import REPORT_FILE

CACHED_FINDINGS = 64


def reviewed_findings(catalog: Catalog, record: ModelRecord, findings: Sequence[Finding]) -> list[ReviewedFinding]:
    """A finding is undecided while it has rows that nobody saw, as it may in a version not trained with it."""
    decided, trained = catalog.reviews.of(record).standing.findings, Standing.of(record.spec).findings

    def decision_on(finding: Finding) -> Decision | None:
        decision = decided.get(finding.id)
        if decision and (seen := rows_seen(decision)) and finding.id not in trained:
            rows = _rows(catalog.models.file(record.id, REPORT_FILE), finding.id)
            return brief(decision) if rows.is_in(seen).all() else None
        return decision and brief(decision)

    return [ReviewedFinding(decision=decision_on(each), **dict(each)) for each in findings]


def decisions_by_row(report: Path, rows: Sequence[int], standing: Standing) -> dict[int, list[Decision]]:
    """Those that hold on each row, and those on the rules that it breaks."""
    on_rules = {key: each for key, each in standing.findings.items() if not rows_seen(each)}
    by_rule = finding_decisions(report, rows, Standing(standing.target, on_rules))
    return {
        row: list(map(brief, [*by_rule[row], *(each for each in standing.findings.values() if holds_on(each, row))]))
        for row in rows
    }


@lru_cache(CACHED_FINDINGS)
def _rows(report: Path, finding_id: str) -> pl.Series:
    return parts_of(finding_id, scan_report(report)).select("row").collect().to_series()
