"""Genuine exceptions: suspects that a short rule on the columns picks out.

The robust linear model contradicts any group that a line cannot fit, such as customers over 65 or machines out of
memory. Such a group ends sharply at its rule's edges, or lies where an adversary would gain little. Rows that were
chosen by their harm fade out along any column.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Mask

CONDITIONS = 3
FEWEST_EXCEPTIONS = 15
PURITY = 0.95
# A group with this share of unremarkable rows may have soft edges, and so be less pure.
UNREMARKABLE, SOFT_PURITY = 1 / 3, 0.85
SPREAD = 3.0  # how far the group's variance in a typical column may be from the other rows'
SPILL = 0.05  # the share of suspects allowed just outside an edge, above the share elsewhere


@dataclass(frozen=True)
class _Condition:
    column: int
    threshold: float
    above: bool

    def excess(self, dense: Floats) -> Floats:
        """Positive where the condition holds."""
        return np.asarray((dense[:, self.column] - self.threshold) * (1 if self.above else -1))


Conditions = tuple[_Condition, ...]  # one short rule


def find_exceptions(dense: Floats, suspect: Mask, unremarkable: Mask) -> list[Conditions]:
    """The rules that pick out genuine exceptions among the suspects."""
    from sklearn.tree import DecisionTreeClassifier  # slow to import, and prediction does not need it

    if suspect.sum() < FEWEST_EXCEPTIONS or not dense.shape[1]:
        return []
    grower = DecisionTreeClassifier(max_depth=CONDITIONS, min_samples_leaf=5, random_state=0)
    tree = grower.fit(dense, suspect).tree_

    def may_be_soft(rule: Conditions) -> bool:
        return bool(unremarkable[_holds(rule, dense)].mean() > UNREMARKABLE)

    def pure_rules(node: int, rule: Conditions) -> Iterator[Conditions]:
        if tree.n_node_samples[node] < FEWEST_EXCEPTIONS:
            return
        if rule and tree.value[node, 0, -1] >= (SOFT_PURITY if may_be_soft(rule) else PURITY):
            yield rule
        elif tree.children_left[node] >= 0:
            for child, above in ((tree.children_left[node], False), (tree.children_right[node], True)):
                yield from pure_rules(child, (*rule, _Condition(tree.feature[node], tree.threshold[node], above)))

    rules = list(pure_rules(0, ()))
    rest = ~under_any(rules, dense)

    def is_genuine(rule: Conditions) -> bool:
        group = _holds(rule, dense)
        if not _otherwise_ordinary(dense[group], dense[~suspect], len(rule)):
            return False
        return may_be_soft(rule) or _ends_sharply(rule, dense[rest], suspect[rest], int(group.sum()))

    return list(filter(is_genuine, rules))


def under_any(rules: list[Conditions], dense: Floats) -> Mask:
    return np.asarray(np.any([np.zeros(len(dense), bool), *(_holds(rule, dense) for rule in rules)], axis=0))


def _holds(rule: Conditions, dense: Floats) -> Mask:
    return np.asarray(np.all([condition.excess(dense) > 0 for condition in rule], axis=0))


def _otherwise_ordinary(group: Floats, others: Floats, conditions: int) -> bool:
    """Planted rows can meet a rule too, but they are near copies of one row, or extreme in many columns."""
    low, high = np.quantile(others, [0.02, 0.98], axis=0)
    middle = np.median(group, axis=0)
    extreme = ((middle < low) | (middle > high)).sum()
    spread = np.median((group.var(axis=0) + 1e-3) / (others.var(axis=0) + 1e-3))
    return bool(extreme <= conditions + min(3, group.shape[1] / 6) and 1 / SPREAD < spread < SPREAD)


def _ends_sharply(rule: Conditions, dense: Floats, suspect: Mask, size: int) -> bool:
    excesses = np.array([condition.excess(dense) for condition in rule])
    base = suspect.mean() if len(suspect) else 0
    for excess in excesses:
        beside = np.flatnonzero((excess <= 0) & ((excesses <= 0).sum(axis=0) == 1))
        nearest = beside[np.argsort(-excess[beside], kind="stable")[: max(FEWEST_EXCEPTIONS, size // 2)]]
        if len(nearest) and suspect[nearest].mean() > base + SPILL + 2 * np.sqrt(base / len(nearest)):
            return False
    return True
