"""A small multilayer network, trained by Adam on the derivatives of any loss."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from chowline.core.matrix import Floats, Matrix
from chowline.core.stored import stored
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.sample import Fit, Sample
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec

HIDDEN = (64, 32)
RATE = 0.02
DECAY = 0.1
BATCHES_AN_EPOCH = 8
LARGEST_BATCH = 1024
TEXTBOOK_EPOCHS = 30
MOST_EPOCHS = 50
PATIENCE = 5


@stored("network")
@dataclass(frozen=True)
class Network:
    """Dense inputs pass through asinh, which tames long tails; every layer but the last is followed by max(0, ·)."""

    layers: tuple[Linear, ...]

    def scores(self, x: Matrix) -> Floats:
        return x.by_blocks(lambda block: _forward(self.layers, _tamed(block))[1]).astype(float)


def fit_network(
    sample: Sample, loss: Loss, spec: LearningSpec, warm_start: Fit | None, validation: Sample | None
) -> Fit:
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
    epochs = MOST_EPOCHS if validation else round(warm_start.complexity) if warm_start else TEXTBOOK_EPOCHS
    steps, lowest = 0, np.inf
    for epoch in range(1, epochs + 1):
        for rows in np.array_split(rng.permutation(len(sample))[:epoch_rows], max(1, epoch_rows // batch_rows)):
            y, weights = sample.y[rows], sample.weights[rows]
            inputs, scores = _forward(layers, _tamed(sample.x[rows]))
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
        error = validation.error(Network(_as_layers(average, sizes)).scores(validation.x), loss) if validation else 0
        if not validation or error < lowest * (1 - 1e-3) - 1e-4:
            best, lowest = Fit(Network(_as_layers(average.copy(), sizes)), epoch), error
        elif epoch >= best.complexity + PATIENCE:
            break
    return best


def _tamed(x: Matrix) -> Matrix:
    return Matrix(np.arcsinh(x.dense), x.sparse)


def _as_layers(flat: Floats, sizes: tuple[int, ...]) -> tuple[Linear, ...]:
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in pairwise(sizes)])
    blocks = (part.reshape(-1, outputs) for part, outputs in zip(np.split(flat, ends[:-1]), sizes[1:], strict=True))
    return tuple(Linear(block[:-1], block[-1]) for block in blocks)


def _forward(layers: tuple[Linear, ...], x: Matrix) -> tuple[list[Matrix], Floats]:
    """Each layer's input, and the scores."""
    inputs = [x]
    for layer in layers[:-1]:
        inputs.append(Matrix(np.maximum(layer.scores(inputs[-1]), 0)))
    return inputs, layers[-1].scores(inputs[-1])


def _backward(layers: tuple[Linear, ...], inputs: list[Matrix], pull: Floats, into: tuple[Linear, ...]) -> None:
    pull = pull.astype(np.float32)
    for depth in reversed(range(len(layers))):
        into[depth].weights[:], into[depth].bias[:] = inputs[depth].transposed_times(pull), pull.sum(axis=0)
        if depth:
            pull = (pull @ layers[depth].weights.T) * (inputs[depth].dense > 0)
