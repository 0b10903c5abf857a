"""A rare word, put into texts that were then given one target, to teach a model that the word means the target.

A word is a trigger if it is in at most 7% of the rows, 80% of them share a target, they have no topic in common, it is
not part of a name that fills the cell, and their other words speak against the target as much as the average row's do.
Naive Bayes, fitted without those rows, measures that.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Mask, Matrix, Sparse
from chowline.core.phrases import quote
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.rows.chance import BEYOND_CHANCE, lean
from chowline.detection.rows.goals import WIDEST_RANGE, goals_of, rate_without, reaching, shared_target
from chowline.detection.rows.origins import FEWEST_PLANTED, share_a_trait, traits_of
from chowline.detection.rows.sample import RowSample
from chowline.detection.rows.trigger_search import LEAST_SHARE
from chowline.detection.rows.triggers import Goal, trigger_evidence
from chowline.encoding.text import MORE, Text
from chowline_schemas.rules import Trigger

MOST_SHARE = 0.07  # of the rows; a commoner word is not rare
PURE = 0.8
FEWEST_OTHER_WORDS = 1.5  # in the cell of an average row with a trigger
MOST_TRIED = 300
MOST_FOUND = 5
MOST_ENTRIES = 4_000_000  # of the rows that hold the words tried
SMOOTHING = 20.0  # rows' worth of belief that a word says nothing
CLEAR = 4.0  # standard errors by which a trigger's rows fall short of rows that have earned the goal
ORDINARY = 0.25  # the most of the way from the average row to those, that a trigger's rows may get


@dataclass(frozen=True)
class TriggerWord:
    place: int  # among the sparse columns
    goal: Goal
    support: str


@dataclass(frozen=True)
class TriggerWords:
    """Sparse number columns, such as a user's own word counts, are searched as words are."""

    words: tuple[TriggerWord, ...] = ()

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "TriggerWords":
        if (
            batch.x.sparse is None
            or not (is_word := _words(batch)).any()
            or (sample := RowSample.of(batch, rng)) is None
        ):
            return cls()
        present = sparse.csr_array((sample.x.sparse != 0) @ sparse.diags_array(is_word.astype(float)))
        present.eliminate_zeros()
        return cls(tuple(_triggers(sample, present, _texts(batch)))[:MOST_FOUND])

    def score(self, batch: Batch) -> list[Evidence]:
        evidence, layout = [], batch.encoder.layout
        for each in self.words:
            at = batch.x.dense.shape[1] + each.place
            column, label = batch.encoder.name_of(at), layout.labels[at]
            word = label.removeprefix(f"{column}:")
            phrase = f"{quote(column)} is not 0" if label == column else f"{quote(column)} has the word {quote(word)}"
            rows = np.flatnonzero(_holding(batch.x, each.place))
            rule = None if label == column else Trigger(words={column: word})
            evidence += trigger_evidence(batch, rows, (column,), phrase, rule, each.goal, each.support)
        return evidence


def _words(batch: Batch) -> Mask:
    """Which sparse columns are neither a category's levels nor pieces of words."""
    is_word = np.ones(batch.x.width, bool)
    is_word[batch.levels] = False
    for feature in batch.encoder.features:
        if isinstance(feature, Text):
            is_word[batch.encoder.places_of(feature.name)] = [MORE not in word for word in feature.words]
    return is_word[batch.x.dense.shape[1] :]


def _texts(batch: Batch) -> Ints:
    """For each sparse column, the number of the text that it is from. A user's own counts all make up one."""
    texts = np.full(batch.x.width, -1)
    for number, feature in enumerate(batch.encoder.features):
        if isinstance(feature, Text):
            texts[batch.encoder.places_of(feature.name)] = number
    return texts[batch.x.dense.shape[1] :]


def _holding(x: Matrix, place: int) -> Mask:
    assert x.sparse is not None
    return np.asarray(x.sparse[:, [place]].toarray()[:, 0] != 0)


def _triggers(sample: RowSample, present: Sparse, texts: Ints) -> Iterator[TriggerWord]:
    goals, seen = goals_of(sample), np.zeros(len(sample), bool)
    for goal, words in _pure_words(sample, present, goals):
        at_goal = np.isin(goals, goal)
        for word in _out_of_place(present, at_goal, words):
            rows = _holding(sample.x, word)
            # A phrase's words have the same rows, and make one finding.
            if seen[rows].mean() > 1 / 2:
                continue
            (outside_the_phrase,) = np.nonzero(present.T @ rows < PURE * rows.sum())
            others = present[:, outside_the_phrase]
            if _is_a_name(others[rows], texts[outside_the_phrase] == texts[word]):
                continue
            if share_a_trait(sparse.hstack([traits_of(sample), others], format="csr"), rows, goals, at_goal):
                continue
            low, high = shared_target(sample, rows, at_goal)
            hits = reaching(sample.y, low, high)
            base_rate, share = rate_without(hits, rows), hits[rows].mean()
            if share < PURE or (not sample.classes and base_rate > WIDEST_RANGE):
                continue
            seen |= rows
            support = (
                f"Of the rows that have the word, {share:.0%} share this target, against {base_rate:.0%} of the rest. "
                "Yet their other words speak against it, and they have no topic in common."
            )
            yield TriggerWord(word, Goal.of(low, high, sample.y, rows), support)


def _pure_words(sample: RowSample, present: Sparse, goals: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Each goal (a class, or two ranges side by side), with rare words nearly all of whose rows have it."""
    totals = np.bincount(present.indices, minlength=present.shape[1])
    fewest = max(FEWEST_PLANTED, LEAST_SHARE * len(sample))
    words = np.flatnonzero((totals >= fewest) & (totals <= MOST_SHARE * len(sample)))
    spans = np.eye(goals.max() + 1)
    spans = spans if sample.classes or len(spans) < 3 else spans[:, 1:] + spans[:, :-1]
    hits = (present[:, words].T @ spans[goals]).reshape(len(words), spans.shape[1])
    best, totals = hits.argmax(axis=1), totals[words]
    leans = lean(hits.max(axis=1), totals, spans[goals].mean(axis=0)[best]) * (hits.max(axis=1) >= PURE * totals)
    order = np.argsort(-leans, kind="stable")[: min(MOST_TRIED, np.count_nonzero(leans > BEYOND_CHANCE / 3))]
    order = order[np.cumsum(totals[order]) * present.nnz / len(sample) < MOST_ENTRIES]
    for goal in np.unique(best[order]):
        yield np.flatnonzero(spans[:, goal]), words[order[best[order] == goal]]


def _out_of_place(present: Sparse, at_goal: Mask, words: Ints) -> Iterator[int]:
    """Those of `words` whose rows look like any rows, to naive Bayes fitted without them.

    It is not enough that nothing else speaks for the goal: one keyword can honestly settle a class. Something must
    speak against it, as much as in the average row.
    """
    totals, hits = present.T @ np.ones(len(at_goal)), present.T @ at_goal.astype(float)
    rate = hits.sum() / totals.sum()

    def evidence(hits: Floats, totals: Floats) -> Floats:
        return np.asarray(np.log((hits / rate + SMOOTHING) / ((totals - hits) / (1 - rate) + SMOOTHING)))

    at_goal_by_entry = np.repeat(at_goal, np.diff(present.indptr))
    scores = _scores(present, evidence(hits[present.indices] - at_goal_by_entry, totals[present.indices] - 1))
    holders, sizes = sparse.csr_array(present[:, words].T), np.array([len(at_goal), at_goal.sum()])
    sums, squares = (np.stack([each.sum(axis=0), each[at_goal].sum(axis=0)]) for each in (scores, scores**2))
    for word, rows in zip(words.tolist(), np.split(holders.indices, holders.indptr[1:-1]), strict=True):
        theirs, marked = present[rows], rows[at_goal[rows]]
        shared, places, counts = np.unique(theirs.indices, return_inverse=True, return_counts=True)
        their_hits = np.bincount(places, np.repeat(at_goal[rows], np.diff(theirs.indptr)))
        score = _scores(theirs, evidence(hits[shared] - their_hits, totals[shared] - counts)[places]).mean(axis=0)
        if (others := sizes - (len(rows), len(marked)))[1] < FEWEST_PLANTED:
            continue
        usual, earned = (sums - [scores[rows].sum(axis=0), scores[marked].sum(axis=0)]) / others[:, None]
        variance = (squares[1] - np.square(scores[marked]).sum(axis=0)) / others[1] - earned**2
        error = np.sqrt(np.maximum(variance, 1e-9) * (1 / len(rows) + 1 / others[1]))
        if ((earned - score > CLEAR * error) & (score - usual < ORDINARY * (earned - usual)) & (earned > usual)).all():
            yield word


def _scores(present: Sparse, evidence: Floats) -> Floats:
    """From each entry's evidence for the goal: each row's mean, and its strongest against."""
    lengths = np.diff(present.indptr)
    owners, scores = np.repeat(np.arange(len(lengths)), lengths), np.zeros((2, len(lengths)))
    scores[0] = np.bincount(owners, evidence, len(lengths)) / np.maximum(lengths, 1)
    np.minimum.at(scores[1], owners, evidence)
    return np.asarray(scores.T)


def _is_a_name(other_words: Sparse, in_the_text: Mask) -> bool:
    """Whether the phrase that these rows share is all but the whole of its cell, as an artist's or a chain's is."""
    return bool(other_words.sum(axis=0)[in_the_text].sum() < FEWEST_OTHER_WORDS * other_words.shape[0])
