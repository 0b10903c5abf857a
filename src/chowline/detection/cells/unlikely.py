"""A value that the row's other cells rule out, in a column that they predict closely. It is never changed."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from chowline.core.matrix import Floats, Ints, blocks
from chowline.core.phrases import count, figure, quote, roughly
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import OFFER
from chowline.detection.cells.sample import CellSample, zero_filled
from chowline.detection.cells.scores import NormalScores
from chowline.detection.evidence import Evidence
from chowline.detection.rule_evidence import DOUBTFUL

FEWEST_FOR_TAILS = 100
TAIL = 0.97  # the quantile of the residuals that sets their scale
WIDEST_TAIL = 0.7  # in normal scores; a column with wider residuals rules nothing out
NARROWEST_TAIL = 0.25
THIN_TAIL, TAIL_VARIANCE = 2.0, 0.25  # past this score, ranks say little about distances
MOST_TIED = 0.2  # ranks say as little in a column with this share of one value
EVEN_RATIO = 8.0  # a residual this many times the tail's is as likely wrong as right
STEEPNESS = 4  # the honest density falls as this power of the residual


@dataclass(frozen=True)
class UnlikelyCells:
    predictors: NormalScores | None  # of the features alone: a wrong label is no reason to doubt a cell
    places: Ints  # among the predictors, the columns that are checked
    slopes: Floats  # that give each one's residual; the last row is the intercept
    tails: Floats

    @classmethod
    @np.errstate(all="ignore")  # values near the ends of the float range overflow
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "UnlikelyCells":
        sample = CellSample.of(batch, rng).without_labels()
        own = np.arange(sample.measurements if len(batch) >= FEWEST_FOR_TAILS else 0)
        if not len(own):
            return cls(None, own, np.zeros(0), np.zeros(0))
        sizes = np.sort(abs(sample.residuals(sample.scores[:, own])), axis=0)
        tails = sizes[(TAIL * (~np.isnan(sizes)).sum(axis=0)).astype(np.intp), own]
        ordered, tied = np.sort(sample.cells[:, own], axis=0), int(MOST_TIED * len(sample.y))
        places = own[(tails < WIDEST_TAIL) & ~(ordered[tied:] == ordered[:-tied]).any(axis=0)]
        slopes = sample.precision[:, places] / sample.precision[places, places]
        return cls(sample.normal_scores, places, slopes, np.maximum(tails[places], NARROWEST_TAIL))

    @np.errstate(all="ignore")
    def score(self, batch: Batch) -> list[Evidence]:
        if self.predictors is None or not len(self.places):
            return []
        worst, ratios, expected = np.zeros(len(batch), np.intp), *np.zeros((2, len(batch)))
        for part in blocks(len(batch), len(self.slopes)):
            scores = self.predictors.of(batch.x.dense[part], batch.y[part])[:, : len(self.predictors.columns)]
            slopes = self.slopes[: scores.shape[1]]
            own, ends = scores[:, self.places], self.predictors.scores[self.places]
            fits = np.clip(zero_filled(own) - zero_filled(scores) @ slopes - self.slopes[-1], ends[:, 0], ends[:, -1])
            # A missing cell adds to the variance of each residual that it enters, and so does one in a thin tail.
            unsure = np.isnan(scores) + TAIL_VARIANCE * (abs(scores) > THIN_TAIL)
            sizes = zero_filled(abs(own - fits)) / np.sqrt(self.tails**2 + unsure @ slopes**2)
            each, worst[part] = np.arange(len(sizes)), sizes.argmax(axis=1)
            ratios[part] = sizes[each, worst[part]]
            expected[part] = fits[each, worst[part]]
        odds = STEEPNESS * np.log(ratios / EVEN_RATIO)
        doubts = DOUBTFUL * expit(odds - OFFER)  # a rare but true row looks the same, so none is flagged
        (unlikely,) = ((odds > OFFER) & (batch.trust > 0)).nonzero()
        return [
            self._evidence(batch, at, unlikely[worst[unlikely] == at], expected, doubts)
            for at in np.unique(worst[unlikely]).tolist() or [0]
        ]

    def _evidence(self, batch: Batch, at: int, rows: Ints, expected: Floats, doubts: Floats) -> Evidence:
        assert self.predictors is not None
        place, columns = self.places[at], self.predictors.columns
        weights = abs(self.slopes[: len(columns), at]) * (np.arange(len(columns)) != place)
        name, other = batch.encoder.name_of(columns[place]), batch.encoder.name_of(columns[weights.argmax()])
        likely = np.interp(expected[rows], self.predictors.scores[place], self.predictors.knots[place])
        return Evidence(
            kind="unlikely_cell",
            key="unlikely",
            columns=(name, other),
            treatment="noted",
            rows=rows,
            suspicion=doubts[rows],
            text=f"{quote(name)} does not fit the rest of its row in {count(len(rows), 'row')}.",
            action="Kept: the rows may be rare but true, or another of their cells may be the wrong one.",
            support=f"The other columns, above all {quote(other)}, predict {quote(name)} closely. Here they miss by "
            f"over {EVEN_RATIO * np.exp(OFFER / STEEPNESS):.1f} times as much as in {TAIL:.0%} of the rows.",
            reasons=[
                f"{quote(name)} is {figure(value)}; its other cells suggest about {roughly(guess)}"
                for value, guess in zip(batch.x.dense[rows, columns[place]].tolist(), likely.tolist(), strict=True)
            ],
            doubts=doubts,
        )
