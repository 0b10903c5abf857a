"""The hypotheses by name. Importing this module lets a model file's predictors be unpacked."""

from chowline.hypotheses import nothing, scaled  # noqa: F401 - registers their stored classes
from chowline.hypotheses.additive import ADDITIVE, EXPONENTIAL, MULTIPLICATIVE, POWER
from chowline.hypotheses.intersection import INTERSECTION
from chowline.hypotheses.linear_fit import LINEAR, POLYNOMIAL
from chowline.hypotheses.network import NETWORK
from chowline.hypotheses.path import Hypothesis
from chowline.hypotheses.trees import TREES

HYPOTHESES: dict[str, Hypothesis] = {
    "linear": LINEAR,
    "additive": ADDITIVE,
    "multiplicative": MULTIPLICATIVE,
    "exponential": EXPONENTIAL,
    "power": POWER,
    "polynomial": POLYNOMIAL,
    "intersection": INTERSECTION,
    "trees": TREES,
    "network": NETWORK,
}
