"""What `auto` tries."""

from chowline.hypotheses.sample import Sample
from chowline.losses import LOSSES
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec

FEWEST_FLEXIBLE_ROWS = 50
MOST_TREE_OUTPUTS = 100  # each class grows its own trees
MOST_NETWORK_SPARSE = 1000  # every step of the network updates a weight for every column


def hypotheses_to_try(sample: Sample, spec: LearningSpec) -> list[str]:
    if spec.hypothesis != "auto":
        return [spec.hypothesis]
    dense, is_flexible = sample.x.dense.shape[1], len(sample) >= FEWEST_FLEXIBLE_ROWS
    is_amount = sample.zero is not None and loss_for(spec, sample.classes).predicts == "mean"
    suits = {
        "linear": True,
        "exponential": is_amount and sample.zeros is not None,
        "power": is_amount and sample.zeros is not None,
        "additive": is_flexible and dense > 0,
        "multiplicative": is_flexible and is_amount,
        "trees": is_flexible and sample.outputs <= MOST_TREE_OUTPUTS,
        "network": is_flexible and sample.x.width - dense <= MOST_NETWORK_SPARSE,
    }
    return [name for name, suited in suits.items() if suited]


def loss_for(spec: LearningSpec, classes: int) -> Loss:
    """Unless told otherwise, numbers are predicted by their mean, so that predictions add up."""
    return LOSSES[spec.loss if spec.loss != "auto" else "logistic" if classes else "squared"](spec)
