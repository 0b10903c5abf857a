"""Each predictor's `scores` in ONNX. All tensors between steps are doubles."""

import json
from collections import defaultdict
from functools import singledispatch
from typing import Any

import numpy as np

from chowline.errors import InputError
from chowline.hypotheses.blend import Blend
from chowline.hypotheses.intersection import Intersection
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.links import Clipped, Exponential, Floored
from chowline.hypotheses.mapped import Mapped
from chowline.hypotheses.network import BlockDiagonal, Network
from chowline.hypotheses.polynomial import Polynomial
from chowline.hypotheses.scaled import LARGEST, Scaled, Scaling
from chowline.hypotheses.trees import Trees
from chowline.onnx.feature_maps import mapped
from chowline.onnx.graph import ML, Blocks, Graph


@singledispatch
def scores(predictor: object, graph: Graph, x: Blocks) -> str:
    raise InputError(f"A model with a `{type(predictor).__name__.lower()}` part cannot be exported to ONNX.")


@scores.register
def _scaled(predictor: Scaled, graph: Graph, x: Blocks) -> str:
    scaling, constant = predictor.scaling, graph.constant
    dense = x.dense
    if len(scaling.centre):
        centre = constant(scaling.centre)
        centred = graph.add("Sub", graph.where(graph.within(dense, scaling.low, scaling.high), dense, centre), centre)
        dense = graph.clip(graph.add("Div", centred, constant(scaling.scale)), LARGEST)
    return scores(predictor.inner, graph, Blocks(dense, x.sparse and _scaled_sparse(scaling, graph, x.sparse)))


def _scaled_sparse(scaling: Scaling, graph: Graph, cells: str) -> str:
    if scaling.counts:
        cells = graph.add("Log", graph.add("Add", graph.add("Max", cells, graph.constant(0)), graph.constant(1)))
    if scaling.sparse_scale is not None:
        cells = graph.add("Div", cells, graph.constant(scaling.sparse_scale))
    if scaling.counts:
        squared = graph.add("ReduceSumSquare", cells, axes=[1])
        cells = graph.add("Div", cells, graph.add("Sqrt", graph.add("Add", squared, graph.constant(1e-30))))
    return graph.clip(cells, LARGEST)


@scores.register
def _linear(predictor: Linear, graph: Graph, x: Blocks) -> str:
    product = graph.add("MatMul", graph.beside([x.dense, x.sparse]), graph.constant(predictor.weights))
    return graph.add("Add", product, graph.constant(predictor.bias))


@scores.register
def _polynomial(predictor: Polynomial, graph: Graph, x: Blocks) -> str:
    by_degree = defaultdict(list)
    for position, term in enumerate(predictor.terms):
        by_degree[len(term)].append(position)
    products = []
    for positions in by_degree.values():
        factors = graph.columns(x.dense, [predictor.terms[position] for position in positions])
        products.append(graph.add("ReduceProd", factors, axes=[2], keepdims=0))
    order = np.argsort([position for positions in by_degree.values() for position in positions])
    expanded = graph.columns(graph.beside(products), order) if products else graph.columns(x.dense, [])
    return scores(predictor.inner, graph, Blocks(expanded, x.sparse))


@scores.register
def _intersection(predictor: Intersection, graph: Graph, x: Blocks) -> str:
    depth = graph.add("ReduceMin", scores(predictor.faces, graph, x), axes=[1])
    return depth if predictor.inside else graph.add("Neg", depth)


@scores.register
def _block_diagonal(predictor: BlockDiagonal, graph: Graph, x: Blocks) -> str:
    count, inputs, _ = predictor.weights.shape
    own = (graph.columns(x.dense, np.arange(inputs) + block * inputs) for block in range(count))
    products = [graph.add("MatMul", *pair) for pair in zip(own, map(graph.constant, predictor.weights), strict=True)]
    return graph.add("Add", graph.beside(products), graph.constant(predictor.bias))


@scores.register
def _network(predictor: Network, graph: Graph, x: Blocks) -> str:
    for layer in predictor.layers[:-1]:
        x = Blocks(graph.add("Max", scores(layer, graph, x), graph.constant(0)))
    return scores(predictor.layers[-1], graph, x)


@scores.register
def _blend(predictor: Blend, graph: Graph, x: Blocks) -> str:
    parts = zip(predictor.parts, predictor.weights, strict=True)
    weighted = [graph.add("Mul", scores(part, graph, x), graph.constant(weight)) for part, weight in parts]
    return graph.add("Sum", *weighted, graph.constant(predictor.offset))


@scores.register
def _mapped(predictor: Mapped, graph: Graph, x: Blocks) -> str:
    return scores(predictor.inner, graph, mapped(predictor.features, graph, x))


@scores.register
def _exponential(predictor: Exponential, graph: Graph, x: Blocks) -> str:
    inner = scores(predictor.inner, graph, x)
    below = graph.add("Min", inner, graph.constant(predictor.knee))
    return graph.add(
        "Mul", graph.add("Exp", below), graph.add("Add", graph.add("Sub", inner, below), graph.constant(1))
    )


@scores.register
def _clipped(predictor: Clipped, graph: Graph, x: Blocks) -> str:
    ends = graph.constant(predictor.low), graph.constant(predictor.high)
    return graph.add("Clip", scores(predictor.inner, graph, x), *ends)


@scores.register
def _floored(predictor: Floored, graph: Graph, x: Blocks) -> str:
    constant, is_binary = graph.constant, len(predictor.floors) == 2
    tempered = graph.add("Mul", scores(predictor.inner, graph, x), constant(predictor.inverse_temperature))
    logits = graph.add("Add", tempered, constant(predictor.bias))
    unfloored = graph.add("Softmax", graph.add("Mul", logits, constant([-0.5, 0.5])) if is_binary else logits, axis=1)
    shares = graph.add(
        "Add", graph.add("Mul", unfloored, constant(1 - predictor.floors.sum())), constant(predictor.floors)
    )
    logs = graph.add("Log", shares)
    return graph.add("MatMul", logs, constant([[-1], [1]])) if is_binary else logs


@scores.register
def _trees(predictor: Trees, graph: Graph, x: Blocks) -> str:
    cells = graph.single(graph.beside([x.dense, x.sparse]))
    if x.sparse is not None:  # XGBoost was given a sparse matrix, in which it takes every zero as missing
        zero = graph.add("Equal", cells, graph.constant(0, np.float32))
        cells = graph.where(zero, graph.constant(np.nan, np.float32), cells)
    summed = graph.add("TreeEnsembleRegressor", cells, domain=ML, n_targets=len(predictor.bias), **_nodes(predictor))
    return graph.add("Add", graph.double(summed), graph.constant(predictor.bias))


def _nodes(predictor: Trees) -> dict[str, Any]:
    model = json.loads(predictor.booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    attributes = defaultdict(list)
    for number, (tree, output) in enumerate(zip(model["trees"], model["tree_info"], strict=True)):
        pending = [0]
        for node in pending:  # pruned nodes stay in XGBoost's arrays, so walk from the root
            left, right = tree["left_children"][node], tree["right_children"][node]
            value, leaf = float(tree["split_conditions"][node]), left < 0
            entry = {
                "nodes_treeids": number,
                "nodes_nodeids": node,
                "nodes_modes": "LEAF" if leaf else "BRANCH_LT",
                "nodes_featureids": tree["split_indices"][node],
                "nodes_values": value,
                "nodes_truenodeids": max(left, 0),
                "nodes_falsenodeids": max(right, 0),
                "nodes_missing_value_tracks_true": int(tree["default_left"][node]),
            }
            if leaf:
                entry |= {
                    "target_treeids": number,
                    "target_nodeids": node,
                    "target_ids": output,
                    "target_weights": value,
                }
            else:
                pending += [left, right]
            for name, item in entry.items():
                attributes[name].append(item)
    return attributes
