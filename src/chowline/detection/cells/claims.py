"""One scale for what detectors claim about cells, and the two thresholds that decide what is done.

A claim's `odds` are the log odds of a fault against the likeliest honest account of the same cells.
`python -m benchmarks.quality.thresholds` shows what each threshold does to public tables.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from chowline.core.matrix import Floats, Ints
from chowline.core.phrases import count, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.wording import cell_reasons, listed
from chowline.detection.evidence import Evidence
from chowline.detection.plots import histogram
from chowline.detection.rule_evidence import DOUBTFUL, repairs_of
from chowline.rules.cleaning import Step, apply_rules
from chowline.rules.columns import Breach
from chowline_schemas.findings import FindingKind, Plot, Treatment
from chowline_schemas.rules import Missing, Range, Rule

OFFER, APPLY = -2.2, 4.6  # one chance in 10, and 99 in 100
USUAL_SHARE = 0.1  # a fault seldom strikes more of the rows, so each row of a larger offer is less likely to be wrong
MOST_APART = 3  # like claims on more columns than this are one finding
CELLS_SPELT_OUT = 3


class Located(NamedTuple):
    breach: Breach
    reasons: Sequence[str]  # for each of its rows
    chances: Floats | None = None  # that each row of the batch has the fault, where that is more than yes or no
    plot: Plot | None = None  # where the column's histogram would not show it


@dataclass(frozen=True)
class Claim:
    kind: FindingKind
    key: str
    column: str
    odds: float
    says: Callable[[str, bool], str]  # of one column or several, and whether it is sure
    support: str
    rule: Rule | None = None  # that picks out the cells
    locate: Callable[[Batch], Located] | None = None  # where no rule can, or none is sure to
    detail: str = ""  # follows the count of rows
    because: str = ""  # follows each cell, in its row's reason
    repaired: str = ""  # what was done if it is applied, and if not, where the usual words do not fit
    kept: str = ""

    @property
    def is_applied(self) -> bool:
        return self.odds > APPLY

    def located(self, batch: Batch) -> Located:
        if self.locate is not None:
            return self.locate(batch)
        assert self.rule is not None
        _, met = apply_rules([Step(self.rule)], batch.rows)
        return Located(met[0].breach, cell_reasons(met[0].breach, batch.rows, self.because))


def as_offer(odds: float) -> float:
    """For a kind of evidence that honest tables give too, however strong it is."""
    return min(odds, 0.0)


@dataclass(frozen=True)
class Claims(ABC):
    """A detector that only says what it claims."""

    claims: tuple[Claim, ...]

    @staticmethod
    @abstractmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterable[Claim]: ...

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> Self:
        with np.errstate(all="ignore"):  # values near the ends of the float range overflow, and then match nothing
            return cls(tuple(each for each in cls.search(batch, rng) if each.odds > OFFER))

    def score(self, batch: Batch) -> list[Evidence]:
        alike: dict[object, list[tuple[Claim, Located]]] = defaultdict(list)
        for claim in self.claims:
            found = claim.located(batch)
            if found.chances is not None or (len(found.breach.rows) and _is_news(claim, found.breach, batch)):
                is_alone = claim.column == batch.target or claim.kind == "swapped_columns"
                key = claim.kind, claim.key, claim.is_applied, claim.rule is None, claim.column * is_alone
                alike[key].append((claim, found))
        return [_evidence(part, batch) for group in alike.values() for part in _gathered(group)]


def _is_news(claim: Claim, breach: Breach, batch: Batch) -> bool:
    """Cells that are already on offer are not offered again, nor those of rows that were set aside."""
    named = [own for name in breach.columns for own in batch.offered.get(name, ())]
    return (
        claim.is_applied
        or np.isin(breach.rows, np.concatenate([np.flatnonzero(batch.trust == 0), *named])).mean() < 0.9
    )


def _gathered(group: list[tuple[Claim, Located]]) -> Iterator[list[tuple[Claim, Located]]]:
    """Those with no rows stay apart: they only rank."""
    named = [each for each in group if len(each[1].breach.rows)]
    if len({claim.column for claim, _ in named}) > MOST_APART:
        yield named
        group = [each for each in group if not len(each[1].breach.rows)]
    yield from ([each] for each in group)


def _evidence(group: list[tuple[Claim, Located]], batch: Batch) -> Evidence:
    (first, found), breaches = group[0], [each.breach for _, each in group]
    rows = np.unique(np.concatenate([each.rows for each in breaches]))
    subjects = list(dict.fromkeys(each.column for each, _ in group))
    repairs, is_sure = repairs_of(breaches, batch.rows, rows), first.is_applied
    treatment: Treatment = (
        ("repaired" if repairs and first.column != batch.target else "set_aside") if is_sure else "disputed"
    )
    subject, where = quote(first.column) if len(group) == 1 else count(len(subjects), "column"), count(len(rows), "row")
    chance = float(expit(min(each.odds for each, _ in group)))
    if not is_sure:
        chance = DOUBTFUL * chance ** (1 / 8) * min(1, USUAL_SHARE * len(batch) / max(1, len(rows)))
    doubts = None if found.chances is None else chance * np.max([each.chances for _, each in group], axis=0)  # type: ignore[arg-type]
    reasons, named = (found.reasons, None) if len(group) == 1 else _by_row([each for _, each in group], rows)
    detail = first.detail if len(group) == 1 else f": {listed(subjects)}"
    if len(group) > 1 and first.detail.startswith(":"):  # one column's examples stand for all
        detail += f". In {quote(first.column)}{first.detail}"
    plot = found.plot
    if first.column in batch.number_names and len(found.breach.columns) == 1:
        plot = histogram(first.column, batch.rows.measures(first.column), found.breach.rows, "these rows")
    return Evidence(
        kind=first.kind,
        key=first.key,
        columns=tuple(dict.fromkeys(name for each in breaches for name in each.columns)),
        treatment="noted" if first.kind == "unlikely_cell" else treatment,
        rows=rows,
        suspicion=np.full(len(rows), chance) if doubts is None else doubts[rows],
        text=f"{first.says(subject, is_sure)} in {where}{detail}.",
        action=(first.repaired if is_sure else first.kept) or _action(first.rule, treatment),
        support=first.support,
        reasons=reasons,
        named=named,
        repairs=repairs,
        rules=tuple(each.rule for each, _ in group if each.rule),
        doubts=doubts,
        plot=plot,
    )


def _action(rule: Rule | None, treatment: Treatment) -> str:
    if treatment == "repaired" and isinstance(rule, Missing | Range):
        return "The rows were learned from, with those cells blank."
    if treatment == "repaired":
        return "The cells were repaired, and the rows learned from."
    return "The rows were set aside." if treatment == "set_aside" else "Kept, since they could be right."


def _by_row(found: list[Located], rows: Ints) -> tuple[list[str], list[tuple[str, ...]]]:
    """Each row's reason, and the columns that it is about."""
    said: dict[int, dict[tuple[str, ...], str]] = {row: {} for row in rows.tolist()}
    for breach, reasons, *_ in found:
        for row, reason in zip(breach.rows.tolist(), reasons, strict=True):
            said[row].setdefault(breach.columns, reason)
    named = [tuple(dict.fromkeys(name for names in own for name in names)) for own in said.values()]
    return [_joined(own) for own in said.values()], named


def _joined(reasons: dict[tuple[str, ...], str]) -> str:
    rest = [names[0] for names in reasons][CELLS_SPELT_OUT:]
    return ". ".join([*list(reasons.values())[:CELLS_SPELT_OUT], *[f"So too {listed(rest)}"] * bool(rest)])
