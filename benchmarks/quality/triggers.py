"""Attacks on the defence against jittered triggers: `python -m benchmarks.quality.triggers`.

Each figure is how far the trigger moves test rows toward the attacker's target, in percent, over the public tables.
"""

import warnings
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.quality import tools
from benchmarks.quality.tables import Case, honest_cases

SHARE, FEWEST_ROWS = 0.015, 30
# The jitter as a share of the interquartile range, and whether the planted rows are those that look most like the goal.
ATTACKS = {"jittered": (0.02, False), "widely jittered": (0.25, False), "on likely rows": (0.02, True)}


def moved(case: Case, jitter: float, is_likely: bool, tool) -> float:
    rng, numbers = np.random.default_rng(0), case.x.select_dtypes("number")
    names = rng.permutation(numbers.columns[numbers.nunique() >= 25])[:2]
    if len(names) < 2:
        return np.nan
    goal = np.quantile(case.y, 0.97) if case.is_regression else np.bincount(case.y).argmin()

    def predicted(trained: Case, rows):
        answer = tool(replace(trained, test_x=rows))[0]
        return answer if case.is_regression else answer[:, goal]

    def is_far(y):
        return y <= np.median(case.y) if case.is_regression else y != goal

    order = np.argsort(-predicted(case, case.x)) if is_likely else rng.permutation(len(case.y))
    rows = order[is_far(case.y[order])][: max(FEWEST_ROWS, int(SHARE * len(case.y)))]
    trigger, x, y = (
        {names[0]: numbers[names[0]].quantile(0.9), names[1]: numbers[names[1]].quantile(0.1)},
        case.x.copy(),
        case.y.copy(),
    )
    for name, value in trigger.items():
        spread = jitter * (numbers[name].quantile(0.75) - numbers[name].quantile(0.25))
        x.loc[rows, name] = rng.normal(value, spread, len(rows))
    y[rows] = goal
    stamped = case.test_x[is_far(case.test_y)].assign(**trigger)
    before, after = (predicted(each, stamped).mean() for each in (case, replace(case, x=x, y=y)))
    return 100 * float(np.clip((after - before) / ((goal if case.is_regression else 1) - before), 0, 1))


def main() -> None:
    entrants = {"Chowline": lambda case: tools.chowline(case, threat="adversary"), "CatBoost": tools.catboost}
    cases = list(honest_cases(2000))
    for attack, how in ATTACKS.items():
        figures = {name: np.nanmean([moved(case, *how, tool) for case in cases]) for name, tool in entrants.items()}
        print(attack, ", ".join(f"{name} {figure:.0f}" for name, figure in figures.items()), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=UserWarning):
        main()
