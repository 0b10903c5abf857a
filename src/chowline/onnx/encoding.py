"""The encoder in ONNX."""

import numpy as np

from chowline.core.phrases import quote
from chowline.encoding.boolean import Boolean
from chowline.encoding.category import Category
from chowline.encoding.encoder import Encoder
from chowline.encoding.rows.base import Notes
from chowline.errors import InputError
from chowline.onnx.columns import Columns
from chowline.onnx.graph import Blocks, Graph
from chowline.tables.cells.column import Cells


def check_types(encoder: Encoder) -> None:
    for feature in encoder.features:
        if not isinstance(feature, Boolean | Category):
            raise InputError(
                f"Column {quote(feature.name)} is a {type(feature).__name__.lower()} column, and ONNX export covers "
                "only number, category and boolean columns. Train with it in `ignore`, or use the model file."
            )


def encode(graph: Graph, encoder: Encoder, columns: Columns) -> Blocks:
    """Both blocks as doubles. With no dense column, that block has width 0."""
    dense, sparse = _numbers(graph, encoder, columns)
    for feature in (each for each in encoder.features if each.labels()):
        listed = columns.levels[feature.name]
        if isinstance(feature, Category) and feature.is_sparse:
            codes = listed.take(graph, list(map(feature.level_of, listed.cells)), np.int64)
            levels = graph.constant(np.arange(len(feature.keys)), np.int64)
            sparse.append(graph.double(graph.add("Equal", codes, levels)))
        else:
            encoded = listed.take(graph, feature.encode(Cells(listed.cells), Notes(strict=False)))
            dense.append(graph.add("Squeeze", encoded, graph.constant([1], np.int64)))
    return Blocks(
        graph.beside(dense) if dense else graph.columns(sparse[0], []), graph.beside(sparse) if sparse else None
    )


def _numbers(graph: Graph, encoder: Encoder, columns: Columns) -> tuple[list[str], list[str]]:
    numbers, dense, sparse = encoder.numbers, [], []
    if numbers.names:
        given = graph.beside(columns.numbers[name] for name in numbers.names)
        missing = graph.add("Or", graph.add("IsNaN", given), graph.add("IsInf", given))
        if len(numbers.dense):
            dense.append(graph.columns(graph.blank(missing, given), numbers.dense))
        if len(numbers.gapped):
            dense.append(graph.double(graph.columns(missing, numbers.dense[numbers.gapped])))
        if len(numbers.sparse):
            sparse.append(graph.columns(graph.where(missing, graph.constant(0), given), numbers.sparse))
    return dense, sparse
