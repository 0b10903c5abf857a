"""Which rows have a known mistake: a mixture of right rows and mistaken ones, fitted by EM.

A mistake divides one column by a factor, or exchanges two. Let T undo it, f be the density of right cells x given the
rest of the row, and π be the share of mistaken rows:

    P(mistake | row) = π f(Tx) |T′| / (π f(Tx) |T′| + (1 − π) f(x))

Here f is each column's own distribution, times a Student copula that ties their normal scores to each other and to a
regression on the rest of the row. The gain in log likelihood gives the odds. Rows above a half are named, and the rest
only ranked.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from chowline.core.matrix import Floats, Ints, Mask, blocks
from chowline.detection.batch import Batch
from chowline.detection.cells.marginal import Marginal, resolution, rounding
from chowline.detection.cells.sample import CellSample, zero_filled
from chowline.detection.cells.scores import NormalScores, normal_score
from chowline.detection.treatment import trust_of

ROUNDS = 8
REGRESSION_EVERY = 3  # rounds
DEGREES_OF_FREEDOM = 4
LEAST_VARIANCE = 0.05**2  # of a normal score, given the row
LEAST_MASS = 1e-15
MOST_SHARE = 0.4  # past this, the mistaken rows might as well be the right ones


@dataclass(frozen=True)
class Mixture:
    columns: Ints  # one or two of the dense matrix
    factor: float
    rerounded: float  # the share of wrong cells that were made from a value on the column's own steps
    step: float  # to which the cells are written
    share: float  # of rows with the mistake
    marginals: tuple[Marginal, ...]
    predictors: NormalScores
    slopes: Floats  # a column for each of `columns`; the last row is the intercept
    covariance: Floats  # of the residuals

    @classmethod
    def fit(
        cls, sample: CellSample, places: Ints, start: Floats, factor: float = 1.0, rerounded: float = 1.0
    ) -> tuple["Mixture", Floats]:
        """From a first guess at each row's chance of the mistake. Also gives the sample's log likelihood ratios."""
        present = ~np.isnan(sample.cells[:, places]).any(axis=1)
        cells, posteriors = sample.cells[np.ix_(present, places)], start[present]
        distinct = [np.unique(values, return_inverse=True) for values in cells.T]
        step = min(resolution(values) for values, _ in distinct)
        none, weights, ratios = np.zeros(0), np.zeros(len(start)), np.zeros(len(start))
        mixture = cls(sample.columns[places], factor, rerounded, step, 0.0, (), sample.normal_scores, none, none)
        scores = np.zeros((len(start), len(places)))
        for at in range(ROUNDS):
            weights[present] = right = np.maximum(trust_of(posteriors), 1e-6)
            marginals = tuple(Marginal.fit(values, np.bincount(index, right)) for values, index in distinct)
            share = float(np.clip(posteriors.mean(), 0.5 / len(cells), MOST_SHARE))
            mixture = replace(mixture, share=share, marginals=marginals)
            if at % REGRESSION_EVERY == 0:
                scores[present] = mixture._masses_and_scores(cells, step)[1]
                slopes, expected = sample.regression(scores, weights, places)
                mixture = replace(mixture, slopes=slopes, covariance=_covariance(scores - expected, weights))
            ratios[present] = mixture._log_ratios(cells, expected[present], np.isnan(sample.scores[present]))
            posteriors = mixture.posterior(ratios[present])
        return mixture, ratios

    def restored(self, cells: Floats) -> Floats:
        return cells[:, ::-1] / self.factor

    def posterior(self, log_ratios: Floats) -> Floats:
        return np.asarray(expit(log_ratios + logit(self.share)))

    def gain(self, log_ratios: Floats) -> float:
        """What the mistake adds to the log likelihood of the rows."""
        return float(np.logaddexp(np.log1p(-self.share), np.log(self.share) + log_ratios).sum())

    @np.errstate(all="ignore")  # values near the ends of the float range overflow, and then match nothing
    def posteriors(self, batch: Batch) -> Floats:
        """Of the mistake, for each row."""
        posteriors = np.zeros(len(batch))
        for part in blocks(len(batch), len(self.slopes)):
            dense, y = batch.x.dense[part], batch.y[part]
            cells = dense[:, self.columns].astype(float)
            (rows,) = self._admits(self.restored(cells)).nonzero()
            scores = self.predictors.of(dense[rows], y[rows])
            expected = zero_filled(scores) @ self.slopes[:-1] + self.slopes[-1]
            posteriors[part][rows] = self.posterior(self._log_ratios(cells[rows], expected, np.isnan(scores)))
        return posteriors

    def _admits(self, cells: Floats) -> Mask:
        return np.asarray(np.all([each.admits(at) for each, at in zip(self.marginals, cells.T, strict=True)], axis=0))

    def _log_ratios(self, cells: Floats, expected: Floats, missing: Mask) -> Floats:
        """How much likelier each row's cells are with the mistake than without."""
        # A missing predictor, such as a new row's label, adds its part to the variance.
        widening = 1 + (missing @ self.slopes[:-1] ** 2 / np.diag(self.covariance)).max(axis=1)
        precision, restored = np.linalg.inv(self.covariance), self.restored(cells)

        def log_density(values: Floats, factor: float) -> Floats:
            masses, scores = self._masses_and_scores(values, self.step / factor)
            if factor > 1:
                # A value measured in the smaller unit falls anywhere between the column's steps.
                masses += (1 - self.rerounded) * (self._masses_and_scores(values, self.step)[0] / factor - masses)
            distance = np.einsum("ij,ij->i", (scores - expected) @ precision, scores - expected) / widening
            copula = np.log1p((scores**2).sum(axis=1) / DEGREES_OF_FREEDOM) - np.log1p(distance / DEGREES_OF_FREEDOM)
            return np.asarray(np.log(masses).sum(axis=1) + (DEGREES_OF_FREEDOM + values.shape[1]) / 2 * copula)

        otherwise = log_density(cells, 1.0)
        if len(self.columns) == 1:  # a far cell may be junk, which no factor mends
            otherwise = np.fmax(otherwise, np.log(self.marginals[0].wild(cells[:, 0], self.step)))
        ratios = log_density(restored, self.factor) - otherwise
        # A mistake that changes nothing is none, and one that leaves an impossible value explains nothing.
        return np.where(self._admits(restored) & (restored != cells).any(axis=1), ratios, np.log(LEAST_MASS))

    def _masses_and_scores(self, cells: Floats, step: float) -> tuple[Floats, Floats]:
        margins = rounding(cells, step)
        parts = zip(self.marginals, (cells - margins).T, (cells + margins).T, strict=True)
        start, end = np.transpose([marginal.below(low, high) for marginal, low, high in parts], (1, 2, 0))
        return np.maximum(end - start, LEAST_MASS), normal_score((start + end) / 2)


def _covariance(residuals: Floats, weights: Floats) -> Floats:
    """Student's estimate, which the residuals' own tails do not inflate."""
    width = residuals.shape[1]
    covariance, floor = np.eye(width), LEAST_VARIANCE * np.eye(width)
    for _ in range(ROUNDS):
        distance = np.einsum("ij,ij->i", residuals @ np.linalg.inv(covariance), residuals)
        pull = weights / (DEGREES_OF_FREEDOM + distance)
        covariance = (residuals.T * pull) @ residuals / pull.sum() + floor
    return covariance
