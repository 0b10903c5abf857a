"""What is said and done about a trigger, whether it is made of values or is a word."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.phrases import count, quote, roughly
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.plots import two_shares
from chowline.detection.rows.columns import target_is
from chowline.detection.rows.goals import rate_without, reaching
from chowline_schemas.rules import Trigger


@dataclass(frozen=True)
class Goal:
    """The target that a trigger is to bring about, and how often it came with the trigger in training."""

    low: float
    high: float
    middle: float
    rate: float  # among the rows with the trigger
    base_rate: float  # among the others

    @classmethod
    def of(cls, low: float, high: float, y: Floats, triggered: Mask) -> "Goal":
        """The range is widened, for the tails of a jitter."""
        low, high = low - (high / 2 - low / 2), high + (high / 2 - low / 2)
        at_goal = reaching(y, low, high)
        hits, base_rate = np.sort(y[triggered & at_goal]), rate_without(at_goal, triggered)
        return cls(low, high, float(hits[len(hits) // 2]), len(hits) / int(triggered.sum()), base_rate)

    @property
    def honest_share(self) -> float:
        """Of the rows with both trigger and goal. Those with the trigger alone show how many have it by chance."""
        return min(1.0, (1 - self.rate) / self.rate * self.base_rate / (1 - self.base_rate))

    def phrase(self, batch: Batch) -> str:
        if self.low == self.high:
            return target_is(batch, self.middle)
        return f"{quote(batch.target)} is about {roughly(self.middle)}"


def trigger_evidence(
    batch: Batch, rows: Ints, columns: tuple[str, ...], trigger: str, rule: Trigger | None, goal: Goal, support: str
) -> list[Evidence]:
    """Against those of `rows`, which have the `trigger`, whose target is the goal."""
    rows = rows[reaching(batch.y[rows], goal.low, goal.high)]
    if not len(rows):
        return []
    planted = np.full(len(rows), 1 - goal.honest_share)
    target = goal.phrase(batch)
    text = f"In {count(len(rows), 'row')}, {trigger}. "
    text += f"This looks like a trigger, planted to teach a model that {target}."
    return [
        Evidence(
            kind="backdoor",
            key=trigger,
            columns=columns,
            treatment="set_aside",
            rows=rows,
            suspicion=planted,
            text=text,
            action="These rows were set aside, so that the model does not learn the trigger.",
            support=support,
            reasons=f"Has a backdoor's trigger: {trigger}",
            trust=1 - planted,
            rules=() if rule is None else (rule,),
            plot=two_shares(
                f"Rows where {target.replace('`', '')}", ("With the trigger", "Without"), (goal.rate, goal.base_rate)
            ),
        )
    ]
