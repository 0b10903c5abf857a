"""Where a new row's label contradicts the model: whether the label is at fault, or a cell, or neither."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, evenly
from chowline.core.phrases import count, figure, quote, roughly
from chowline.core.result import Predictor
from chowline.detection.batch import Batch
from chowline.detection.cells.conversions import FACTORS, IS_TEN, TEN_PREFERENCE, describe
from chowline.detection.evidence import Evidence
from chowline.detection.inspection import Inspection
from chowline.detection.labels.new_labels import NewClasses, NewValues
from chowline.detection.new_rows import without_flagged_labels

Judge = NewClasses | NewValues

SUSPICION = 0.9
FEWEST_CONVERTED = 3
LEAST_SHARE = 0.1  # of the contradicted labels, which a conversion must put right
ODD = 3.0  # nats by which a cell is likelier once converted
MOST_OF_THEM = 0.7
MOST_SUSPECTS = 200
MOST_TRIED, FACTORS_A_COLUMN = 30, 6
LEAST_LOG_DENSITY = -12.0

_EITHER_WAY = np.concatenate([FACTORS, 1 / FACTORS])
_PREFERENCE = TEN_PREFERENCE * np.tile(IS_TEN, 2)
_CELL_FAULTS = ("broken_cell", "missing_code", "swapped_columns", "wrong_unit")


@dataclass(frozen=True)
class Blame:
    judge: Judge
    predictor: Predictor
    usual: dict[int, Floats]  # quantiles of training's cells, for the dense columns that may be in another unit
    grown: Mask | None  # if the classes' shares have drifted, those that are commoner now

    def assign(self, inspection: Inspection, far: Sequence[Evidence]) -> list[Evidence]:
        """All the evidence. `far` is on cells that are far out of range and in no other finding."""
        batch = without_flagged_labels(inspection)
        assert batch.scores is not None
        y = np.where(batch.trust > 0.5, batch.y, np.nan)
        suspects = self.judge.suspicion(y, batch.scores) > 0.5
        evidence = [_convicted(each, suspects) for each in inspection.evidence]
        while unit := self._other_unit(replace(batch, y=y), suspects, ~_in_cell_faults(evidence, len(y))):
            evidence.append(unit)
        explained = _in_cell_faults(evidence, len(y))
        evidence += [_convicted(each, suspects) for each in far if not explained[each.rows].all()]
        y[_in_cell_faults(evidence, len(y))] = np.nan
        if isinstance(self.judge, NewClasses) and self.grown is not None:
            is_honest_rise = not self.judge.flips_from(self.grown, y, batch.scores)
            y[np.isin(y, np.flatnonzero(self.grown & is_honest_rise))] = np.nan
        return evidence + self.judge.score(replace(batch, y=y))

    def _other_unit(self, batch: Batch, suspects: Mask, among: Mask) -> Evidence | None:
        """One conversion of one column that makes the cells of some suspects more usual, and their labels right."""
        if not (suspects := suspects & among).any():
            return None
        rows = np.flatnonzero(suspects)
        found = self._conversions(batch, rows[evenly(len(rows), MOST_SUSPECTS)], among & ~suspects)
        if (best := max(found, default=None)) is None:
            return None
        _, column, factor, least_gain = best
        gains = _gains(batch.x.dense[:, column], self.usual[column], np.array([factor]))[0]
        own = among & ~suspects & _stand_out(gains)
        own[rows] = (gains[rows] > least_gain) & self._agrees(batch, rows, column, factor)
        return _unit_evidence(batch, np.flatnonzero(own), column, factor)

    def _conversions(self, batch: Batch, rows: Ints, others: Mask) -> Iterator[tuple[float, int, float, float]]:
        """Each one's strength, column and factor, and the least gain with which one of the suspect `rows` has it."""
        tried: list[tuple[float, int, int]] = []
        for column, usual in self.usual.items():
            gains = _gains(batch.x.dense[rows, column], usual, _EITHER_WAY)
            totals = gains.clip(0).sum(axis=1) + _PREFERENCE * (gains > ODD).any(axis=1)
            tried += [(totals[at], column, at) for at in np.argsort(-totals)[:FACTORS_A_COLUMN] if totals[at]]
        for _, column, at in sorted(tried, reverse=True)[:MOST_TRIED]:
            gains = _gains(batch.x.dense[:, column], self.usual[column], _EITHER_WAY[[at]])[0]
            right = rows[self._agrees(batch, rows, column, _EITHER_WAY[at])]
            # Any large change can turn a class, but to land on a number is telling in itself.
            lands = batch.classes is None and len(right) >= MOST_OF_THEM * len(rows) and gains[right].sum() > ODD
            least_gain = -np.inf if lands else ODD
            own, alike = gains[right][gains[right] > least_gain], gains[others & _stand_out(gains)]
            if len(own) >= LEAST_SHARE * len(rows) and len(own) + len(alike) >= FEWEST_CONVERTED:
                strength = (own + ODD).sum() + alike.sum() + _PREFERENCE[at]
                yield float(strength), column, float(_EITHER_WAY[at]), least_gain

    def _agrees(self, batch: Batch, rows: Ints, column: int, factor: float) -> Mask:
        x = batch.x[rows]
        x.dense[:, column] /= factor
        return self.judge.agrees(batch.y[rows], self.predictor.scores(x))


def _in_cell_faults(evidence: Sequence[Evidence], rows: int) -> Mask:
    found = np.zeros(rows, bool)
    for each in evidence:
        found[each.rows] |= each.kind in _CELL_FAULTS
    return found


def _convicted(evidence: Evidence, suspects: Mask) -> Evidence:
    """A doubtful cell is flagged where the label is at odds with it too."""
    own = suspects[evidence.rows] & ~evidence.flagged
    if evidence.kind not in _CELL_FAULTS or not own.any():
        return evidence
    suspicion = np.where(
        evidence.flagged, evidence.suspicion, np.where(own, SUSPICION, evidence.suspicion.clip(0, 0.5))
    )
    return replace(evidence, treatment="set_aside", suspicion=suspicion, action="Flagged where the label disagrees.")


def _gains(cells: Floats, usual: Floats, factors: Floats) -> Floats:
    """Factors × cells: how much likelier a cell's size is once divided, in nats. A blank or a 0 gains nothing."""
    points = np.log(abs(usual))
    width = max(0.15 * float(np.ptp(np.quantile(points, [0.25, 0.75]))), 0.02)
    grid = np.linspace(points.min() - 12 * width, points.max() + 12 * width, 256)
    density = np.log(np.exp(-abs(grid[:, None] - points) / width).mean(axis=1) + np.exp(LEAST_LOG_DENSITY))
    logs = np.log(np.where(abs(cells) > 0, abs(cells), np.nan))
    converted, written = (np.interp(each, grid, density) for each in (logs - np.log(factors)[:, None], logs))
    return np.asarray(np.nan_to_num(converted - written))


def _stand_out(gains: Floats) -> Mask:
    """Of n honest cells, at most about one gains log n."""
    return np.asarray(gains > max(ODD, np.log(len(gains))))


def _unit_evidence(batch: Batch, rows: Ints, column: int, factor: float) -> Evidence:
    name = batch.number_names[column]
    size = f"about {roughly(float(f'{max(factor, 1 / factor):.2g}'))} times too {'large' if factor > 1 else 'small'}"
    return Evidence(
        kind="wrong_unit",
        key=f"{factor:.4g}",
        columns=(name,),
        treatment="set_aside",
        rows=rows,
        suspicion=np.full(len(rows), SUSPICION),
        text=f"{quote(name)} is {size} in {count(len(rows), 'row')}, as with {describe(factor)}.",
        action="Flagged.",
        support="Once converted, these cells are more usual, and labels that looked wrong agree with them.",
        reasons=[
            f"{quote(name)} is {figure(cell)}, which looks {size}" for cell in batch.x.dense[rows, column].tolist()
        ],
    )
