"""Each feature map's `apply` in ONNX."""

from functools import singledispatch

import numpy as np

from chowline.core.matrix import Floats
from chowline.errors import InputError
from chowline.hypotheses.logs import Logs
from chowline.hypotheses.markers import Markers
from chowline.hypotheses.ramps import Ramps
from chowline.hypotheses.target_encoding import ValueEncoding
from chowline.hypotheses.tree_inputs import TreeInputs
from chowline.onnx.graph import ML, Blocks, Graph
from chowline.prediction.bounds import Bounds


def asinh(graph: Graph, tensor: str) -> str:
    """In single precision, the only one in which ONNX Runtime has `Asinh`."""
    return graph.double(graph.add("Asinh", graph.single(tensor)))


@singledispatch
def mapped(features: object, graph: Graph, x: Blocks) -> Blocks:
    raise InputError(f"A model with a `{type(features).__name__.lower()}` part cannot be exported to ONNX.")


@mapped.register
def _bounds(bounds: Bounds, graph: Graph, x: Blocks) -> Blocks:
    def outside(ends: Floats) -> str:
        low, high = map(graph.constant, ends)
        return graph.add("Or", graph.add("Less", x.dense, low), graph.add("Greater", x.dense, high))

    dense, counts = x.dense, x.sparse
    if bounds.held.size:
        held = graph.add("Min", graph.add("Max", dense, graph.constant(bounds.held[0])), graph.constant(bounds.held[1]))
        dense = graph.where(outside(bounds.held), held, dense)
        dense = graph.blank(outside(bounds.used), dense)
    if counts is not None and bounds.largest_count is not None:
        counts = graph.clip(counts, bounds.largest_count)
    return Blocks(dense, counts)


@mapped.register
def _logs(logs: Logs, graph: Graph, x: Blocks) -> Blocks:
    if not len(logs.columns):
        return x
    sizes = graph.add("Sub", graph.columns(x.dense, logs.columns), graph.constant(logs.zeros))
    centred = graph.add(
        "Sub", graph.add("Log", graph.add("Max", sizes, graph.constant(logs.floors))), graph.constant(logs.centres)
    )
    places = np.arange(logs.split)
    places[logs.columns] = logs.split + np.arange(len(logs.columns))
    both = graph.beside([x.dense, graph.add("Div", centred, graph.constant(logs.scales))])
    return Blocks(graph.columns(both, places), x.sparse)


@mapped.register
def _markers(features: Markers, graph: Graph, x: Blocks) -> Blocks:
    dense = x.dense
    for code in np.unique(features.codes).tolist():
        codes = np.where(np.isin(np.arange(features.split), features.coded[features.codes == code]), code, np.nan)
        dense = graph.blank(graph.add("Equal", dense, graph.constant(codes)), dense)
    marked = graph.columns(dense, features.columns)
    blank = graph.add("Not", graph.add("Equal", marked, marked))
    return Blocks(graph.beside([dense, graph.double(blank)]), x.sparse)


@mapped.register
def _ramps(features: Ramps, graph: Graph, x: Blocks) -> Blocks:
    constant, ramps = graph.constant, None
    if len(features.columns):
        risen = graph.add("Sub", graph.columns(x.dense, features.columns), constant(features.starts))
        clipped = graph.add("Clip", graph.add("Div", risen, constant(features.widths)), constant(0), constant(1))
        ramps = graph.add("Mul", graph.add("Sub", clipped, constant(features.means)), constant(features.height))
    return Blocks(graph.beside([asinh(graph, x.dense), ramps]), x.sparse)


@mapped.register
def _tree_inputs(features: TreeInputs, graph: Graph, x: Blocks) -> Blocks:
    cells = graph.beside([x.dense, x.sparse])
    parts = [graph.columns(cells, features.dense)]
    if len(features.slopes):
        first, second = (graph.columns(cells, columns) for columns in features.pairs)
        parts.append(
            graph.add(
                "Sub",
                _squashed(graph, first),
                graph.add("Mul", _squashed(graph, second), graph.constant(features.slopes)),
            )
        )
    parts.append(graph.columns(cells, features.sparse))
    if len(features.encoded):
        present = graph.double(graph.add("Greater", cells, graph.constant(0)))
        parts.append(graph.add("MatMul", present, graph.constant(features.encodings)))
    parts += [_by_value(graph, each, cells) for each in features.by_value]
    return Blocks(graph.beside(parts))


def _by_value(graph: Graph, encoding: ValueEncoding, cells: str) -> str:
    column, values = graph.single(graph.columns(cells, encoding.column)), encoding.values.tolist()
    places = graph.add(
        "LabelEncoder",
        column,
        domain=ML,
        keys_floats=values,
        values_int64s=range(len(values)),
        default_int64=len(values),
    )
    return graph.add("Gather", graph.constant(encoding.means), places, axis=0)


def _squashed(graph: Graph, tensor: str) -> str:
    """asinh in double precision, from the cells in single: a tree's split must fall on the same side as in Python."""
    cells = graph.double(graph.single(tensor))
    size = graph.add("Abs", cells)
    root = graph.add("Sqrt", graph.add("Add", graph.add("Mul", size, size), graph.constant(1)))
    return graph.add("Mul", graph.add("Sign", cells), graph.add("Log", graph.add("Add", size, root)))
