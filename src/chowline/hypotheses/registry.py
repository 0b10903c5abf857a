"""The hypotheses by name. Importing this module lets a model file's predictors be unpacked."""

import numpy as np

from chowline.hypotheses import blend, scaled  # noqa: F401 - registers their stored classes
from chowline.hypotheses.intersection import fit_intersection
from chowline.hypotheses.linear_fit import fit_linear, fit_polynomial
from chowline.hypotheses.network import fit_network
from chowline.hypotheses.sample import Fit, Fitter, Sample
from chowline.hypotheses.trees import fit_trees
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec


def _fit_intersection(
    sample: Sample, loss: Loss, spec: LearningSpec, warm_start: Fit | None, validation: Sample | None
) -> Fit:
    rng = np.random.default_rng(spec.seed)
    return Fit(fit_intersection(sample.x, sample.y, sample.weights, spec.halfspaces, rng), complexity=1.0)


HYPOTHESES: dict[str, Fitter] = {
    "linear": fit_linear,
    "polynomial": fit_polynomial,
    "intersection": _fit_intersection,
    "trees": fit_trees,
    "network": fit_network,
}
