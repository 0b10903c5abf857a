"""The algorithms of Diakonikolas, Kane and Stewart, "Learning Geometric Concepts with Nasty Noise" (STOC 2018)."""

from chowline.chow.learner import learn_concept
from chowline.chow.limits import check_concept
from chowline.chow.parameters import ChowParameters, chow_parameters

__all__ = ["ChowParameters", "check_concept", "chow_parameters", "learn_concept"]
