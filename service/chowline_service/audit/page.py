"""A table's findings as one HTML page. It runs no script and asks for no other file, so it can be sent to anyone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from chowline.core.phrases import count, figure, quote
from chowline.model import Model
from chowline.reporting.row_evidence import EVIDENCE
from chowline_schemas.findings import ClassCount, Finding
from chowline_schemas.summary import ModelSummary
from chowline_service.audit.markup import Child, Element, el, prose
from chowline_service.audit.plot import draw

EXAMPLE_ROWS = 3
EXAMPLE_COLUMNS = 6
SHOWN_CLASSES = 6
LONGEST_CELL = 80

ReadCells = Callable[[list[int]], list[dict[str, Any]]]

_STYLES = [
    Path(__file__).parents[1] / "console/styles" / f"{name}.css" for name in ("base", "controls", "charts", "findings")
]
_NOT_CHECKED = "The search for bad rows was switched off, so this table was not checked."
_HEAD = (
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)


def audit_page(name: str, model: Model, report: pl.LazyFrame, read_cells: ReadCells | None, *, filtered: bool) -> bytes:
    """`read_cells` gives the table's rows by number. Without it, the examples have reasons but no cells."""
    findings, summary = model.findings(), model.summary
    examples = _examples(report, read_cells) if findings else {}
    telling = [summary.target, *(model.insights.importance if model.insights else ())]
    title = f"Audit of {name}"
    body = el(
        "main.stack.audit",
        el("header.stack.tight", el("h1", title), el("p", _overview(summary, findings) if filtered else _NOT_CHECKED)),
        el("p.warnings", el("span", prose(summary.caution))) if summary.caution else None,
        _contents(findings) if len(findings) > 1 else None,
        [_finding(at, each, examples.get(each.id, []), telling) for at, each in enumerate(findings, 1)],
        _notes(notes) if (notes := summary.warnings[bool(summary.caution) :]) else None,
        el("p.note", "Made by Chowline, which changed nothing in the file. Rows count from 0, without the header."),
    )
    styles = "".join(path.read_text(encoding="utf-8") for path in _STYLES)
    head = f"{_HEAD}{el('title', title).html()}<style>{styles}</style>"
    page = f'<!doctype html><html lang="en"><head>{head}</head><body>{body.html()}</body></html>\n'
    return page.encode(errors="replace")  # a file's name may hold bytes that are not text


def _examples(report: pl.LazyFrame, read_cells: ReadCells | None) -> dict[str, list[dict[str, Any]]]:
    """Each finding's most suspect rows. Those whose reason is about that finding come first."""
    parts = report.filter(pl.col("finding").is_not_null()).explode(EVIDENCE)
    parts = parts.with_columns(example_of=pl.col(EVIDENCE).struct["finding"])
    parts = parts.sort(pl.col("example_of") != pl.col("finding"), maintain_order=True)
    rows = parts.filter(pl.int_range(pl.len()).over("example_of") < EXAMPLE_ROWS).collect().to_dicts()
    cells = read_cells([row["row"] for row in rows]) if read_cells else [{}] * len(rows)
    examples: dict[str, list[dict[str, Any]]] = {}
    for row, own in zip(rows, cells, strict=True):
        examples.setdefault(row["example_of"], []).append(row | {"cells": own})
    return examples


def _overview(summary: ModelSummary, findings: Sequence[Finding]) -> Child:
    how = f" by learning to predict {quote(summary.target)}" if summary.target else ""
    checked = prose(f"{count(summary.rows, 'row')} were checked{how}. ")
    if not findings:
        return [checked, "Nothing was found wrong."]
    flagged = f"{count(summary.flagged, 'row')} ({summary.flagged / summary.rows:.1%})"
    return [
        checked,
        el("strong", count(len(findings), "finding")),
        f". Flagged as probably wrong{', or as having no label' if summary.target else ''}: {flagged}.",
    ]


def _badge(finding: Finding) -> Element:
    return el("span.badge", finding.treatment.replace("_", " ").capitalize(), data_treatment=finding.treatment)


def _contents(findings: Sequence[Finding]) -> Element:
    items = [
        el("li", _badge(each), el("a", prose(each.text), href=f"#finding-{at}")) for at, each in enumerate(findings, 1)
    ]
    return el("nav.card", el("h2", "The most consequential first"), el("ol.contents", items))


def _finding(number: int, finding: Finding, examples: list[dict[str, Any]], telling: list[str]) -> Element:
    words = el(
        "div.stack.tight",
        el("p", _badge(finding)),
        el("h3", prose(finding.text)),
        el("p", prose(finding.action)),
        el("p.note", prose(finding.evidence)),
        _by_class(finding.by_class) if finding.by_class else None,
    )
    plot = draw(finding.plot) if finding.plot else None
    rows = _example_table(examples, [*finding.columns, *telling]) if examples else None
    return el("article.card.finding", words, plot, rows, id=f"finding-{number}")


def _by_class(counts: Sequence[ClassCount]) -> Element:
    shown = sorted(counts, key=lambda each: -each.share)[:SHOWN_CLASSES]
    items = [
        el("li", el("code", each.label), f" {count(each.rows, 'row')}, {each.share:.1%} of the class") for each in shown
    ]
    rest = len(counts) - len(shown)
    return el("ul.classes.note", items, el("li", f"and {rest:,} more") if rest else None)


def _example_table(examples: list[dict[str, Any]], telling: list[str]) -> Element:
    """The cells at fault, and then as many of the `telling` columns as there is room for."""
    at_fault = [name for row in examples for name in row["columns"]]
    names = [name for name in dict.fromkeys([*at_fault, *telling]) if name in examples[0]["cells"]][:EXAMPLE_COLUMNS]
    headings = ["Row", *["Id"] * ("id" in examples[0]), *names]

    def lines(row: dict[str, Any]) -> Element:
        cells = [el("td.at-fault" if name in row["columns"] else "td", _cell(row["cells"][name])) for name in names]
        known_as = el("td", _cell(row["id"])) if "id" in row else None
        reason = el("td.note", el("p.reason", prose(row["reason"] or "")), colspan=len(headings))
        return el("tbody", el("tr", el("td", str(row["row"])), known_as, cells), el("tr", reason))

    head = el("thead", el("tr", [el("th", name) for name in headings]))
    return el("div.sideways", el("table.table.samples", head, map(lines, examples)))


def _cell(value: object) -> Element:
    if value is None:
        return el("span.note", "blank")
    text = figure(value) if isinstance(value, float) and value.is_integer() else str(value)
    return el("bdi", text if len(text) <= LONGEST_CELL else f"{text[: LONGEST_CELL - 1]}…")


def _notes(warnings: Sequence[str]) -> Element:
    return el("section.card", el("h2", "Other notes"), el("ul.points", [el("li", prose(each)) for each in warnings]))
