"""Which rows are held out from which."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.errors import InputError

# Small tables get more folds, since each row left out matters more.
FOLDS_UP_TO_ROWS = ((100, 10), (3000, 5), (30_000, 3))
BANDS = 10  # of a target's values, each of which is spread evenly over the folds
LATER_FOLDS = 2  # each of a quarter of the times: over a short step, a model that ignores a trend looks as good


@dataclass(frozen=True)
class SplitPlan:
    pairs: tuple[tuple[Ints, Ints], ...]  # the rows to learn from, and the rows to test on; no row is tested twice

    @classmethod
    def covering(cls, y: Floats, classes: int, copies: Ints | None, seed: int, folds: int | None = None) -> "SplitPlan":
        """Test every row once. Rows that share a number in `copies`, which counts from 0, share a fold."""
        firsts = np.arange(len(y)) if copies is None else np.unique(copies, return_index=True)[1]
        folds = min(folds or _folds(len(y)), len(firsts))
        # Shuffled within each stratum, and dealt out in turn.
        shuffled = np.random.default_rng([seed, len(y)]).permutation(len(firsts))
        order = shuffled[np.argsort(_strata(y[firsts], classes)[shuffled], kind="stable")]
        fold_of = np.empty(len(firsts), np.int8)
        fold_of[order] = np.arange(len(firsts)) % folds
        by_row = fold_of if copies is None else fold_of[copies]
        return cls(tuple((np.flatnonzero(by_row != fold), np.flatnonzero(by_row == fold)) for fold in range(folds)))

    @classmethod
    def by_group(cls, groups: Ints, seed: int) -> "SplitPlan":
        from sklearn.model_selection import GroupKFold

        if (distinct := len(np.unique(groups))) < 2:
            raise InputError("`group_column` holds one value, so no group can be held out.")
        splitter = GroupKFold(min(_folds(len(groups)), distinct), shuffle=True, random_state=seed)
        return cls(tuple(splitter.split(groups, groups=groups)))

    @classmethod
    def by_time(cls, times: Floats) -> "SplitPlan":
        """Test later rows by earlier ones, the latest first. Rows with no time are always learned from."""
        from sklearn.model_selection import TimeSeriesSplit

        moments = np.unique(times[~np.isnan(times)])
        if len(moments) < 2:
            raise InputError("`time_column` needs two different times or more, so that later rows can be held out.")
        spans = [moments[1:]]
        if len(moments) > LATER_FOLDS:
            splitter = TimeSeriesSplit(LATER_FOLDS, test_size=max(1, len(moments) // (2 * LATER_FOLDS)))
            spans = [moments[test] for _, test in splitter.split(moments)][::-1]
        tests = [(times >= span[0]) & (times <= span[-1]) for span in spans]
        trains = [~(times >= span[0]) for span in spans]
        return cls(tuple(zip(map(np.flatnonzero, trains), map(np.flatnonzero, tests), strict=True)))

    @cached_property
    def tested(self) -> Ints:
        return np.sort(np.concatenate([test for _, test in self.pairs]))

    def first(self, rows: int) -> "SplitPlan":
        """The first pairs, enough to test this many rows."""
        return SplitPlan(self.pairs[: 1 + np.searchsorted(np.cumsum([len(test) for _, test in self.pairs]), rows)])


def _folds(rows: int) -> int:
    return next((folds for most, folds in FOLDS_UP_TO_ROWS if rows <= most), 2)


def _strata(y: Floats, classes: int) -> Ints:
    """Each row's class or band."""
    cuts = np.quantile(y[:: 1 + len(y) // 100_000], np.arange(1, BANDS) / BANDS, method="lower")
    return y.astype(np.intp) if classes else np.searchsorted(cuts, y)
