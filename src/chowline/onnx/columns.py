"""A table's columns in ONNX: one input of shape (rows, 1) for each."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chowline.core.matrix import Floats
from chowline.onnx.graph import ML, Graph
from chowline.tables.cells.levels import cased_key
from chowline.tables.cells.missing import MISSING_WORDS


@dataclass(frozen=True)
class Listed:
    """A column whose cells are few enough to list, so that Python can work out what becomes of each."""

    cells: list[Any]
    places: str  # a tensor of shape (rows, 1), with each row's place among them

    def take(self, graph: Graph, by_cell: Any, dtype: Any = np.float64) -> str:
        """A tensor with each row's entry of `by_cell`, which has one for each of `cells`."""
        return graph.add("Gather", graph.constant(by_cell, dtype), self.places)


@dataclass(frozen=True)
class Columns:
    numbers: dict[str, str]  # tensors of doubles
    levels: dict[str, Listed]


def other_than(cells: Iterable[Any]) -> str:
    """A level that is none of these."""
    return "x" * (1 + max((len(str(cell)) for cell in cells), default=0))


def listed_levels(graph: Graph, tensor: str, known: Iterable[Any]) -> Listed:
    """ONNX cannot fold case in every runtime, so the usual spellings are listed. The last cell stands for any other."""
    texts = {text for cell in (*known, *MISSING_WORDS) for text in (str(cell), cased_key(cell))}
    texts |= {case(text) for text in texts for case in (str.lower, str.upper, str.title, str.capitalize)}
    texts |= {f"{text}.0" for text in texts if text.removeprefix("-").isdecimal()}
    cells = {text.encode(errors="replace"): text for text in sorted(texts, reverse=True)}
    places = graph.add(
        "LabelEncoder",
        tensor,
        domain=ML,
        keys_strings=list(cells),
        values_int64s=range(len(cells)),
        default_int64=len(cells),
    )
    return Listed([*cells.values(), other_than(texts)], places)


def listed_numbers(graph: Graph, tensor: str, known: Floats) -> Listed:
    """By bisection, since `LabelEncoder` takes no doubles. The last cell stands for any other."""
    known = np.unique(known[np.isfinite(known)])
    steps = len(known).bit_length()
    padded = graph.constant(np.append(known, np.full(2**steps - len(known), np.nan)))
    places = graph.constant([[0]], np.int64)
    for step in reversed(range(steps)):
        further = graph.add("Add", places, graph.constant(2**step, np.int64))
        places = graph.where(graph.add("LessOrEqual", graph.add("Gather", padded, further), tensor), further, places)
    is_known = graph.add("Equal", graph.add("Gather", padded, places), tensor)
    other = np.setdiff1d(np.arange(len(known) + 1.0), known).item(0)
    return Listed([*known.tolist(), other], graph.where(is_known, places, graph.constant(len(known), np.int64)))
