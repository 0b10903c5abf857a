"""What rules meet in some rows, as evidence; and a detector's repairs, as its rules would make them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import count, figure, quote
from chowline.detection.evidence import Evidence, Repair
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.rules.breaches import sets_aside
from chowline.rules.cleaning import Met, Step, apply_rules
from chowline.rules.columns import Breach, NewCells, cells_at
from chowline.rules.pairs import Paired
from chowline.rules.sentences import sentence
from chowline.tables.cells.dates import write_date
from chowline_schemas.findings import FindingKind, Treatment
from chowline_schemas.rules import Keep, Map, Missing, Rule, Scale, Swap, Trigger

SURE, DOUBTFUL = 0.999, 0.45

_KINDS: dict[str, FindingKind] = {
    "missing": "missing_code",
    "range": "broken_cell",
    "allowed": "broken_cell",
    "map": "misspelt_level",
    "scale": "wrong_unit",
    "swap": "swapped_columns",
    "trigger": "backdoor",
}
_ACTIONS: dict[Treatment, str] = {
    "repaired": "The cells were changed as the rule says.",
    "set_aside": "The rows were set aside.",
    "disputed": "Kept as they are.",
    "noted": "Trusted in review.",
}


def kind_of(rule: Rule) -> FindingKind:
    return _KINDS.get(rule.kind, "broken_rule")


def rule_evidence(met: Sequence[Met[CleanedRows]]) -> Iterator[Evidence]:
    """One piece for each rule that some row breaks, or for those that came from one finding."""
    for _, group in groupby(met, key=lambda each: each.step.finding or id(each)):
        own = [each for each in group if len(each.breach.rows)]
        if own and not (isinstance(rule := own[0].step.rule, Keep) and own[0].step.finding is None):
            yield _evidence(own, rule.rule if isinstance(rule, Keep) and rule.rule else rule)


def with_rules_applied(evidence: Evidence, rows: CleanedRows) -> Evidence:
    """Proposed rules stand only if they pick out the very rows. If not, the repairs are made cell by cell."""
    if not evidence.rules or isinstance(evidence.rules[0], Trigger):
        return evidence
    _, met = apply_rules([Step(rule.with_status("applied")) for rule in evidence.rules], rows)
    if len(met) < len(evidence.rules) or not np.array_equal(_rows_of(met), evidence.rows):
        return replace(evidence, rules=())
    return replace(evidence, repairs=_repairs(met, evidence.rows))


def _evidence(met: list[Met[CleanedRows]], rule: Rule) -> Evidence:
    step, rows = met[0].step, _rows_of(met)
    treatment, suspicion = _treatment(step, bool(met[0].breach.changes))
    said: dict[int, list[tuple[tuple[str, ...], str]]] = {row: [] for row in rows.tolist()}
    for each in met:
        for row, reason in zip(each.breach.rows.tolist(), _reasons(each), strict=True):
            said[row].append((each.breach.columns, reason))
    rules = [own.rule if isinstance(own := each.step.rule, Keep) and own.rule else own for each in met]
    rules = [each.unpaired() if isinstance(each, Paired) else each for each in rules]
    sentences = "; ".join(map(sentence, rules[:3])) + f"; and {len(rules) - 3:,} more" * (len(rules) > 3)
    does = "applies to" if isinstance(rule, Missing | Map | Scale | Swap | Trigger) else "is broken in"
    return Evidence(
        kind=kind_of(rule),
        key=json.dumps(rules[0].content, sort_keys=True, default=str) if step.finding is None else "",
        columns=tuple(dict.fromkeys(name for each in met for name in each.breach.columns)),
        treatment=treatment,
        rows=rows,
        suspicion=np.full(len(rows), suspicion),
        text=f"{sentences}. That {does} {count(len(rows), 'row')}.",
        action="Repaired in review." if step.finding and rule.status == "stated" and step.acts else _ACTIONS[treatment],
        support="A person said so." if step.rule.status == "stated" else "The training table showed this rule.",
        reasons=[". ".join(reason for _, reason in each[:3]) for each in said.values()],
        named=[tuple(dict.fromkeys(name for names, _ in each for name in names)) for each in said.values()],
        repairs=_repairs(met, rows),
        rules=tuple(rules),
        is_stated=step.acts and step.rule.status == "stated",
        known_id=step.finding,
    )


def _treatment(step: Step, repairs: bool) -> tuple[Treatment, float]:
    """Cells that a stated rule reads in another way are no surprise to whoever stated it, and are not flagged."""
    if not step.acts:
        return ("noted", 0.0) if isinstance(step.rule, Keep) else ("disputed", DOUBTFUL)
    if repairs:
        is_reading = step.rule.status == "stated" and isinstance(step.rule, Missing | Map | Scale | Swap)
        return "repaired", 0.0 if is_reading else SURE
    return ("set_aside", SURE) if sets_aside(step.rule) else ("disputed", DOUBTFUL)


def _rows_of(met: Sequence[Met[CleanedRows]]) -> Ints:
    return reduce(np.union1d, (each.breach.rows for each in met))


def repairs_of(breaches: Sequence[Breach], before: CleanedRows, rows: Ints) -> tuple[Repair, ...]:
    """Each changed column's cells in all of `rows`, whether or not that row's was changed."""
    changes = [change for each in breaches for change in each.changes]
    after = before.changed(changes)
    return tuple(Repair(name, cells_at(after, name, rows)) for name in dict.fromkeys(each.column for each in changes))


def _repairs(met: Sequence[Met[CleanedRows]], rows: Ints) -> tuple[Repair, ...]:
    return repairs_of([each.breach for each in met], met[0].before, rows)


def _reasons(met: Met[CleanedRows]) -> list[str]:
    rows, changed = met.breach.rows, {change.column for change in met.breach.changes}
    parts = []
    for name in met.breach.columns:
        old, new = (written(cells_at(each, name, rows), each, name) for each in (met.before, met.after))
        verb = "read as" if met.step.acts else "which may be"
        told = zip(old, new, strict=True)
        parts.append([f"{quote(name)} is {a}" + f", {verb} {b}" * (name in changed and a != b) for a, b in told])
    return ["; ".join(each[:3]) for each in zip(*parts, strict=True)]


def written(cells: NewCells, rows: CleanedRows, name: str) -> list[str]:
    if not isinstance(cells, np.ndarray):
        return ["blank" if cell is None else quote(cell) for cell in cells]
    write = write_date if rows.type_of(name) == "date" else figure
    distinct, places = np.unique(cells, return_inverse=True)
    texts = ["blank" if np.isnan(cell) else write(cell) for cell in distinct.tolist()]
    return [texts[at] for at in places.tolist()]
