"""Fits, findings and metrics in a few lines of text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from chowline.core.phrases import count, quote, roughly
from chowline_schemas.evaluation import METRICS, Evaluation
from chowline_schemas.findings import Finding
from chowline_schemas.summary import Metrics, ModelSummary

SHOWN_ROWS = 5
SHOWN_FINDINGS = 8
SHOWN_CLASSES = 20
HARD_HIT = 0.2  # of a class's rows

WHEN_ADVERSARY = (
    "A disputed group is kept, since true exceptions look the same; if someone may have planted rows in this table, "
    "train with --threat adversary to set such groups aside."
)


def describe(summary: ModelSummary, findings: Sequence[Finding], suspects: list[dict[str, Any]]) -> Iterator[str]:
    if summary.caution:
        yield from (summary.caution, "")
    yield f"Flagged {summary.flagged:,} of {count(summary.rows, 'row')} ({summary.flagged / summary.rows:.1%})"
    yield from finding_lines(findings, with_actions=True)
    if unlabelled := summary.reasons.get("no_label"):
        yield f"  - No label in {count(unlabelled, 'row')}. Left out."
    if dropped := summary.reasons.get("dropped"):
        yield f"  - Dropped {count(dropped, 'row')} in review."
    if any(finding.kind == "disputed_group" and finding.treatment == "disputed" for finding in findings):
        yield WHEN_ADVERSARY
    if summary.chow is not None and summary.rounds:
        yield f"The spectral filter ran for {count(len(summary.rounds), 'round')}."
    yield from suspect_lines(suspects)
    yield ""
    if not summary.target:
        yield "With no --target, this cleans and screens new rows, and predicts nothing."
        return
    what = f"{len(summary.classes):,} classes" if summary.classes else f"its {summary.predicts}"
    yield f"Predicts {quote(summary.target)} ({what}) from {count(len(summary.columns), 'column')}."
    yield summary.choice
    if summary.metrics:
        yield from _metrics(summary.metrics)
        yield from positive_lines(summary.metrics.held_out)


def finding_lines(findings: Sequence[Finding], with_actions: bool) -> Iterator[str]:
    for finding in findings[:SHOWN_FINDINGS]:
        yield f"  - {finding.text.rstrip('.')}."
        if with_actions:
            yield f"    {finding.action}"
        if hit := [each for each in finding.by_class or () if each.share >= HARD_HIT and each.rows > 1]:
            shares = (f"{each.share:.0%} of {quote(each.label)} ({count(each.rows, 'row')})" for each in hit[:5])
            yield f"    That is {', '.join(shares)}."
    if len(findings) > SHOWN_FINDINGS:
        yield f"  And {len(findings) - SHOWN_FINDINGS:,} more, which --json lists."


def suspect_lines(suspects: list[dict[str, Any]]) -> Iterator[str]:
    if suspects:
        yield from ("", "Most suspect (rows count from 0)")
    for row in suspects:
        known_as = "" if row.get("id") is None else f"{quote(row['id'])}: "
        yield f"  {row['row']:>7}  {known_as}{row['reason']}"


def _metrics(metrics: Metrics) -> Iterator[str]:
    kept = metrics.trusted_rows
    columns = {"held out": kept.robust, "plain fit": kept.plain, "test table": metrics.test and metrics.test.metrics}
    yield from ("", *filter(None, [metrics.text]))
    yield from metric_table({title: figures for title, figures in columns.items() if figures})


def metric_table(columns: Mapping[str, Mapping[str, float]]) -> Iterator[str]:
    yield " " * 20 + "".join(f"{heading:>13}" for heading in columns)
    for name, definition in METRICS.items():
        if any(name in figures for figures in columns.values()):
            cells = (_written(figures.get(name), definition.percent) for figures in columns.values())
            yield f"  {definition.title:<18}" + "".join(f"{cell:>13}" for cell in cells)


def positive_lines(evaluation: Evaluation | None) -> Iterator[str]:
    if evaluation is not None and evaluation.positive_class is not None:
        yield f"Average precision is that of {quote(evaluation.positive_class)}."


def class_table(evaluation: Evaluation) -> Iterator[str]:
    if not evaluation.by_class:
        return
    yield from positive_lines(evaluation)
    yield from ("", f"{'rows':>10}{'precision':>11}{'recall':>9}  class")
    for each in sorted(evaluation.by_class, key=lambda each: -each.rows)[:SHOWN_CLASSES]:
        precision, recall = _written(each.precision, True), _written(each.recall, True)
        yield f"{each.rows:>10,}{precision:>11}{recall:>9}  {quote(each.label)}"


def _written(value: float | None, percent: bool) -> str:
    return "-" if value is None else f"{value:.1%}" if percent else roughly(value)
