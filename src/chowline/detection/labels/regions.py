"""Where a group of rows lies, in the user's own columns."""

from itertools import pairwise

import numpy as np

from chowline.core.matrix import Ints, evenly
from chowline.core.phrases import quote, roughly
from chowline.detection.batch import Batch
from chowline.encoding.date import Date
from chowline.tables.cells.dates import write_date

CONDITIONS = 3
OTHER_ROWS = 5000
LEAST_COVERAGE = 0.4
LEAST_PURITY = 0.5
LARGEST_CELL = 1e30  # scikit-learn's trees work in float32


def describe_region(batch: Batch, rows: Ints) -> str:
    """Such as " In 85% of them, `power` is under 3500."; empty if no short rule picks the rows out."""
    from sklearn.tree import DecisionTreeClassifier

    if not batch.x.dense.shape[1]:
        return ""
    shown = (
        evenly(len(batch), OTHER_ROWS) if len(rows) * OTHER_ROWS > 20 * len(batch) else _with_others(rows, len(batch))
    )
    cells, inside = batch.x.dense[shown].clip(-LARGEST_CELL, LARGEST_CELL), np.isin(shown, rows)
    grower = DecisionTreeClassifier(max_depth=CONDITIONS, min_samples_leaf=3, min_impurity_decrease=inside.mean() / 10)
    path = grower.set_params(random_state=0).fit(cells, inside).decision_path(cells)
    tree, members = grower.tree_, np.ravel(path[inside].sum(axis=0))
    members = members * (members >= LEAST_PURITY * tree.n_node_samples)
    node = int(members.argmax())
    if not node or members[node] < LEAST_COVERAGE * inside.sum():
        return ""
    nodes = path[[int(path[:, node].argmax())]].indices
    nodes = np.sort(nodes[nodes <= node]).tolist()
    conditions = {
        (tree.feature[parent], above): _condition(batch, tree.feature[parent], tree.threshold[parent], above)
        for parent, child in pairwise(nodes)
        for above in [bool(child == tree.children_right[parent])]
    }
    share = members[node] / inside.sum()
    return f" In {'all' if share == 1 else f'{share:.0%}'} of them, {' and '.join(conditions.values())}."


def _with_others(rows: Ints, total: int) -> Ints:
    """All of a small group, which a thin sample would miss."""
    return np.union1d(rows, evenly(total, 3 * OTHER_ROWS))


def _condition(batch: Batch, column: int, threshold: float, above: bool) -> str:
    encoder = batch.encoder
    label, name = encoder.layout.labels[column], encoder.name_of(column)
    if column in batch.levels:
        level = quote(label.removeprefix(f"{name}=")) if label.startswith(f"{name}=") else "missing"
        return f"{quote(name)} is {'' if above else 'not '}{level}"
    if np.isinf(threshold):
        return f"{quote(label)} is {'' if above else 'not '}missing"
    if any(isinstance(each, Date) and each.name == label for each in encoder.features):
        return f"{quote(label)} is {'after' if above else 'before'} {write_date(threshold)}"
    return f"{quote(label)} is {'over' if above else 'under'} {roughly(float(threshold))}"
