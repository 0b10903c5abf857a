"""A small multilayer network, trained by Adam on the derivatives of any loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, pairwise

import numpy as np

from chowline.core.matrix import Floats, Matrix
from chowline.core.result import Predictor
from chowline.core.stored import retired, stored
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.mapped import Mapped
from chowline.hypotheses.path import Choice, Hypothesis, Step
from chowline.hypotheses.ramps import Ramps
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec

HIDDEN = (64, 32)
RATE = 0.02
DECAY = 0.1
BATCHES_AN_EPOCH = 8
LARGEST_BATCH = 1024
MOST_EPOCHS = 50
MOST_ROWS = 100_000
PATIENCE = 5
BAGGED = 2  # more gain next to nothing in a blend, and each costs as much to run
SCORED_ROWS = 128  # at a time: larger layers leave the cache, and cost fresh pages of memory in every call


@stored("block_diagonal")
@dataclass(frozen=True)
class BlockDiagonal:
    """A layer of several networks side by side, in which each block of outputs sees only its own block of inputs."""

    weights: Floats  # (blocks, inputs, outputs)
    bias: Floats  # (blocks × outputs,)

    def scores(self, x: Matrix) -> Floats:
        return _by_block(x.dense, self.weights) + self.bias


Layer = Linear | BlockDiagonal


@stored("multilayer")
@dataclass(frozen=True)
class Network:
    """Every layer but the last is followed by max(0, ·)."""

    layers: tuple[Layer, ...]

    @cached_property
    def _in_float64(self) -> tuple[Layer, ...]:
        """For a single row, converting the weights takes longer than using them."""
        return tuple(replace(layer, weights=layer.weights.astype(float)) for layer in self.layers)

    def scores(self, x: Matrix) -> Floats:
        layers = self._in_float64 if x.dense.dtype == float else self.layers
        starts = range(0, len(x), SCORED_ROWS)
        parts = (x[start : start + SCORED_ROWS] for start in starts) if len(starts) > 1 else [x]
        return np.concatenate([_forward(layers, part)[1] for part in parts], dtype=float)


@retired("network")
def _first_format(layers: tuple[Layer, ...]) -> Predictor:
    """Those networks took their dense inputs through asinh, as `Ramps` do."""
    none = np.arange(0)
    return Mapped(Ramps(0, none, none * 1.0, none * 1.0, none * 1.0, 1.0), Network(layers))


def pulled_back(layer: Layer, pull: Floats) -> Floats:
    """A gradient for the layer's outputs, as one for its inputs."""
    return pull @ layer.weights.T if isinstance(layer, Linear) else _by_block(pull, layer.weights.swapaxes(1, 2))


def _by_block(cells: Floats, weights: Floats) -> Floats:
    count, inputs, outputs = weights.shape
    product = np.empty((len(cells), count, outputs), np.result_type(cells, weights))
    np.matmul(cells.reshape(len(cells), count, inputs).swapaxes(0, 1), weights, out=product.swapaxes(0, 1))
    return product.reshape(len(cells), count * outputs)


def _path(sample: Sample, held: Sample, loss: Loss, spec: LearningSpec) -> Iterator[Step]:
    rng = np.random.default_rng([spec.seed, len(sample)])
    sizes = (sample.x.width, *HIDDEN, sample.outputs)
    # One flat vector, so that an update is a few array operations whatever the number of layers.
    flat = np.zeros(sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes)), np.float32)
    gradient, momentum, spread, average = (np.zeros_like(flat) for _ in range(4))
    layers, gradients = _as_layers(flat, sizes), _as_layers(gradient, sizes)
    for layer in layers:
        layer.weights[:] = rng.normal(scale=0.5 / np.sqrt(len(layer.weights) + 1), size=layer.weights.shape)
    layers[-1].bias[:] = sample.constant_scores()

    batch_rows = min(max(32, len(sample) // BATCHES_AN_EPOCH), LARGEST_BATCH)
    epoch_rows = min(len(sample), 100 * batch_rows)
    steps = 0
    for epoch in range(1, MOST_EPOCHS + 1):
        for rows in np.array_split(rng.permutation(len(sample))[:epoch_rows], max(1, epoch_rows // batch_rows)):
            y, weights = sample.y[rows], sample.weights[rows]
            inputs, scores = _forward(layers, sample.x[rows])
            if steps % BATCHES_AN_EPOCH == 0:
                loss = loss.rescaled(scores, y, weights)
            _backward(layers, inputs, loss.derivatives(scores, y).gradient * (weights / len(rows))[:, None], gradients)
            steps += 1
            momentum += 0.1 * (gradient - momentum)
            spread += 0.01 * (gradient * gradient + 1e-20 - spread)
            momentum[abs(momentum) < 1e-20] = 0  # subnormal numbers are very slow
            flat *= 1 - RATE * DECAY
            flat -= RATE * (1 - 0.99**steps) ** 0.5 / (1 - 0.9**steps) * momentum / (np.sqrt(spread) + 1e-7)
            # The running average of the weights is the model: it is steadier than the last step.
            average += min(1.0, 8 / (steps + 7)) * (flat - average)
        network = Network(_as_layers(average.copy(), sizes))
        error = held.error(_forward(network.layers, held.x)[1].astype(float), loss)
        yield Step(epoch, error, partial(replace, network))


def _bagged(sample: Sample, loss: Loss, spec: LearningSpec, choice: Choice) -> Predictor:
    """Two folds' networks have seen every row between them, and their mean is better than any one new fit."""
    networks = list(choice.predictors)[:BAGGED]
    if not choice.is_current:
        specs = (spec.model_copy(update={"seed": spec.seed + at}) for at in range(len(networks)))
        paths = (_path(sample, sample[:1], loss, each) for each in specs)
        networks = [next(islice(path, int(choice.complexity) - 1, None)).predictor() for path in paths]
    return _mean_of([each for each in networks if isinstance(each, Network)])


def _mean_of(networks: Sequence[Network]) -> Network:
    """One wide network whose scores are the mean of these."""
    first, *middle, last = zip(*(network.layers for network in networks), strict=True)
    biases = [np.concatenate([layer.bias for layer in layers]) for layers in (first, *middle)]
    entry = Linear(np.hstack([layer.weights for layer in first]), biases[0])
    blocks = [np.stack([layer.weights for layer in layers]) for layers in middle]
    output = Linear(np.vstack([layer.weights for layer in last]) / len(last), np.mean([each.bias for each in last], 0))
    return Network((entry, *map(BlockDiagonal, blocks, biases[1:]), output))


NETWORK = Hypothesis(_path, _bagged, PATIENCE, partial(Ramps.fit, height=1.0), MOST_ROWS)


def _as_layers(flat: Floats, sizes: tuple[int, ...]) -> tuple[Linear, ...]:
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in pairwise(sizes)])
    blocks = (part.reshape(-1, outputs) for part, outputs in zip(np.split(flat, ends[:-1]), sizes[1:], strict=True))
    return tuple(Linear(block[:-1], block[-1]) for block in blocks)


def _forward(layers: tuple[Layer, ...], x: Matrix) -> tuple[list[Matrix], Floats]:
    """Each layer's input, and the scores."""
    inputs = [x]
    for layer in layers[:-1]:
        sums = layer.scores(inputs[-1])
        inputs.append(Matrix(np.maximum(sums, 0, out=sums)))
    return inputs, layers[-1].scores(inputs[-1])


def _backward(layers: tuple[Linear, ...], inputs: list[Matrix], pull: Floats, into: tuple[Linear, ...]) -> None:
    pull = pull.astype(np.float32)
    for depth in reversed(range(len(layers))):
        into[depth].weights[:], into[depth].bias[:] = inputs[depth].transposed_times(pull), pull.sum(axis=0)
        if depth:
            pull = (pull @ layers[depth].weights.T) * (inputs[depth].dense > 0)
