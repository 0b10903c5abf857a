"""Which label of a copied record is wrong, if any.

When a record has two labels a and b, there are three accounts, with q the distribution of a wrong label:

- Both are right: p(a | x) p(b | x).
- a is wrong: q(a) p(b | x).
- b is wrong: p(a | x) q(b).

EM fits the accounts' shares to the table's records, and a label's posterior is its suspicion. Copies cast no votes: the
prior leans against a label that is repeated many times beside a lone twin. A record with many copies and no twin is
judged in the same way, by p(a | x) against q(a). A plain pair is only disputed if its labels are quantities, or if the
table has no more such conflicts than twice what independent labels would give.
"""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.batch import Batch
from chowline.detection.rows.records import Entries
from chowline.detection.rows.second_opinion import FEWEST_OTHERS, ask_others
from chowline.detection.rows.target_bins import TargetBins

FAR_APART = 0.75  # in normal scores; nearer quantities are two measurements, and no conflict
MANY = 3
SURE = 0.9
EM_STEPS = 50
# Records' worth of belief that no label is wrong, that the commonest is, or that its rival is:
PRIOR_FEW = (1.0, 0.5, 0.5)
PRIOR_MANY = (0.5, 2.0, 0.5)
PRIOR_ALONE = (3.0, 1.0, 0.0)


@dataclass(frozen=True)
class CopyVerdicts:
    entries: Ints
    suspicion: Floats
    rivals: Floats  # the label with which each conflicts, or NaN
    disputed: Mask  # in a conflict that nothing settles
    own_labels: bool = False  # whether repeated rows conflict as often as if each had drawn its own label


def judge_copies(
    batch: Batch, entries: Entries, others: Ints, usual_copies: float, are_copies: bool, rng: np.random.Generator
) -> CopyVerdicts:
    """Unless the table's repeats `are_copies`, only a label that is repeated many times against a twin is judged."""
    leading, labels = entries.leading, batch.y[entries.row]
    rivals = _rivals(batch, entries, others)
    contested, copies = rivals >= 0, entries.copies[leading]
    many = copies >= np.maximum(MANY * np.where(contested, entries.copies[rivals], 1), 2 * usual_copies + 1)
    strata = [
        (many & contested, PRIOR_MANY, many & ~contested),
        (~many & contested & are_copies, PRIOR_FEW, ~many & ~contested),
        (many & ~contested & are_copies & (copies > MANY), PRIOR_ALONE, np.zeros_like(many)),
    ]
    judged = np.flatnonzero(np.any([members for members, _, _ in strata], axis=0))
    if not len(judged):
        return CopyVerdicts(np.arange(0), np.zeros(0), np.zeros(0), np.zeros(0, bool))

    pairs = np.array([leading[judged], np.where(contested, rivals, leading)[judged]])
    asked = entries.row[pairs]
    unseen = others[~np.isin(batch.x[others].row_hashes(), batch.x[asked.ravel()].row_hashes())]
    likelihoods: Floats = np.ones((len(judged), 3))
    conflicts_by_chance = np.inf
    if len(unseen) >= max(FEWEST_OTHERS, len(others) / 4):
        opinion = ask_others(batch, unseen, asked.ravel(), rng)[0]
        probabilities, bins = opinion.probabilities(batch.x[entries.row]), opinion.bins
        right = probabilities[pairs, bins.of(labels[pairs])]
        likelihoods = _likelihoods(bins, right, labels[pairs], copies[judged], contested[judged])
        conflicts_by_chance = (probabilities[leading[~many]] @ _conflicts(bins) * probabilities[leading[~many]]).sum()
    posterior = np.zeros_like(likelihoods)
    for members, prior, peaceful in strata:
        # Records that repeat without a conflict suggest that those with one may be honest too.
        honest = (min(members.sum(), peaceful.sum()) if are_copies else peaceful.sum()) / 2
        posterior[members[judged]] = _posterior(likelihoods[members[judged]], np.add(prior, (honest, 0, 0)))
    twin = contested[judged]
    if not are_copies:  # one odd label among rows that are merely alike is for the judge of single labels
        posterior[:, 2] = np.minimum(posterior[:, 2], 0.5)
        if not (copies[judged][posterior[:, 1] > SURE] > MANY).any():  # and three alike are commonplace
            posterior[:, 1] = np.minimum(posterior[:, 1], 0.5)
    conflicts = (~many & contested).sum()
    # Two quantities for the same cells usually mean that something which sets them apart was not recorded.
    if batch.classes is None or conflicts < 2 * conflicts_by_chance:
        posterior[~many[judged]] /= 2
    undecided = twin & are_copies & (posterior[:, 1:].max(axis=1) <= 0.5)
    return CopyVerdicts(
        np.append(pairs[0], pairs[1, twin]),
        np.append(posterior[:, 1], posterior[twin, 2]),
        np.append(np.where(twin, labels[pairs[1]], np.nan), labels[pairs[0, twin]]),
        np.append(undecided, undecided[twin]),
        bool(conflicts >= MANY and 1 / 2 < conflicts / (conflicts_by_chance + 1e-9) < 2),
    )


def _conflicts(bins: TargetBins) -> Mask:
    """For each two bins, whether labels in them conflict."""
    if bins.ordered:
        return np.asarray(abs(bins.normal_scores - bins.normal_scores[:, None]) > FAR_APART)
    return ~np.eye(len(bins), dtype=bool)


def _rivals(batch: Batch, entries: Entries, others: Ints) -> Ints:
    """For each record, the commonest entry that conflicts with its leading one, or -1."""
    labels, leading = batch.y[entries.row], entries.leading[entries.record]
    conflicts = labels != labels[leading]
    if batch.classes is None:
        bins = TargetBins.fit(batch.y[others], 0)
        conflicts = _conflicts(bins)[bins.of(labels), bins.of(labels[leading])]
    rivals = np.full(entries.record[-1] + 1, -1)
    records, firsts = np.unique(entries.record[conflicts], return_index=True)
    rivals[records] = np.flatnonzero(conflicts)[firsts]
    return rivals


def _likelihoods(bins: TargetBins, right: Floats, pairs: Floats, copies: Ints, contested: Mask) -> Floats:
    """Of each record's two labels, `pairs[:, record]`, if neither is wrong, if the first is, and if the second is."""
    wrong = bins.shares[bins.of(pairs)] if bins.ordered else (1 - right) / (len(bins) - 1)
    # Rows that are alike without being copies each draw their class anew; half of them are taken to.
    again = 1 if bins.ordered else right[0] ** np.minimum((copies - 1) / 2 * contested, MANY)
    twin = np.where(contested, right[1], 1)
    return np.stack([right[0] * again * twin, wrong[0] * twin, right[0] * wrong[1] * contested], axis=1)


def _posterior(likelihoods: Floats, prior: Floats) -> Floats:
    """The accounts' shares are fitted to the records by EM."""
    shares, posterior = prior, likelihoods
    for _ in range(EM_STEPS):
        posterior = likelihoods * shares
        posterior /= posterior.sum(axis=1, keepdims=True)
        shares = prior + posterior.sum(axis=0)
    return posterior
