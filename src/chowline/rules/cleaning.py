"""The one step that applies rules. Training, prediction, screening and cleaning all take it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from chowline.core.stored import stored
from chowline.rules.breaches import breach_of
from chowline.rules.columns import Breach, Columns, Spared
from chowline.rules.pairs import Paired
from chowline_schemas.rules import RULES, Determines, Keep, Rule

C = TypeVar("C", bound=Columns)


@dataclass(frozen=True)
class Step:
    rule: Rule
    finding: str | None = None  # the id of the finding that it came from

    @property
    def acts(self) -> bool:
        return self.rule.status != "offered" and not isinstance(self.rule, Keep)


@dataclass(frozen=True)
class Met(Generic[C]):
    """One rule on some rows, which are given as it found them and as it would leave them."""

    step: Step
    breach: Breach
    before: C

    @cached_property
    def after(self) -> C:
        return self.before.changed(self.breach.changes)


def apply_rules(steps: Iterable[Step], columns: C, spared: Spared | None = None) -> tuple[C, list[Met[C]]]:
    """In order, each on what the last one left. A rule is passed over if the rows lack one of its columns."""
    met = []
    for step in steps:
        if all(map(columns.has, step.rule.names)):
            if type(step.rule) is Determines:
                step = Step(Paired.learned(step.rule, columns), step.finding)
            breach = breach_of(step.rule, columns)
            met.append(Met(step, breach if spared is None else breach.sparing(spared), columns))
            columns = met[-1].after if step.acts else columns
    return columns, met


@stored("cleaning")
@dataclass(frozen=True)
class Cleaning:
    """A model's rules, the stated ones first."""

    written: tuple[dict[str, Any], ...] = ()
    findings: tuple[str | None, ...] = ()

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "Cleaning":
        return cls(tuple(each.rule.model_dump() for each in steps), tuple(each.finding for each in steps))

    @cached_property
    def steps(self) -> list[Step]:
        rules = (Paired(**each) if "pairs" in each else RULES.validate_python([each])[0] for each in self.written)
        return list(map(Step, rules, self.findings))

    @cached_property
    def acting(self) -> list[Step]:
        return [each for each in self.steps if each.acts]

    @property
    def rules(self) -> list[Rule]:
        return [each.rule.unpaired() if isinstance(each.rule, Paired) else each.rule for each in self.steps]
