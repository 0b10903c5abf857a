"""What people have said of a table, applied before anything is learned from it: their rules, and their decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Mask
from chowline.core.phrases import count, quote_some
from chowline.core.review import Review
from chowline.detection.evidence import Evidence, Repair
from chowline.detection.rule_evidence import rule_evidence
from chowline.detection.vouching import Vouched
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.encoding.readers import TableReaders
from chowline.encoding.rows.base import TrainingRows
from chowline.rules.checking import check_rules
from chowline.rules.cleaning import Step, apply_rules
from chowline.rules.columns import MEASURED, Change, cells_at
from chowline.rules.lists import gist, rejected_by
from chowline_schemas.findings import Treatment
from chowline_schemas.review import Decision, Seen
from chowline_schemas.rules import Keep
from chowline_schemas.tables import ColumnType
from chowline_schemas.training import TrainingSpec

_DECIDED: dict[str, tuple[Treatment, str]] = {
    "trust": ("noted", "Trusted in review."),
    "drop": ("set_aside", "Dropped in review."),
    "repair": ("repaired", "Repaired in review."),
}


@dataclass(frozen=True)
class Stated:
    """All of it counts the table's rows."""

    rows: CleanedRows
    review: Review
    steps: list[Step]
    evidence: list[Evidence]  # on what the rules met, and on the decided findings
    vouched: Vouched
    warnings: list[str]

    @property
    def set_aside(self) -> Mask:
        aside = np.zeros(len(self.rows), bool)
        for each in self.evidence:
            aside[each.rows] |= each.treatment == "set_aside"
        return aside


def state(
    given: TrainingRows,
    types: Mapping[str, ColumnType],
    spec: TrainingSpec,
    review: Review,
    uncorrected: Sequence[Change] = (),
) -> Stated:
    """A row's own decision beats a rule, and both beat a decision on a finding that it is in."""
    readers, positions = TableReaders(given, types, spec.day_first), {name: at for at, name in enumerate(given.names)}
    rows = CleanedRows(given, readers, positions, uncorrected=tuple(uncorrected))
    own = Vouched(np.isin(np.arange(len(rows)), review.trusted)).with_cells([spec.target], review.relabelled)
    for name, corrected in review.corrected.items():
        own = own.with_cells([name], corrected)

    steps = stated_steps(spec, review.findings, types)
    rows, met = apply_rules(steps, rows, own)
    evidence, vouched = list(rule_evidence(met)), own.with_rules(met, spec.target)
    for decision in review.findings:
        if (seen := decision.seen) is not None and not rules_of(decision):
            evidence.append(found := _decided(decision, seen, rows, own, spec.target))
            rows = rows.changed([Change(each.column, found.rows, each.values) for each in found.repairs])
            vouch = vouched.with_trust if decision.action == "trust" else vouched.with_finding
            vouched = vouch(seen.kind, seen.columns, found.rows, spec.target)
    lacking = sorted(
        {name for each in review.findings for rule in rules_of(each) for name in rule.rule.names} - {*types}
    )
    warnings = [f"The review has rules for columns that this table lacks: {quote_some(lacking)}."] * bool(lacking)
    return Stated(rows, review, [each.step for each in met], evidence, vouched, warnings)


def stated_steps(spec: TrainingSpec, decisions: Sequence[Decision], types: Mapping[str, ColumnType]) -> list[Step]:
    """The spec's stated rules, and then any others that decisions state or reject. Refuses any that cannot work."""
    decided = [step for each in decisions for step in rules_of(each) if all(map(types.__contains__, step.rule.names))]
    said = [step.rule.content for step in decided]
    own = [rule for rule in spec.rules if rule.status == "stated"]
    placed = [decided[said.index(rule.content)] if rule.content in said else Step(rule) for rule in own]
    rejected = set(map(gist, rejected_by(step.rule for step in decided)))  # a decision is the later word
    steps = [step for step in placed + [s for s in decided if s not in placed] if gist(step.rule) not in rejected]
    check_rules([step.rule for step in steps], types, spec.target)
    return steps


def rules_of(decision: Decision) -> list[Step]:
    """Where a person gave other limits, the cells that only the finding's own would have changed are right."""
    found = [] if decision.seen is None else [each for each in decision.seen.rules if not isinstance(each, Keep)]
    rejected = [Keep(rule=each.with_status("stated").model_copy(update={"by": None}), by=decision.by) for each in found]
    if decision.action == "trust":
        return [Step(each, decision.finding) for each in rejected]
    accepted = (decision.rules or found) if decision.action == "repair" else []
    steps = [
        Step(each.model_copy(update={"status": "stated", "by": decision.by}), decision.finding) for each in accepted
    ]
    said = [each.content for each in accepted]
    return steps + [Step(each) for each in rejected if accepted and each.rule and each.rule.content not in said]


def _decided(decision: Decision, seen: Seen, rows: CleanedRows, own: Vouched, target: str) -> Evidence:
    """It holds on the rows that the person saw, and on no others."""
    held = np.array(seen.rows, np.intp)
    is_open = (held < len(rows)) & ~np.isin(
        held, np.flatnonzero(own(target) if decision.action == "drop" else own.whole)
    )
    held, (treatment, action) = held[is_open], _DECIDED[decision.action]
    repairs = []
    for name, cells in seen.repairs.items() if decision.action == "repair" else ():
        if rows.has(name):
            new, is_own = np.array(cells, object)[is_open], own(name)[held]
            new[is_own] = np.array(cells_at(rows, name, held[is_own]), object)
            is_measured = rows.type_of(name) in MEASURED and not any(isinstance(cell, str) for cell in new)
            repairs.append(Repair(name, new.astype(float) if is_measured else new.tolist()))
    return Evidence(
        kind=seen.kind,
        key="",
        columns=tuple(seen.columns),
        treatment=treatment,
        rows=held,
        suspicion=np.full(len(held), float(treatment != "noted")),
        text=seen.text + f" This table has {count(len(held), 'such row')}." * (len(held) != len(seen.rows)),
        action=action,
        support="A person said so.",
        reasons=action.removesuffix(".").lower(),
        repairs=tuple(repairs),
        rules=tuple(seen.rules),
        known_id=decision.finding,
    )
