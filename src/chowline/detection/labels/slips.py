"""Targets with a slipped decimal point, or in another unit.

A mixture over the factors 10^±1 to 10^±3, and one common conversion, is fitted by expectation-maximisation. It must
gain 12 nats over an honest law that may have long tails, a second mode and a habit of rounding large values, and a
second mode with a place, spread and rounding of its own must not fit better by 8.
"""

from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, Ints, evenly
from chowline.core.phrases import count, figure, quote, roughly
from chowline.core.problem import Problem
from chowline.core.result import Predictor
from chowline.detection.batch import Batch
from chowline.detection.cells.conversions import UNEVEN
from chowline.detection.evidence import Evidence, Repair
from chowline.detection.labels.factor_mixture import FactorMixture
from chowline.detection.plots import label_plot
from chowline.hypotheses.scaled import Scaled
from chowline.selection.ensemble import Ensemble
from chowline.selection.splits import SplitPlan
from chowline.selection.standardise import standardised
from chowline_schemas.learning import LearningSpec

POWERS = 10.0 ** np.array([-3, -2, -1, 1, 2, 3])
CONVERSIONS = np.array(list(UNEVEN))
FEWEST_SIZED = 50
QUICK_ROWS, MOST_ROWS = 3000, 10_000
HINT, EVIDENCE = 4.0, 12.0  # in nats: to look again with trees, and to convict
OWN_MODE = 8.0  # in nats: what a second mode's place, spread and rounding seldom gain by chance
FEWEST_SLIPPED = 1.5  # one row shows no pattern
MOST_SLIPPED = 0.25
EITHER_SIGN = 0.02  # the share of the values on each side of zero, in a target that crosses it
NEARBY = 1.05  # a conversion must fit better than factors this much off
FEWEST_HEAPED, HEAPED = 10, 4.0  # rows at one value, and how many times commoner it is than its original
LARGEST = 1e100

_SPEC = LearningSpec(loss="huber")


@dataclass(frozen=True)
class Slips:
    logarithm: Predictor | None = None  # predicts log|y|
    law: FactorMixture | None = None
    certain: bool = True  # otherwise the repair is only offered

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Slips":
        rows = _sized(batch)
        if batch.classes is not None or len(rows) < FEWEST_SIZED or len(np.unique(batch.y[rows[:MOST_ROWS]])) < 10:
            return cls()
        # A quick model finds whether there is anything to explain; a flexible one, whether the columns explain it.
        for names, most, needed in ((["linear"], QUICK_ROWS, HINT), (["additive", "trees"], MOST_ROWS, EVIDENCE)):
            few = rows[evenly(len(rows), most)]
            y = batch.y[few]
            problem = replace(Problem.of(batch.x[few], np.log(abs(y)), 0, _SPEC), indicators=batch.indicators)
            scaling, sample = standardised(problem, problem.weights)
            plan = SplitPlan.covering(sample.y, 0, None, 0)
            ensemble = Ensemble.fit(sample, plan, _SPEC, names)
            residuals = sample.y - ensemble.scores[:, 0]
            law, gain = _best_law(y, residuals)
            if gain < needed:
                return cls()
        law = law.bounded(y, residuals)
        posteriors = law.posteriors(y, residuals)
        if not FEWEST_SLIPPED <= posteriors.sum() <= MOST_SLIPPED * len(y) or _is_a_heap(y, posteriors, law):
            return cls()
        is_traced = law.is_traced(posteriors)
        by_shape = replace(law, step=0.0, zeros=np.ones_like(law.zeros))
        if (law if is_traced else by_shape).gain_of_a_mode(y, residuals) > OWN_MODE:
            return cls()
        repaired = replace(sample, y=sample.y - np.log(law.factors) @ posteriors)
        return cls(Scaled(scaling, ensemble.refit(repaired, plan, _SPEC)), law, is_traced)

    def score(self, batch: Batch) -> list[Evidence]:
        if self.logarithm is None or self.law is None or not len(rows := _sized(batch)):
            return []
        y, logs = batch.y[rows], batch.x[rows].by_blocks(self.logarithm.scores)[:, 0]
        posteriors = self.law.posteriors(y, np.log(abs(y)) - logs)
        doubts, expected = np.zeros(len(batch)), batch.y.copy()
        doubts[rows] = 0.999 * posteriors.sum(axis=0)
        expected[rows] = np.sign(y) * np.exp(logs.clip(None, np.log(LARGEST)))
        slipped = doubts[rows] > 0.5
        rows, factors = rows[slipped], self.law.factors[posteriors.argmax(axis=0)[slipped]]
        repaired = np.array([float(f"{value:.12g}") for value in batch.y[rows] / factors])
        name, sizes = quote(batch.target), _times(np.unique(factors))
        facts = zip(batch.y[rows].tolist(), expected[rows].tolist(), repaired.tolist(), strict=True)
        evidence = Evidence(
            kind="wrong_unit",
            key="",
            columns=(batch.target,),
            treatment="repaired" if self.certain else "disputed",
            rows=rows,
            suspicion=doubts[rows],
            text=f"{name} {'is' if self.certain else 'may be'} {sizes} in {count(len(rows), 'row')}.",
            action="Each was scaled back, and learned from."
            if self.certain
            else "Kept, since a second kind of row would look the same. A review can scale them back.",
            support="Beside what their other cells predict, these values are off by just that factor, as a slipped "
            "decimal point or another unit would make them. A long tail would thin out steadily instead.",
            reasons=[
                f"{name} is {figure(value)}; the other rows suggest about {roughly(likely)}, "
                f"so it {'was read as' if self.certain else 'may be'} {figure(read)}"
                for value, likely, read in facts
            ],
            repairs=(Repair(batch.target, repaired),),
            suggested=repaired,
            doubts=doubts,
            plot=label_plot(batch, expected, rows),
        )
        return [evidence]


def _sized(batch: Batch) -> Ints:
    return np.flatnonzero((abs(batch.y) > 1 / LARGEST) & (abs(batch.y) < LARGEST) & (batch.trust > 0.5))


def _best_law(y: Floats, residuals: Floats) -> tuple[FactorMixture, float]:
    """Also its gain in log-likelihood over a table with no slips."""
    honest, baseline = FactorMixture.fit(y, residuals, np.empty(0))
    # A difference or a balance honestly comes as near to zero as it likes.
    least = 1 if min(np.mean(y < 0), np.mean(y > 0)) > EITHER_SIGN else 0
    powers, conversions = (each[each > least] for each in (POWERS, np.append(CONVERSIONS, 1 / CONVERSIONS)))
    law, best = FactorMixture.fit(y, residuals, powers)
    shifts = np.log(conversions)
    width = honest.scales.mean()
    is_near = abs(residuals - honest.centre - shifts[:, None]) < width
    piled = np.count_nonzero(is_near, axis=1) * (abs(shifts) > 4 * width)
    if piled.max() > 5:
        factors = np.exp(shifts[piled.argmax()]) * np.array([1, NEARBY, 1 / NEARBY])
        exact, *nearby = (FactorMixture.fit(y, residuals, np.append(powers, factor)) for factor in factors)
        if exact[1] > max(best + EVIDENCE, *(likelihood for _, likelihood in nearby)):
            law, best = exact
    if best - baseline > HINT:  # slips must also explain the table as well as any habit of rounding does
        _, rounded = FactorMixture.fit(y, residuals, np.empty(0), any_rounding=True)
        baseline = max(baseline, rounded - EVIDENCE)
    return law, best - baseline


def _is_a_heap(y: Floats, posteriors: Floats, law: FactorMixture) -> bool:
    """Slips copy the usual values. Suspects that mostly hold one value, which is a copy of no usual one, are a heap."""
    slipped = posteriors.sum(axis=0) > 0.5
    values, counts = np.unique(y[slipped], return_counts=True)
    if counts.max(initial=0) < max(FEWEST_HEAPED, counts.sum() / 2):
        return False
    heap = values[counts.argmax()]
    factor = law.factors[posteriors[:, y == heap].sum(axis=1).argmax()]
    is_original = abs(y[~slipped] * factor - heap) <= law.step + 1e-6 * abs(heap)
    return bool(is_original.sum() < counts.max() / HEAPED)


def _times(factors: Floats) -> str:
    sides = ((factors[factors > 1], "large"), (1 / factors[factors < 1][::-1], "small"))
    said = [f"{' or '.join(map(roughly, sizes.tolist()))} times too {side}" for sizes, side in sides if len(sizes)]
    return ", or ".join(said)
