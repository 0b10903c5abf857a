"""What a model keeps of its training table, to judge new rows by."""

import numpy as np

from chowline.core.matrix import Floats, Matrix
from chowline.learning.result import TableFit
from chowline.learning.roles import with_class_weights
from chowline.prediction.profile import Reference, typical_row


def remember(fit: TableFit, x: Matrix) -> Reference:
    sound = ~fit.audit.flagged[fit.used] & (fit.weights > 0)
    typical, notation = typical_row(x.dense, sound), (fit.target.unit, fit.target.marks)
    return Reference(typical, None, (), fit.spec.weight_column, class_weights(fit), notation)


def class_weights(fit: TableFit) -> Floats | None:
    """How much more than its own weight a row of each class counted."""
    if fit.spec.class_weight is None:
        return None
    labels = fit.target.y[fit.used].astype(np.intp)
    counted, own = (
        np.bincount(labels, each)
        for each in (with_class_weights(fit.weights, fit.target, fit.used, fit.spec), fit.weights)
    )
    return np.asarray(counted / np.where(own > 0, own, 1))
