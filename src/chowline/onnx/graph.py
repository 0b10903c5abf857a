"""Building an ONNX graph one operator at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

ML = "ai.onnx.ml"


@dataclass(frozen=True)
class Blocks:
    """The tensors that stand for a `Matrix`. In the graph both are dense."""

    dense: str
    sparse: str | None = None


class Graph:
    """A tensor is passed by its name, and each method that adds one returns that. `reserved` are the inputs' names."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._taken = set(reserved)
        self._numbers = count()

    def name(self, wanted: str) -> str:
        """`wanted`, or something like it if a column has that name."""
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def constant(self, value: Any, dtype: Any = np.float64) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), self.name(f"c{next(self._numbers)}")))
        return self.constants[-1].name

    def add(self, operator: str, *inputs: str, output: str | None = None, domain: str = "", **attributes: Any) -> str:
        output = self.name(output or f"{operator}{next(self._numbers)}")
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def where(self, condition: str, chosen: str, otherwise: str) -> str:
        return self.add("Where", condition, chosen, otherwise)

    def blank(self, condition: str, tensor: str) -> str:
        """`tensor`, with NaN where `condition` holds."""
        return self.where(condition, self.constant(np.nan), tensor)

    def all(self, *conditions: str) -> str:
        return reduce(partial(self.add, "And"), conditions)

    def within(self, tensor: str, low: Any, high: Any) -> str:
        """Whether each cell is from `low` to `high`; false for NaN."""
        above = self.add("GreaterOrEqual", tensor, self.constant(low))
        return self.all(above, self.add("LessOrEqual", tensor, self.constant(high)))

    def double(self, tensor: str) -> str:
        return self.add("Cast", tensor, to=TensorProto.DOUBLE)

    def single(self, tensor: str) -> str:
        return self.add("Cast", tensor, to=TensorProto.FLOAT)

    def beside(self, tensors: Iterable[str | None]) -> str:
        return self.add("Concat", *filter(None, tensors), axis=1)

    def columns(self, tensor: str, positions: Any) -> str:
        return self.add("Gather", tensor, self.constant(positions, np.int64), axis=1)

    def clip(self, tensor: str, bound: float) -> str:
        return self.add("Clip", tensor, self.constant(-bound), self.constant(bound))
