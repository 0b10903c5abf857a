"""The encoder in ONNX: one input of shape (rows, 1) for each column."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from chowline.core.phrases import quote
from chowline.encoding.boolean import Boolean
from chowline.encoding.category import Category
from chowline.encoding.encoder import Encoder
from chowline.errors import InputError
from chowline.onnx.graph import ML, Blocks, Graph
from chowline.tables.cells.levels import TRUTH


def inputs_of(encoder: Encoder) -> list[ValueInfoProto]:
    numbers = set(encoder.numbers.names)
    return [
        helper.make_tensor_value_info(name, TensorProto.DOUBLE if name in numbers else TensorProto.STRING, ["rows", 1])
        for name in encoder.columns
    ]


def encode(graph: Graph, encoder: Encoder) -> Blocks:
    """Both blocks as doubles. With no dense column, that block has width 0."""
    dense, sparse = _numbers(graph, encoder)
    for feature in encoder.features:
        if isinstance(feature, Boolean):
            codes = _look_up(graph, feature.name, {"0": 0, "1": 1} | {word: int(TRUTH[word]) for word in TRUTH}, 2)
            table = np.array([[0, 0], [1, 0], [np.nan, 1]])[:, : 1 + feature.gapped]
            dense.append(graph.add("Gather", graph.constant(table), codes))
        elif not isinstance(feature, Category):
            raise InputError(
                f"Column {quote(feature.name)} is a {type(feature).__name__.lower()} column, and ONNX export covers "
                "only number, category and boolean columns. Train with it in `ignore`, or use the model file."
            )
        elif feature.keys:
            codes = _look_up(graph, feature.name, feature.codes, len(feature.keys), feature.finder.cased)
            if feature.is_sparse:
                column = graph.add("Unsqueeze", codes, graph.constant([1], np.int64))
                levels = graph.constant(np.arange(len(feature.keys)), np.int64)
                sparse.append(graph.double(graph.add("Equal", column, levels)))
            else:
                dense.append(graph.add("Gather", graph.constant(feature.indicators), codes))
    return Blocks(
        graph.beside(dense) if dense else graph.columns(sparse[0], []), graph.beside(sparse) if sparse else None
    )


def _numbers(graph: Graph, encoder: Encoder) -> tuple[list[str], list[str]]:
    numbers, dense, sparse = encoder.numbers, [], []
    if numbers.names:
        given = graph.beside(numbers.names)
        missing = graph.add("Or", graph.add("IsNaN", given), graph.add("IsInf", given))
        if len(numbers.dense):
            dense.append(graph.columns(graph.add("Where", missing, graph.constant(np.nan), given), numbers.dense))
        if len(numbers.gapped):
            dense.append(graph.double(graph.columns(missing, numbers.dense[numbers.gapped])))
        if len(numbers.sparse):
            sparse.append(graph.columns(graph.add("Where", missing, graph.constant(0), given), numbers.sparse))
    return dense, sparse


def _look_up(graph: Graph, name: str, codes: Mapping[str, int], unknown: int, cased: Container[str] = ()) -> str:
    """ONNX cannot fold case in every runtime, so the usual spellings of each level are listed."""
    spellings: dict[str, Any] = {}
    for text, code in codes.items():
        if text.casefold() not in cased:
            spellings |= dict.fromkeys([text.upper(), text.title(), text.capitalize()], code)
        if text.removeprefix("-").isdecimal():
            spellings[f"{text}.0"] = code
    spellings |= codes
    flat = graph.add("Reshape", name, graph.constant([-1], np.int64))
    return graph.add(
        "LabelEncoder",
        flat,
        domain=ML,
        keys_strings=[text.encode(errors="replace") for text in spellings],
        values_int64s=list(spellings.values()),
        default_int64=unknown,
    )
