"""A model as an ONNX file that needs nothing of Chowline."""

import json

import numpy as np
from onnx import TensorProto, helper

from chowline.model import Model
from chowline.onnx.cleaning import cleaned, rules_that_matter
from chowline.onnx.encoding import check_types, encode
from chowline.onnx.graph import ML, Graph
from chowline.onnx.predictors import scores
from chowline_schemas.summary import ModelSummary

# Old enough for most runtimes in use.
IR_VERSION = 8
OPERATOR_SETS = {"": 17, ML: 3}


def to_onnx(model: Model) -> bytes:
    """The content of an ONNX file that predicts as the model does, with its encoding and rules.

    Each column is an input of shape (rows, 1) under its own name: doubles for numbers, and otherwise strings. The
    outputs are `predictions` and, for classes, `probabilities`.

    Args:
        model: A model that has a target.

    Raises:
        InputError: The model reads a date, text or vector column.
    """
    model.require_target()
    pipeline = model.pipeline
    check_types(pipeline.encoder)
    rules = rules_that_matter(pipeline)
    names = list(dict.fromkeys([*pipeline.encoder.columns, *(name for rule in rules for name in rule.names)]))
    graph = Graph(reserved=names)
    columns = cleaned(graph, pipeline, rules, names)
    inputs = [
        helper.make_tensor_value_info(
            name, TensorProto.DOUBLE if name in columns.numbers else TensorProto.STRING, ["rows", 1]
        )
        for name in names
    ]
    scored = scores(pipeline.bounded, graph, encode(graph, pipeline.encoder, columns))
    if pipeline.classes is None:
        values = graph.add("Reshape", scored, graph.constant([-1], np.int64), output="predictions")
        outputs = [helper.make_tensor_value_info(values, TensorProto.DOUBLE, ["rows"])]
    else:
        logits = graph.add("Mul", scored, graph.constant([-0.5, 0.5])) if len(pipeline.classes) == 2 else scored
        probabilities = graph.add("Softmax", logits, axis=1, output="probabilities")
        best = _chosen(graph, probabilities, model.summary)
        labels = graph.add("Gather", graph.constant(pipeline.labels, pipeline.labels.dtype), best, output="predictions")
        outputs = [
            helper.make_tensor_value_info(labels, helper.np_dtype_to_tensor_dtype(pipeline.labels.dtype), ["rows"]),
            helper.make_tensor_value_info(probabilities, TensorProto.DOUBLE, ["rows", len(pipeline.classes)]),
        ]
    exported = helper.make_model(
        helper.make_graph(graph.nodes, "chowline", inputs, outputs, graph.constants),
        producer_name="chowline",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid(*pair) for pair in OPERATOR_SETS.items()],
    )
    about = {name: json.dumps(getattr(model.summary, name)) for name in ("classes", "positive_class", "threshold")}
    helper.set_model_props(exported, {"target": model.summary.target, **about})
    return bytes(exported.SerializeToString())


def _chosen(graph: Graph, probabilities: str, summary: ModelSummary) -> str:
    """The place of each row's class. A threshold ranks the positive class above all others, or else below them."""
    if summary.threshold is not None:
        reached = graph.add("GreaterOrEqual", probabilities, graph.constant(summary.threshold))
        first_or_last = graph.where(reached, graph.constant(2), graph.constant(-1))
        is_positive = graph.constant(np.arange(len(summary.classes or ())) == summary.positive_place, bool)
        probabilities = graph.where(is_positive, first_or_last, probabilities)
    return graph.add("ArgMax", probabilities, axis=1, keepdims=0)
