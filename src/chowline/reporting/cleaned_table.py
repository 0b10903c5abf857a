"""The table as it should have been: repaired, corrected and relabelled, and without the rows that are beyond that."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from chowline.reporting.row_evidence import EVIDENCE, in_findings, repairs_in
from chowline.review.corrections import corrected, repaired
from chowline.review.seen_rows import rows_seen
from chowline.review.standing import Standing
from chowline.rules.breaches import sets_aside
from chowline.tables.editing import self_explaining
from chowline.tables.table import Table
from chowline_schemas.findings import Treatment
from chowline_schemas.review import Decision
from chowline_schemas.training import TrainingSpec


def cleaned_table(table: Table, report: pl.DataFrame, spec: TrainingSpec) -> pl.DataFrame:
    """Rows keep their order, and cells their notation. A row's own decision beats its finding's, and that the report.

    A row that `report` lacks has been judged by no fit, and is kept only on a person's word.
    """
    standing = Standing.of(spec)
    parts = decided_parts(report, standing)
    keep = np.zeros(table.info.rows, bool)
    has_label = pl.col("label").is_not_null() | (not spec.target)
    keep[report.filter(has_label & pl.col("kind").ne_missing("dropped"))["row"].to_numpy()] = True

    new = standing.cells_by_column()
    new[spec.target] = dict(standing.labels())
    set_aside = parts.filter(treatment="set_aside").join(report.select("row", "kind", of_row="columns"), on="row")
    is_decided = pl.col("row").is_in(standing.rows())
    keep[set_aside.filter(~is_decided)["row"].to_numpy()] = False
    for row, kind, columns in (
        set_aside.filter(is_decided).select("row", "kind", pl.coalesce("columns", "of_row")).rows()
    ):
        faulty = set(columns).difference(standing.cells(row), [spec.target] * (row in new[spec.target]))
        if kind == "broken_cell" and row in new[spec.target]:  # a new label does not vouch for a broken cell
            for name in faulty:
                new.setdefault(name, {})[row] = None
        keep[row] &= kind == "broken_cell" and not faulty
    for row, verdict in standing.verdicts.items():
        keep[row] = verdict.action != "drop"

    repairs = repairs_in(
        parts.filter(pl.col("treatment") == "repaired", ~pl.col("row").is_in(standing.rows_with("trust")))
    )
    unlabelled = report.filter(~has_label & pl.col("kind").ne_missing("dropped"))["row"]
    keep[unlabelled.filter(~unlabelled.is_in(list(new[spec.target]))).to_numpy()] = False
    repairs = repairs.filter(
        pl.lit(pl.Series(keep)).gather("row"),
        (pl.col("column") != spec.target) | pl.any_horizontal(pl.col("number", "level").is_not_null()),
    )
    frame = corrected(repaired(table, repairs, spec), new, spec).frame().filter(keep)
    numbers = [column.name for column in table.info.columns if column.type == "number"]
    return self_explaining(
        frame.drop_nulls(spec.target) if spec.target else frame, numbers, spec.decimal or table.info.decimal
    )


def _judged_afresh(report: pl.DataFrame, trained: Standing, now: Standing) -> pl.Series:
    """Which rows of a report stand on no decision that has since been taken back."""
    actions = {row: verdict.action for row, verdict in now.verdicts.items()}
    rows = [row for row, verdict in trained.verdicts.items() if actions.get(row) != verdict.action]
    rows += [row for row in trained.corrections if trained.cells(row).keys() - now.cells(row).keys()]
    findings = [key for key in trained.findings if key not in now.findings]
    return report.select(~(pl.col("row").is_in(rows) | in_findings(findings))).to_series()


def merged_report(versions: Iterable[tuple[pl.DataFrame, Standing]], now: Standing) -> pl.DataFrame:
    """Each row from the first of one table's reports that judged it without a decision that has been taken back.

    A fit that was told a row's label says nothing of the label that the table has.
    """
    return pl.concat(_fresh_parts(versions, now), how="diagonal_relaxed")


def _fresh_parts(versions: Iterable[tuple[pl.DataFrame, Standing]], now: Standing) -> Iterator[pl.DataFrame]:
    wanted = None
    for whole, trained in versions:
        report = whole if wanted is None else whole.filter(pl.col("row").is_in(wanted))
        fresh = _judged_afresh(report, trained, now)
        yield report.filter(fresh)
        if not (wanted := report["row"].filter(~fresh).to_list()):
            return


def _treatment(decision: Decision) -> Treatment | None:
    """Stating a rule does to its rows what the rule says."""
    if decision.action != "repair":
        return "set_aside" if decision.action == "drop" else None
    rules = decision.rules or (decision.seen.rules if decision.seen else [])
    return "set_aside" if any(map(sets_aside, rules)) else "repaired"


def decided_parts(report: pl.DataFrame, standing: Standing) -> pl.DataFrame:
    """A line for each row and finding that it is in, treated as the review has decided."""
    parts = report.select("row", EVIDENCE).filter(pl.col(EVIDENCE).list.len() > 0).explode(EVIDENCE).unnest(EVIDENCE)
    parts = parts.with_columns(trusted=False)
    for key, decision in standing.findings.items():
        holds = (pl.col("finding") == key) & (pl.col("row").is_in(seen) if (seen := rows_seen(decision)) else True)
        parts = parts.with_columns(
            treatment=pl.when(holds).then(pl.lit(_treatment(decision), pl.String)).otherwise("treatment"),
            trusted=pl.col("trusted") | (holds & (decision.action == "trust")),
        )
    return parts
