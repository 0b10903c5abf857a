"""What a model keeps of its training table, to judge new rows by."""

from chowline.core.matrix import Matrix
from chowline.learning.result import TableFit
from chowline.prediction.profile import Profile, Reference, typical_row
from chowline.prediction.unusual import Ranges


def remember(fit: TableFit, x: Matrix) -> tuple[Ranges, Reference]:
    encoder, sound = fit.pipeline.encoder, ~fit.audit.flagged & (fit.weights > 0)
    repairs = (repair for each in fit.audit.evidence if each.treatment == "repaired" for repair in each.repairs)
    codes = [(repair.column, repair.code) for repair in repairs if repair.code is not None]
    profile = Profile.of(encoder, x, fit.target.y[fit.used], len(fit.target.classes or ()))
    moving = () if fit.spec.time_column is None else (fit.spec.time_column,)
    reference = Reference(typical_row(x.dense, sound), profile, moving, fit.spec.weight_column)
    return Ranges.fit(encoder, x.dense, sound, codes), reference
