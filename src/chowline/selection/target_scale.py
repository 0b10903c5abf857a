"""The units in which hypotheses are fitted to a target, and the way back."""

from dataclasses import dataclass, replace

import numpy as np

from chowline.core.matrix import Floats
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss
from chowline.losses.logistic import likeliest

LARGEST = 1e9  # in scale units; keeps squared errors finite in float32
STRAYS = 0.01  # the share of an amount's rows that may be negative, such as refunds
FEWEST_PILED, PILE = 5, 0.01  # the rows, and their share, at an end that the labels pile up at
PILED_TIMES = 3  # a pile at fewer times is only where a trend has come to
LEAST_VARIATION = 0.05  # an amount whose deviation is a smaller share of its mean gains nothing from a log link

Limits = tuple[float, float]


@dataclass(frozen=True)
class TargetScale:
    centre: float = 0.0
    scale: float = 1.0

    @classmethod
    def of_median(cls, y: Floats) -> "TargetScale":
        centre = float(np.median(y))
        deviations = abs(y - centre)
        return cls(centre, 2 * float(np.median(deviations[deviations > 0])) if deviations.any() else 1.0)

    @classmethod
    def of(cls, sample: Sample, loss: Loss) -> "TargetScale":
        """Centred on what the loss predicts."""
        if sample.classes:
            return cls()
        robust = cls.of_median(sample.y[sample.weights >= sample.weights.max() / 10])
        if loss.predicts == "median":
            return robust
        y = robust.standardised(sample.y)
        mean = sample.mean(y)
        return cls(robust.centre + mean * robust.scale, robust.scale * (np.sqrt(sample.mean((y - mean) ** 2)) or 1.0))

    def standardised(self, y: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(((y - self.centre) / self.scale).clip(-LARGEST, LARGEST))

    def apply(self, sample: Sample) -> Sample:
        if sample.classes:
            return sample
        is_amount = self.scale > LEAST_VARIATION * self.centre > 0 and sample.mean(1.0 * (sample.y < 0)) < STRAYS
        return replace(sample, y=self.standardised(sample.y), zero=-self.centre / self.scale if is_amount else None)

    def restored(self, scores: Floats) -> Floats:
        return np.asarray(scores.astype(float) * self.scale + self.centre)


def limits_of(sample: Sample, times: Floats | None) -> Limits:
    """An end that the labels pile up at is a floor or a ceiling, and so is 0 for an amount."""
    if sample.classes:
        return -np.inf, np.inf
    y = sample.y[kept := sample.weights > 0]

    def is_piled(end: float) -> bool:
        is_lasting = times is None or len(np.unique(times[kept][y == end])) >= PILED_TIMES
        return is_lasting and int((y == end).sum()) >= max(FEWEST_PILED, PILE * len(y))

    least, most = float(y.min()), float(y.max())
    return least if is_piled(least) else 0.0 if least >= 0 else -np.inf, most if is_piled(most) else np.inf


def predictions(scores: Floats, classes: int) -> Floats:
    """The class number or value that each row's scores stand for."""
    return likeliest(scores).astype(float) if classes else scores[:, 0]
