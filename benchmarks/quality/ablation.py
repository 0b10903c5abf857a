"""What each step of the learner is worth: `python -m benchmarks.quality.ablation [STEP ...]`.

Each step is switched off in turn, and measured on the damage that it is there for. A figure is what is lost without it,
with its standard error over the tables and seeds.
"""

import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.quality import damage, tools
from benchmarks.quality.damage import ATTACKS, Damage, honest
from benchmarks.quality.tables import honest_cases
from chowline.detection.labels import robust_linear
from chowline.detection.registry import DETECTORS
from chowline.selection import ensemble

MOST_ROWS, SEEDS = 800, 3
LABELS = "chowline.detection.labels"
LINEAR = {"hypothesis": "linear"}


@dataclass(frozen=True)
class Step:
    off: AbstractContextManager
    damages: tuple[Damage, ...] = (honest,)
    settings: dict[str, str] = field(default_factory=dict)


def without_detectors(*names: str) -> AbstractContextManager:
    return patch(
        "chowline.learning.table_fit.DETECTORS", tuple(each for each in DETECTORS if each.__name__ not in names)
    )


def without_candidate(name: str) -> AbstractContextManager:
    suitable = ensemble.hypotheses_to_try
    return patch.object(
        ensemble, "hypotheses_to_try", lambda *given: [each for each in suitable(*given) if each != name]
    )


def without_starts(*names: str) -> AbstractContextManager:
    return patch.multiple(robust_linear, **dict.fromkeys(names, lambda *_: []))


STEPS = {
    **{name: Step(without_candidate(name)) for name in ("linear", "additive", "multiplicative", "trees", "network")},
    "contrasts": Step(patch("chowline.hypotheses.tree_inputs.MOST_CONTRASTS", 0)),
    "named values": Step(patch("chowline.hypotheses.target_encoding.MOST_COLUMNS", 0)),
    "floors": Step(patch("chowline.learning.final_fit._floors", lambda *_: None), (honest, damage.wrong_labels)),
    "pockets": Step(patch(f"{LABELS}.pockets.FEWEST_SUSPECTS", np.inf), (honest, damage.clearest_labels)),
    "second fit": Step(patch("chowline.learning.judging.LONG_ROWS", 0), (damage.wrong_labels,)),
    "slips": Step(without_detectors("Slips"), (damage.wrong_labels,)),
    "units": Step(without_detectors("Units"), (damage.wrong_unit,)),
    "codes and far values": Step(without_detectors("Placeholders", "FarValues"), (damage.missing_code,)),
    "swaps": Step(without_detectors("Swaps"), (damage.swapped_columns,)),
    "stuck values": Step(without_detectors("StuckValues"), (damage.stuck_value,)),
    "clusters": Step(without_detectors("Clusters"), (damage.cluster,)),
    "copies": Step(without_detectors("Copies"), (damage.copies,)),
    "bad sources": Step(without_detectors("BadSources"), (damage.bad_source,)),
    "backdoors": Step(without_detectors("Backdoors"), (damage.backdoor,)),
    "plain and Chow starts": Step(without_starts("starting_weights"), ATTACKS, LINEAR),
    "trimmed starts": Step(without_starts("trimmed_starts"), ATTACKS, LINEAR),
    "all starts": Step(without_starts("starting_weights", "trimmed_starts"), ATTACKS, LINEAR),
    "cluster votes": Step(patch.object(robust_linear, "CLUSTER_VOTES", np.inf), ATTACKS, LINEAR),
    "exceptions": Step(patch(f"{LABELS}.suspects.find_exceptions", lambda *_: []), (honest,), {"threat": "adversary"}),
}


def measure(harm: Damage, settings: tuple[tuple[str, str], ...]) -> pd.DataFrame:
    figures = []
    for table, seed in product(honest_cases(MOST_ROWS), range(SEEDS)):
        case = harm(table, np.random.default_rng(seed))
        predicted, suspicion = tools.chowline(case, seed=seed, **dict(settings))
        figures.append({"skill": case.skill(predicted), "found": case.found(suspicion)})
    return pd.DataFrame(figures)


def main() -> None:
    with_all = cache(measure)
    for name in sys.argv[1:] or STEPS:
        step = STEPS[name]
        for harm in step.damages:
            whole = with_all(harm, tuple(step.settings.items()))
            with step.off:
                lost = whole - measure(harm, tuple(step.settings.items()))
            figures = (f"{what} {each.mean():6.2f} ± {each.sem():4.2f}" for what, each in lost.items())
            print(f"{name:22}{harm.__name__:18}", *figures, sep="   ", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
