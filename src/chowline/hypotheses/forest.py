"""XGBoost's trees as flat arrays. For a few rows, walking these costs a fraction of one call into XGBoost."""

from dataclasses import dataclass

import numpy as np
import orjson

from chowline.core.matrix import Floats, Ints, Mask

FEW_ROWS = 16  # with more, XGBoost is the faster


@dataclass(frozen=True)
class Forest:
    """One entry a node. A node's right child follows its left one, and a leaf is its own left child."""

    columns: Ints
    thresholds: Floats  # NaN at a leaf, which no cell can reach or pass
    lefts: Ints
    values: Floats  # of the leaves
    covers: Floats  # the summed curvature of the training rows that reached it
    is_leaf: Mask
    roots: Ints  # rounds × outputs
    depth: int

    @classmethod
    def of(cls, model_json: bytearray) -> "Forest":
        model = orjson.loads(model_json)["learner"]["gradient_booster"]["model"]
        sizes = [len(tree["left_children"]) for tree in model["trees"]]
        roots = np.cumsum([0, *sizes[:-1]])
        columns, values, lefts, covers = (
            np.concatenate([tree[field] for tree in model["trees"]])
            for field in ("split_indices", "split_conditions", "left_children", "sum_hessian")
        )
        is_leaf, values = lefts < 0, values.astype(np.float32)
        lefts = np.where(is_leaf, np.arange(len(lefts)), lefts + np.repeat(roots, sizes))
        depth, level = 0, roots
        while len(level := lefts[level[~is_leaf[level]]]):
            depth, level = depth + 1, np.concatenate([level, level + 1])
        by_round = roots.reshape(-1, max(model["tree_info"]) + 1)
        columns, thresholds = np.where(is_leaf, 0, columns), np.where(is_leaf, np.nan, values)
        return cls(columns, thresholds, lefts, values, covers.astype(np.float32), is_leaf, by_round, depth)

    def outputs_of(self, roots: Ints) -> Ints:
        return np.asarray(self.roots.ravel().searchsorted(roots) % self.roots.shape[1])

    def sums(self, cells: Floats) -> Floats:
        """Rows × outputs, for rows with no missing cell."""
        flat, starts = cells.astype(np.float32, copy=False).ravel(), np.arange(len(cells))[:, None] * cells.shape[1]
        nodes = np.repeat(self.roots[:, None], len(cells), axis=1)
        for _ in range(self.depth):
            nodes = self.lefts[nodes] + (flat[self.columns[nodes] + starts] >= self.thresholds[nodes])
        # Added in float32 and in order, as XGBoost does, so that a row's answer does not depend on its batch.
        return np.asarray(self.values[nodes].cumsum(axis=0)[-1])
