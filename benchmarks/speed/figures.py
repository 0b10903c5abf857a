"""A measurement beside its reference, and the clocks that make them."""

import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import psutil

_LINE = "{:<62}{:>10}{:>11}  {:<8}{:<22}{:>7}"
HEADING = _LINE.format("", "measured", "reference", "unit", "the reference is", "ratio")
LEAST_SECONDS = 0.3  # Linux counts another process's time in hundredths of a second


@dataclass(frozen=True)
class Figure:
    what: str
    measured: float
    reference: float
    unit: str
    against: str

    def __str__(self) -> str:
        amounts = (f"{amount:,.0f}" if amount >= 100 else f"{amount:.3g}" for amount in (self.measured, self.reference))
        ratio = f"{self.measured / self.reference:.2f}" if self.reference else ""
        return _LINE.format(self.what, *amounts, self.unit, self.against, ratio)


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def cpu_of(processes: list[psutil.Process]) -> float:
    """The seconds that they have used, with those of their children that have ended."""
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def cpu_seconds(action: Callable[[], object]) -> float:
    """For one call, in this process and all that descend from it. A quick action is repeated."""
    before, used, calls = _cpu_of_family(), 0.0, 0
    while used < LEAST_SECONDS:
        for _ in range(more := max(1, 2 * calls)):
            action()
        used, calls = _cpu_of_family() - before, calls + more
    return used / calls


def _cpu_of_family() -> float:
    return cpu_of([this := psutil.Process(), *this.children(recursive=True)])


def in_turns(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Each measure's median. They take turns, so that a slow spell of the machine falls on all of them."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*results, strict=True)]
