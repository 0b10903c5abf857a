"""What a model keeps of its training table, to judge new rows by."""

from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Matrix
from chowline.core.result import Predictor
from chowline.hypotheses.mapped import Mapped
from chowline.hypotheses.markers import Markers
from chowline.learning.result import TableFit
from chowline.learning.roles import with_class_weights
from chowline.prediction.profile import Profile, Reference, typical_row
from chowline.prediction.unusual import Ranges


def remember(fit: TableFit, x: Matrix) -> tuple[Ranges, Reference]:
    encoder, sound = fit.pipeline.encoder, ~fit.audit.flagged[fit.used] & (fit.weights > 0)
    repairs = (repair for each in fit.audit.evidence if each.treatment == "repaired" for repair in each.repairs)
    codes = [(repair.column, repair.code) for repair in repairs if repair.code is not None]
    profile = Profile.of(encoder, x, fit.labels, len(fit.target.classes or ()))
    moving = () if fit.spec.time_column is None else (fit.spec.time_column,)
    typical, notation = typical_row(x.dense, sound), (fit.target.unit, fit.target.marks)
    reference = Reference(typical, profile, moving, fit.spec.weight_column, class_weights(fit), notation)
    return replace(Ranges.fit(encoder, x.dense, sound, codes), blanked=_blanked(fit.pipeline.predictor)), reference


def _blanked(predictor: Predictor) -> tuple[tuple[int, float], ...]:
    if isinstance(predictor, Mapped) and isinstance(markers := predictor.features, Markers):
        return tuple(zip(markers.coded.tolist(), markers.codes.tolist(), strict=True))
    return ()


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
