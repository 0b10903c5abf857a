"""Why a row was flagged, in words that a person can act on."""

from collections import defaultdict
from dataclasses import dataclass

from chowline.core.phrases import figure, quote, quote_some, roughly
from chowline.core.result import Reason
from chowline.learning.table_fit import TableFit
from chowline.tables.cells.dates import write_date
from chowline_schemas.report import ReasonKind

KINDS: dict[int, ReasonKind] = {
    Reason.BROKEN_CELL: "broken_cell",
    Reason.PLANTED_GROUP: "planted_group",
    Reason.WRONG_LABEL: "wrong_label",
    Reason.OUTLIER: "outlier",
}
NO_LABEL = "has no label"
DROPPED = "dropped in review"
CELLS_SPELT_OUT = 3


@dataclass(frozen=True)
class Explanations:
    """One entry for each row that the learner flagged, in order."""

    kinds: list[ReasonKind]
    reasons: list[str]
    columns: list[list[str]]


def explain(fit: TableFit) -> Explanations:
    audit, classes = fit.learned.audit, fit.target.classes
    (rows,) = audit.flagged.nonzero()
    broken = _broken_cells(fit)
    names = [quote(label) for label in classes or ()]
    explained = Explanations([], [], [])
    facts = (rows, audit.reason[rows], audit.expected[rows], audit.group_size[rows], fit.target.y[fit.used[rows]])
    for row, reason, expected, group, label in zip(*(fact.tolist() for fact in facts), strict=True):
        cells = broken.get(row, {})
        if reason == Reason.BROKEN_CELL and cells:
            words = _join(cells)
        elif reason == Reason.PLANTED_GROUP:
            words = f"one of {group:,} near-identical rows that contradict the rest"
        elif reason != Reason.WRONG_LABEL:
            words = "its values are unlike those of the other rows"
        elif classes is None:
            words = f"{quote(fit.target.name)} is {figure(label)}; the other rows suggest about {roughly(expected)}"
        else:
            words = "label looks wrong" + (f": likely {names[int(expected)]}" if expected != label else "")
        explained.kinds.append(KINDS[reason])
        explained.reasons.append(words)
        explained.columns.append(list(cells) or ([fit.target.name] if reason == Reason.WRONG_LABEL else []))
    return explained


def _broken_cells(fit: TableFit) -> dict[int, dict[str, str]]:
    """For each row, a sentence on each of its broken table columns."""
    cells, encoder = fit.learned.audit.cells, fit.pipeline.encoder
    labels, sources = encoder.layout.labels, encoder.layout.sources.tolist()
    dates = {column.name for column in fit.columns if column.type == "date"}
    found: dict[int, dict[str, str]] = defaultdict(dict)
    facts = (cells.rows, cells.columns, fit.broken_values, cells.low, cells.high)
    for row, column, value, low, high in zip(*(fact.tolist() for fact in facts), strict=True):
        label, name = labels[column], encoder.columns[sources[column]]
        if name not in found[row]:
            write = write_date if label in dates else figure
            others = write(low) if low == high else f"{write(low)} to {write(high)}"
            found[row][name] = f"{quote(label)} is {write(value)}; other rows are {others}"
    return found


def _join(cells: dict[str, str]) -> str:
    names, sentences = list(cells), list(cells.values())
    if rest := names[CELLS_SPELT_OUT:]:
        sentences[CELLS_SPELT_OUT:] = [f"Also out of range: {quote_some(rest, 10)}"]
    return ". ".join(sentences)
