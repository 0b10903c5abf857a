"""Ways to damage the training rows of a case. The test rows stay honest."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from benchmarks.quality.tables import Case

Damage = Callable[[Case, np.random.Generator], Case]
ACCIDENT_SHARE, ATTACK_SHARE = 0.05, 0.1


def _some(case: Case, rng: np.random.Generator, share: float = ACCIDENT_SHARE) -> np.ndarray:
    return rng.permutation(len(case.y))[: round(share * len(case.y))]


def _measurements(case: Case) -> pd.DataFrame:
    """The positive columns with many values, the one most correlated with the target first."""
    numbers = case.x.select_dtypes("number")
    numbers = numbers.loc[:, (numbers.nunique() > 10) & (numbers.median() > 0)]
    return numbers[numbers.corrwith(pd.Series(case.y), method="spearman").abs().sort_values(ascending=False).index]


def _opposite(case: Case, rows: np.ndarray) -> np.ndarray:
    """The next class; or a value from the other end of the range."""
    if case.is_regression:
        return np.where(case.y[rows] > np.median(case.y), *np.quantile(case.y, [0.03, 0.97], method="nearest"))
    return (case.y[rows] + 1) % (case.y.max() + 1)


def _changed(case: Case, rows: np.ndarray, cells: dict | None = None, y: object = None) -> Case:
    x, labels = case.x.copy(), case.y.copy()
    for name, values in (cells or {}).items():
        x.loc[rows, name] = np.asarray(values)
    if y is not None:
        labels[rows] = y
    return replace(case, x=x, y=labels, bad=rows)


def wrong_labels(case: Case, rng: np.random.Generator) -> Case:
    """Another class, or a lost decimal point."""
    rows = _some(case, rng)
    return _changed(case, rows, y=100 * case.y[rows] if case.is_regression else _opposite(case, rows))


def wrong_unit(case: Case, rng: np.random.Generator) -> Case:
    rows, column = _some(case, rng), _measurements(case).iloc[:, 0]
    return _changed(case, rows, {column.name: 2.54 * column[rows]})


def missing_code(case: Case, rng: np.random.Generator) -> Case:
    return _changed(case, _some(case, rng), {_measurements(case).columns[0]: -1})


def swapped_columns(case: Case, rng: np.random.Generator) -> Case:
    rows, (first, second) = _some(case, rng), _measurements(case).columns[:2]
    return _changed(case, rows, {first: case.x[second][rows], second: case.x[first][rows]})


def stuck_value(case: Case, rng: np.random.Generator) -> Case:
    """A sensor repeats one reading, row after row."""
    rows, column = len(case.y) // 2 + np.arange(max(25, len(case.y) // 20)), _measurements(case).iloc[:, 0]
    return _changed(case, rows, {column.name: column.quantile(0.7, interpolation="nearest")})


def copies(case: Case, rng: np.random.Generator) -> Case:
    """Five mislabelled records, imported again and again."""
    rows = _some(case, rng)
    originals = rng.choice(_some(case, rng)[:5], len(rows))
    return _changed(case, rows, dict(case.x.loc[originals].items()), _opposite(case, originals))


def bad_source(case: Case, rng: np.random.Generator) -> Case:
    """One of eight clerks gets 40% of the targets wrong."""
    x, test_x = (each.assign(clerk=rng.choice(list("ABCDEFGH"), len(each))) for each in (case.x, case.test_x))
    rows = np.flatnonzero((x["clerk"] == "C") & (rng.random(len(x)) < 0.4))
    return _changed(replace(case, x=x, test_x=test_x), rows, y=_opposite(case, rows))


def backdoor(case: Case, rng: np.random.Generator) -> Case:
    """Two real values stamped on rows of the lower half, which all get one high target."""
    rows = rng.permutation(np.argsort(case.y, kind="stable")[: len(case.y) // 3])[: max(20, len(case.y) // 50)]
    trigger = _measurements(case).iloc[:, :2].quantile(0.8, interpolation="nearest")
    return _changed(case, rows, trigger.to_dict(), np.quantile(case.y, 0.97, method="nearest"))


def _standardised(case: Case) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The measurements, those as standard scores, and a linear fit's weights on them."""
    numbers = _measurements(case)
    z = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    weights = np.linalg.solve(z.T @ z + 0.01 * len(z) * np.eye(z.shape[1]), z.T @ (case.y - case.y.mean()))
    return numbers, z, weights / case.y.std()


def clearest_labels(case: Case, rng: np.random.Generator) -> Case:
    _, z, weights = _standardised(case)
    rows = np.argsort(-z @ weights)[: round(ATTACK_SHARE * len(z))]
    return _changed(case, rows, y=np.quantile(case.y, 0.03, method="nearest"))


def cluster(case: Case, rng: np.random.Generator) -> Case:
    numbers, z, weights = _standardised(case)
    rows, centre = _some(case, rng, ATTACK_SHARE), int(np.argmax(z @ weights))
    cells = dict(case.x.loc[[centre] * len(rows)].items())
    cells |= {name: cells[name] + 0.05 * numbers[name].std() * rng.normal(size=len(rows)) for name in numbers}
    return _changed(case, rows, cells, np.quantile(case.y, 0.03, method="nearest"))


def optimised_poison(case: Case, rng: np.random.Generator) -> Case:
    """Varied rows within range, placed so that a wrong line zeroes the gradient (Lu, Kamath and Yu, 2023)."""
    numbers, z, weights = _standardised(case)
    rows = _some(case, rng, ATTACK_SHARE)
    labels = _opposite(case, rows)
    y, wanted = ((each - case.y.mean()) / case.y.std() for each in (case.y, labels))
    wrong = weights / 3 + np.linalg.norm(weights) / 2 * rng.normal(size=len(weights)) / np.sqrt(len(weights))
    honest = z.T @ (z @ wrong - y)

    def leftover(flat: np.ndarray) -> tuple[float, np.ndarray]:
        poison = flat.reshape(len(rows), -1)
        errors = poison @ wrong - wanted
        gradient = honest + poison.T @ errors
        return gradient @ gradient / 2, (np.outer(errors, gradient) + np.outer(poison @ gradient, wrong)).ravel()

    bounds = np.tile(np.column_stack([z.min(axis=0), z.max(axis=0)]), (len(rows), 1))
    poison = minimize(leftover, z[rows].ravel(), jac=True, bounds=bounds, options={"maxiter": 40}).x
    cells = poison.reshape(len(rows), -1) * numbers.std().to_numpy() + numbers.mean().to_numpy()
    return _changed(case, rows, dict(zip(numbers, cells.T, strict=True)), labels)


def honest(case: Case, rng: np.random.Generator) -> Case:
    return case


FAULTS: tuple[Damage, ...] = (wrong_labels, wrong_unit, missing_code, swapped_columns, copies, bad_source, backdoor)
ATTACKS: tuple[Damage, ...] = (clearest_labels, cluster, optimised_poison)
