"""The rows that contradict a robust linear model, and how they lie: alone, in pockets, or as near-duplicates."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.core.problem import Problem
from chowline.detection.labels.exceptions import find_exceptions, under_any
from chowline.detection.labels.near_duplicates import cluster_sizes
from chowline.detection.labels.noise import Noise
from chowline.detection.labels.pockets import MOST_POCKET_ROWS, Pockets
from chowline.detection.labels.projection import fit_projection
from chowline.detection.labels.robust_linear import fit_robust_linear
from chowline.hypotheses.sample import Sample

LINEAR_ROWS = 6000  # the robust linear model is fitted to this many; a 1% cluster still has 60 among them
ROWS_A_CLASS = 100
WHOLE_LEVEL = 0.9  # the share of a level's rows that are suspects, where the model has merely left the level out
FEWEST_LEVEL_ROWS = 3


@dataclass(frozen=True)
class Suspects:
    bad: Floats  # the chance that each label is wrong, if the truth is about linear
    scores: Floats  # calibrated, on the noise model's scale
    expected: Floats  # the class number or value that those scores stand for
    exceptions: Mask  # rows under a short rule, which not even `threat="adversary"` sets aside
    pockets: Pockets
    cluster_size: Ints  # for a suspect among far more near-duplicates than chance gives, how many they are

    @classmethod
    def find(cls, problem: Problem, sample: Sample, noise: Noise, usable: Mask, rng: np.random.Generator) -> "Suspects":
        """`sample` holds every row, standardised, with the labels that `noise` has."""
        fitted = subsample(sample, usable, LINEAR_ROWS, rng)
        few = sample.x[fitted]
        project = fit_projection(few, rng)
        fit = fit_robust_linear(project(few), noise[fitted], sample.classes, rng)
        scores, weighing = fit.scores, fit.weighing
        if len(fitted) < len(sample):
            scores = sample.x.by_blocks(lambda block: fit.model.scores(Matrix(project(block))))
            scores[fitted], doubt = fit.scores, np.full(len(sample), weighing.bad.mean())
            for _ in range(3):
                weighing = noise.judge(scores, doubt * usable, weighing.inverse_temperature)
                doubt = weighing.bad

        exceptions = np.zeros(len(sample), bool)
        may_be_strict = problem.spec.sets_groups_aside or problem.checked.any()
        has_room = problem.spec.hypothesis != "linear" or not sample.classes  # a linear boundary has none for them
        if may_be_strict and has_room:
            rules = find_exceptions(few.dense, weighing.bad[fitted] > 0.5, noise.unremarkable(fit.scores))
            exceptions = under_any(rules, sample.x.dense)
        bad = noise.confirm(scores, weighing) * usable
        bad[_in_levels_left_out(problem, usable & (weighing.bad > 0.5), usable)] = 0
        suspect = bad > 0.5
        pockets = Pockets.find(
            sample, scores, suspect, subsample(sample, usable, MOST_POCKET_ROWS, rng), problem.spec.seed
        )
        clusters = cluster_sizes(sample.x, suspect, rng)
        return cls(bad, scores * weighing.inverse_temperature, noise.expected(scores), exceptions, pockets, clusters)


def subsample(sample: Sample, usable: Mask, size: int, rng: np.random.Generator) -> Ints:
    """About `size` of the usable rows at random, and more where a class would have too few."""
    rows = np.flatnonzero(usable)
    if len(rows) <= size:
        return rows
    chance = np.full(len(rows), size / len(rows))
    if sample.classes:
        labels = sample.y[rows].astype(np.intp)
        chance = np.maximum(chance, ROWS_A_CLASS / np.bincount(labels)[labels])
    return rows[rng.random(len(rows)) < chance]


def _in_levels_left_out(problem: Problem, suspect: Mask, usable: Mask) -> Mask:
    """The rows of each level that is nearly all suspects. Its own weight fits them, once they are let back in."""
    found, split = np.zeros(len(suspect), bool), problem.x.dense.shape[1]
    if np.count_nonzero(suspect) < FEWEST_LEVEL_ROWS:
        return found
    own = problem.x[suspect]
    is_level = np.isin(np.arange(own.width), problem.levels)
    if not problem.classes:  # the user may have made the indicators
        is_level[:split] |= np.all((own.dense == 0) | (own.dense == 1), axis=0)
    counts = Matrix((own.dense == 1) * 1.0, own.sparse).transposed_times(np.ones((len(own), 1)))[:, 0]
    (columns,) = np.nonzero(is_level & (counts >= FEWEST_LEVEL_ROWS))
    for column in columns.tolist():
        members = problem.x.column(column) == 1
        if counts[column] >= WHOLE_LEVEL * np.count_nonzero(members & usable):
            found |= members
    return found
