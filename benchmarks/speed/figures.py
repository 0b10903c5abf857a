"""A measurement beside its reference, and the clock that makes most of them."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

_LINE = "{:<58}{:>10}{:>11}  {:<7}{:<24}{:>7}  {}"
HEADING = _LINE.format("", "measured", "reference", "unit", "the reference is", "ratio", "goal")


@dataclass(frozen=True)
class Figure:
    """The goals, if any, are for the ratio of `measured` to `reference`."""

    what: str
    measured: float
    reference: float
    unit: str
    against: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def ratio(self) -> float:
        return self.measured / self.reference

    @property
    def is_short(self) -> bool:
        too_low = self.at_least is not None and self.ratio < self.at_least
        return too_low or (self.at_most is not None and self.ratio > self.at_most)

    def __str__(self) -> str:
        goals = [f"{sign} {goal:g}" for sign, goal in ((">=", self.at_least), ("<=", self.at_most)) if goal is not None]
        verdict = f"{' '.join(goals):<8}{'SHORT' if self.is_short else 'met'}" if goals else ""
        amounts = (f"{amount:,.0f}" if amount >= 100 else f"{amount:.3g}" for amount in (self.measured, self.reference))
        return _LINE.format(self.what, *amounts, self.unit, self.against, f"{self.ratio:.2f}", verdict).rstrip()


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def in_turns(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Each measure's median. They take turns, so that a slow spell of the machine falls on all of them."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*results, strict=True)]
