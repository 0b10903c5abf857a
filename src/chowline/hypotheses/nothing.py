"""What stands in a predictor's place where a table has no target."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Matrix
from chowline.core.stored import stored


@stored("nothing")
@dataclass(frozen=True)
class Nothing:
    def scores(self, x: Matrix) -> Floats:
        return np.zeros((len(x), 1))
