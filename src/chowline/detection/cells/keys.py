"""A column that settles another, as a postcode does its city, but for a few rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import logit

from chowline.core.matrix import Floats, Ints
from chowline.core.phrases import quote
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import Claim, Claims, as_offer
from chowline.detection.cells.sample import MOST_ROWS
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.rules.columns import MEASURED
from chowline.rules.values import keyed
from chowline_schemas.rules import Determines

MOST_COLUMNS = 60
FEWEST_GROUPS = 8
LEAST_CHANCE = 0.03  # that two rows agree: in a column of many values, rows that are alike agree this often
CLOSE_TIE = 7.5  # in nats: honest columns can be this much likelier to agree within a key's rows than across them
MISTYPED = 3.0  # for dissenters whose values are found nowhere else


class Keys(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        """Sorted by a key, neighbouring rows of one group are pairs on which every other column is checked at once."""
        names = [name for name in batch.encoder.columns if batch.rows.type_of(name) != "vector"][:MOST_COLUMNS]
        if len(names) < 2 or not any(batch.rows.type_of(name) in ("category", "text") for name in names):
            return
        rows = np.sort(rng.choice(len(batch), min(len(batch), MOST_ROWS), replace=False))
        sample, order = batch.rows.take(rows), rng.permutation(len(rows))
        codes = np.column_stack([_codes(sample, name) for name in names])[order]
        sizes = [np.bincount(own[own >= 0], minlength=1) for own in codes.T]
        by_chance = np.array([(each @ (each - 1) + 1) / (each.sum() ** 2 + 2) for each in sizes])
        odds, reach = np.full((2, len(names), len(names)), -np.inf)
        for key, name in enumerate(names):
            if (
                batch.rows.type_of(name) != "date"
                and (sizes[key] > 2).sum() >= FEWEST_GROUPS
                and _can_be_key(batch, name)
            ):
                odds[key], reach[key] = _weigh(codes, key, by_chance, sizes)
        for column, name in enumerate(names):
            # Of the keys that settle a column, the one with the widest groups sees the most faults.
            if len(able := np.flatnonzero(odds[:, column] > odds[:, column].max() - 1)):
                key = int(able[reach[able, column].argmax()])
                yield _claim(names[key], name, odds[key, column])


def _codes(rows: CleanedRows, name: str) -> Ints:
    """-1 for a blank."""
    if rows.type_of(name) in MEASURED:
        values = rows.measures(name)
        return np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])
    keys, _, places = keyed(rows, name)
    _, codes = np.unique(np.array(["", *keys], object), return_inverse=True)
    return np.asarray(codes[1:][places] - 1)


def _can_be_key(batch: Batch, name: str) -> bool:
    """A measurement is none: rows that share one by chance are near each other in many ways."""
    if batch.rows.type_of(name) != "number":
        return True
    values = batch.rows.measures(name)
    return bool(np.nanmin(values) >= 1000 and not np.nansum(values % 1) and np.mean(values % 10 == 0) < 0.5)


def _weigh(codes: Ints, key: int, by_chance: Floats, sizes: Sequence[Ints]) -> tuple[Floats, Floats]:
    """For each column, the odds that `key` settles it and that its dissenters are faults; and the pairs checked."""
    ordered = codes[np.argsort(codes[:, key], kind="stable")]
    is_pair = (ordered[1:, key] == ordered[:-1, key]) & (ordered[1:, key] >= 0)
    one, other = ordered[1:][is_pair], ordered[:-1][is_pair]
    known = (one >= 0) & (other >= 0)
    differ, pairs = known & (one != other), known.sum(axis=0)
    odds = (
        logit((pairs - differ.sum(axis=0) + 1) / (pairs + 2)) - logit(np.maximum(by_chance, LEAST_CHANCE)) - CLOSE_TIE
    )
    for column in np.flatnonzero(differ.any(axis=0) & (2 * differ.sum(axis=0) < pairs)).tolist():
        own = differ[:, column]
        rarer = np.minimum(sizes[column][one[own, column]], sizes[column][other[own, column]])
        groups = len(np.unique(one[own, key]))
        # Faults strike groups at random, while a key that truly has two values has them in pair after pair.
        expected = np.sum(-np.expm1(-np.bincount(one[known[:, column], key]) * own.sum() / pairs[column] / 2))
        odds[column] += MISTYPED * (
            np.mean(rarer <= 2)
            - np.mean(np.repeat(sizes[column], sizes[column]) <= 2)
            - 2 * max(0, 1 - groups / expected)
        )
    return np.where(differ.any(axis=0), odds, -np.inf), pairs


def _claim(key: str, name: str, odds: float) -> Claim:
    return Claim(
        "broken_rule",
        f"determined by {key}",
        name,
        as_offer(odds),
        lambda subject, _: f"Values of {subject} differ from those of other rows with the same {quote(key)}",
        f"Elsewhere, rows with the same {quote(key)} nearly always have the same {quote(name)}.",
        Determines(columns=[key, name]),
        because=f", as in other rows with this {quote(key)}",
    )
