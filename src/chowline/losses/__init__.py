"""Losses. A new one is a module here and a line in `LOSSES`."""

from collections.abc import Callable

from chowline.losses.base import Loss
from chowline.losses.huber import Huber
from chowline.losses.logistic import Logistic
from chowline.losses.squared import Squared
from chowline_schemas.learning import LearningSpec

LOSSES: dict[str, Callable[[LearningSpec], Loss]] = {
    "logistic": lambda spec: Logistic(),
    "squared": lambda spec: Squared(),
    "huber": lambda spec: Huber(spec.huber_threshold),
}
