"""The pairs that a `determines` rule keeps, to repair rows with."""

from collections import Counter, defaultdict

import numpy as np

from chowline.rules.columns import Columns
from chowline.rules.values import keyed
from chowline_schemas.rules import Determines
from chowline_schemas.tables import Label

FEWEST_AGREEING = 2  # one row cannot speak against another


class Paired(Determines):
    pairs: dict[str, Label]  # by the key of the first column's value

    @classmethod
    def learned(cls, rule: Determines, columns: Columns) -> "Paired":
        """Each value goes with the one that most of its rows have."""
        (keys, _, places), (others, values, other_places) = (keyed(columns, name) for name in rule.columns)
        together, sizes = np.unique(places.astype(np.int64) * len(others) + other_places, return_counts=True)
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        spelling: dict[str, Label] = {}
        for at in np.argsort(-sizes, kind="stable").tolist():
            first, second = divmod(together.item(at), len(others))
            if keys[first] and others[second]:
                votes[keys[first]][others[second]] += sizes.item(at)
                spelling.setdefault(others[second], values[second])
        winners = ((key, *counts.most_common(1)[0], counts.total()) for key, counts in votes.items())
        pairs = {key: spelling[other] for key, other, rows, of in winners if rows >= FEWEST_AGREEING and 2 * rows > of}
        return cls(**dict(rule), pairs=pairs)

    def unpaired(self) -> Determines:
        return Determines(columns=self.columns, status=self.status, by=self.by)
