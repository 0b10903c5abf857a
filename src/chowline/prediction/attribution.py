"""Each predictor's scores, divided among the table's columns. The parts and the base always add up to the scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, singledispatch
from typing import Any, Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Matrix, Sparse
from chowline.core.result import Predictor
from chowline.errors import InputError
from chowline.hypotheses.blend import Blend
from chowline.hypotheses.intersection import Intersection
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.mapped import Mapped
from chowline.hypotheses.network import Network, pulled_back
from chowline.hypotheses.polynomial import Polynomial, expand
from chowline.hypotheses.scaled import Scaled
from chowline.hypotheses.tree_inputs import TreeInputs
from chowline.hypotheses.trees import Trees
from chowline.prediction.contrasts import leads
from chowline.prediction.tree_shap import shapley_values, shapley_values_by_row

FEW_ROWS = 32


@runtime_checkable
class MapsInputs(Protocol):
    @property
    def inner(self) -> Predictor: ...

    def inputs(self, x: Matrix) -> Matrix: ...

    def origins(self, width: int) -> Ints:
        """For each column of `inputs`, the one of the `width` given columns that it came from.

        Where some come from several, there is a row of such numbers for each, and they share the credit equally.
        """


@runtime_checkable
class MapsOutputs(Protocol):
    @property
    def inner(self) -> Predictor: ...

    def link(self, scores: Floats) -> Floats: ...


@dataclass(frozen=True)
class Inputs:
    x: Matrix
    typical: Matrix  # one row, from which the others' differences are measured
    shares: Sparse  # columns of `x` × table columns; each row adds up to 1

    def mapped(self, function: Callable[[Matrix], Matrix], origins: Ints | None = None) -> "Inputs":
        shares = self.shares if origins is None else equal_shares(origins, self.x.width) @ self.shares
        return Inputs(function(self.x), function(self.typical), shares)


def equal_shares(origins: Ints, width: int) -> Sparse:
    """New columns × the `width` old ones, from an array as `MapsInputs.origins` gives it."""
    return _equal_shares(origins.astype(np.intp).tobytes(), np.atleast_2d(origins).shape, width)


@lru_cache(maxsize=32)  # for a few rows, making these takes longer than using them
def _equal_shares(content: bytes, shape: tuple[int, int], width: int) -> Sparse:
    (ways, columns), origins = shape, np.frombuffer(content, np.intp)
    places = (np.tile(np.arange(columns), ways), origins)
    shares = sparse.csr_array((np.ones(origins.size), places), shape=(columns, width))
    shares.data = np.repeat(1 / np.diff(shares.indptr), np.diff(shares.indptr))
    return shares


@dataclass(frozen=True)
class Attribution:
    parts: Floats  # outputs × rows × table columns
    base: Floats  # rows × outputs


@singledispatch
def attribute(predictor: object, inputs: Inputs) -> Attribution:
    if isinstance(predictor, MapsInputs):
        return _through_map(predictor, inputs)
    if isinstance(predictor, MapsOutputs):
        return _through_link(predictor.link, attribute(predictor.inner, inputs), predictor.inner.scores(inputs.x))
    raise TypeError(f"a {type(predictor).__name__} cannot be explained")


def _through_map(predictor: MapsInputs, inputs: Inputs) -> Attribution:
    return attribute(predictor.inner, inputs.mapped(predictor.inputs, predictor.origins(inputs.x.width)))


def _through_link(link: Callable[[Floats], Floats], inner: Attribution, scores: Floats) -> Attribution:
    """Each inner output moves in turn from its base to its score, and its parts share the change that this makes."""
    point = inner.base.copy()
    base = before = link(point.copy())
    parts = np.zeros((base.shape[1], *inner.parts.shape[1:]))
    for output, own in enumerate(inner.parts):
        point[:, output] = scores[:, output]
        after, step = link(point.copy()), own.sum(axis=1, keepdims=True)
        parts += _slopes(after - before, step).T[:, :, None] * own
        before = after
    return Attribution(parts, base)


@attribute.register
def _scaled(predictor: Scaled, inputs: Inputs) -> Attribution:
    inputs = inputs.mapped(predictor.scaling.apply)
    if (mean := predictor.scaling.sparse_mean) is not None:  # the mean of scaled counts is not their mean, scaled
        inputs = replace(inputs, typical=Matrix(inputs.typical.dense, sparse.csr_array(mean[None])))
    return attribute(predictor.inner, inputs)


@attribute.register
def _mapped(predictor: Mapped, inputs: Inputs) -> Attribution:
    found, features = _through_map(predictor, inputs), predictor.features
    if not isinstance(features, TreeInputs) or not len(features.slopes):
        return found
    first, second = (inputs.shares[columns].toarray() for columns in features.pairs)
    moved = leads(features, predictor.inner, inputs.x, inputs.typical) @ (first - second) / 2
    return Attribution(found.parts + moved, found.base)


@attribute.register
def _blend(predictor: Blend, inputs: Inputs) -> Attribution:
    members = [attribute(part, inputs) for part in predictor.parts]
    parts: Any = sum(weight * each.parts for weight, each in zip(predictor.weights, members, strict=True))
    base: Any = sum(weight * each.base for weight, each in zip(predictor.weights, members, strict=True))
    return Attribution(parts, base + predictor.offset)


@attribute.register
def _linear(predictor: Linear, inputs: Inputs) -> Attribution:
    """Shapley values: each weight times its cell's difference from the typical one."""
    dense, many, split = inputs.x.dense.astype(float), inputs.x.sparse, inputs.x.dense.shape[1]
    change, usual, parts = dense - inputs.typical.dense, _usual_sparse(inputs), []
    for weights in predictor.weights.T:
        grouped = inputs.shares * weights[:, None].astype(float)
        if many is None:
            parts.append(change @ grouped)
        else:
            grouped = grouped.tocsr()
            parts.append(change @ grouped[:split] + (many @ grouped[split:]).toarray() - usual @ grouped[split:])
    base = inputs.typical.dense.astype(float) @ predictor.weights[:split] + usual @ predictor.weights[split:]
    base += predictor.bias
    return Attribution(np.array(parts), np.repeat(base, len(dense), axis=0))


@attribute.register
def _polynomial(predictor: Polynomial, inputs: Inputs) -> Attribution:
    """A monomial's columns share it equally, which gives Shapley values where the typical row is 0."""
    terms, many = predictor.terms, np.arange(inputs.x.dense.shape[1], inputs.x.width)
    degree = max(map(len, terms), default=1)
    origins = np.array([(term * degree)[:degree] for term in terms], np.intp).reshape(len(terms), degree)
    origins = np.hstack([origins.T, np.tile(many, (degree, 1))])
    return _linear(
        predictor.inner, inputs.mapped(lambda x: Matrix(expand(x.dense.astype(float), terms), x.sparse), origins)
    )


@attribute.register
def _intersection(predictor: Intersection, inputs: Inputs) -> Attribution:
    """A row is explained by the face that decides it."""
    faces, rows = _linear(predictor.faces, inputs), np.arange(len(inputs.x))
    lowest, sign = predictor.faces.scores(inputs.x).argmin(axis=1), 1 if predictor.inside else -1
    return Attribution(sign * faces.parts[lowest, rows][None], sign * faces.base[rows, lowest][:, None])


@attribute.register
def _trees(predictor: Trees, inputs: Inputs) -> Attribution:
    """TreeSHAP. XGBoost's own is several times slower."""
    if inputs.x.sparse is not None:
        raise InputError("These trees are from Chowline 0.1.0, and cannot be explained. Retrain the model.")
    cells, leaves = inputs.x.dense, predictor.leaves
    found = shapley_values_by_row(leaves, cells) if len(cells) < FEW_ROWS else shapley_values(predictor.forest, cells)
    base = np.tile(leaves.means + predictor.bias, (len(cells), 1))
    return Attribution(np.array([own @ inputs.shares for own in found]), base)


@attribute.register
def _network(predictor: Network, inputs: Inputs) -> Attribution:
    """DeepLIFT's rescale rule (Shrikumar, Greenside and Kundaje, 2017): each unit is taken as a line between its
    typical input and this row's."""
    x, typical, slopes = inputs.x, inputs.typical, []
    for layer in predictor.layers[:-1]:
        own, usual = layer.scores(x), layer.scores(typical)
        x, typical = Matrix(np.maximum(own, 0)), Matrix(np.maximum(usual, 0))
        slopes.append(_slopes(x.dense - typical.dense, own - usual))
    first, split, parts = predictor.layers[0].weights, inputs.x.dense.shape[1], []
    for weights in predictor.layers[-1].weights.T:
        pull = weights * slopes[-1]
        for layer, slope in zip(predictor.layers[-2:0:-1], slopes[-2::-1], strict=True):
            pull = pulled_back(layer, pull) * slope
        part = (pull @ first[:split].T * (inputs.x.dense - inputs.typical.dense)) @ inputs.shares[:split]
        if inputs.x.sparse is not None:
            cells = inputs.x.sparse.tocoo()
            values = cells.data * np.einsum("ij,ij->i", pull[cells.row], first[split + cells.col])
            part += (sparse.csr_array((values, cells.coords), cells.shape) @ inputs.shares[split:]).toarray()
            part -= pull @ (first[split:].T * _usual_sparse(inputs) @ inputs.shares[split:])
        parts.append(part)
    return Attribution(np.array(parts), np.repeat(predictor.layers[-1].scores(typical), len(x), axis=0))


def _usual_sparse(inputs: Inputs) -> Floats:
    return np.zeros((1, 0)) if inputs.typical.sparse is None else np.asarray(inputs.typical.sparse.toarray(), float)


def _slopes(rise: Floats, run: Floats) -> Floats:
    return np.asarray(np.divide(rise, run, out=np.zeros(rise.shape), where=run != 0))
