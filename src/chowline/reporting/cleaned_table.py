"""The table as it should have been: repaired, corrected and relabelled, and without the rows that are beyond that."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from chowline.reporting.row_evidence import EVIDENCE, in_findings
from chowline.review.corrections import corrected, repaired
from chowline.review.standing import Standing
from chowline.tables.editing import self_explaining
from chowline.tables.table import Table
from chowline_schemas.training import TrainingSpec

_TREATMENTS = {"trust": None, "drop": "set_aside", "repair": "repaired"}


def cleaned_table(table: Table, report: pl.DataFrame, spec: TrainingSpec) -> pl.DataFrame:
    """Rows keep their order, and cells their notation. A row's own decision beats its finding's, and that the report.

    A row that `report` lacks has been judged by no fit, and is kept only on a person's word.
    """
    standing = Standing.of(spec)
    report = _with_findings_decided(report, standing)
    keep = np.zeros(table.info.rows, bool)
    keep[report.filter(~_is_set_aside())["row"].to_numpy()] = True
    repairs = report.select("row", "repairs").explode("repairs").drop_nulls().unnest("repairs")
    repairs = repairs.filter(~pl.col("row").is_in(standing.rows_with("trust")))

    new = standing.cells_by_column()
    new[spec.target] = dict(standing.labels())
    set_aside = report.filter(_is_set_aside() & pl.col("row").is_in(standing.rows()))
    for row, kind, columns in set_aside.select("row", "kind", "columns").iter_rows():
        faulty = set(columns).difference(standing.cells(row), [spec.target] * (row in new[spec.target]))
        if kind == "broken_cell" and row in new[spec.target]:  # a new label does not vouch for a broken cell
            for name in faulty:
                new.setdefault(name, {})[row] = None
        keep[row] = kind == "broken_cell" and not faulty
    for row, verdict in standing.verdicts.items():
        keep[row] = verdict.action != "drop"
    keep[report.filter(pl.col("label").is_null())["row"].to_numpy()] = False
    keep[list(new[spec.target])] = True

    frame = corrected(repaired(table, repairs, spec), new, spec).frame().filter(keep).drop_nulls(spec.target)
    numbers = [column.name for column in table.info.columns if column.type == "number"]
    return self_explaining(frame, numbers, spec.decimal or table.info.decimal)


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


def _is_set_aside() -> pl.Expr:
    return (pl.col("flagged") & (pl.col("repairs").list.len() == 0)) | pl.col("kind").eq_missing("dropped")


def _with_findings_decided(report: pl.DataFrame, standing: Standing) -> pl.DataFrame:
    """`flagged` and `repairs` as they are once the decided findings are treated as decided."""
    if not standing.findings:
        return report
    decided = {key: _TREATMENTS[each.action] for key, each in standing.findings.items()}
    treatment = pl.col("finding").replace_strict(decided, default=pl.col("treatment"), return_dtype=pl.String)
    parts = report.filter(in_findings(list(decided))).select("row", EVIDENCE).explode(EVIDENCE).unnest(EVIDENCE)
    set_aside = (pl.col("treatment") == "set_aside").any()
    made = pl.col("repairs").filter((pl.col("treatment") == "repaired") & ~set_aside).explode().drop_nulls()
    return report.update(
        parts.with_columns(treatment=treatment).group_by("row").agg(flagged=set_aside, repairs=made), on="row"
    )
