"""Redraw the plots and print the table in docs/algorithms.md: `python -m benchmarks.concepts`."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.concept_attacks import ATTACKS, Sample, Score, far_cluster, halfspaces, labelled, polynomial
from chowline.chow import chow_parameters, learn_concept
from chowline.core.matrix import Matrix
from chowline.core.problem import Problem
from chowline_schemas.learning import LearningSpec

IMAGES = Path(__file__).parent.parent / "docs" / "images"
ROWS, TEST_ROWS = 30_000, 100_000
RATES = (0.01, 0.03, 0.06, 0.10, 0.15)
TABLE_RATES = (0.03, 0.10)
WIDTHS = (10, 20, 50, 100, 200, 500)
ROWS_A_COLUMN, WIDTH_RATE = 200, 0.05
OURS, PLAIN, GUIDE = "#1f6fb2", "#d9702a", "#777777"


@dataclass(frozen=True)
class Concept:
    name: str
    width: int
    score: Score
    settings: dict[str, Any]


def concepts(rng: np.random.Generator) -> list[Concept]:
    return [
        Concept("Halfspace", 20, halfspaces(20, 1, 0, rng), {}),
        Concept("Offset halfspace", 50, halfspaces(50, 1, -0.5, rng), {}),
        Concept("Quadratic", 10, polynomial(10, 2, rng), {"hypothesis": "polynomial", "degree": 2}),
        Concept("Cubic", 5, polynomial(5, 3, rng), {"hypothesis": "polynomial", "degree": 3}),
        Concept("Two halfspaces", 20, halfspaces(20, 2, 0.5, rng), {"hypothesis": "intersection"}),
    ]


def error(train: Sample, test: Sample, **settings: Any) -> float:
    spec = LearningSpec(distribution="gaussian", **settings)
    learned = learn_concept(Problem.of(Matrix(train.x), (train.y > 0) * 1.0, 2, spec))
    return float(np.mean(np.sign(learned.predictor.scores(Matrix(test.x))[:, 0]) != test.y))


def against_rate(rng: np.random.Generator) -> Figure:
    """Also prints each attack's error as a multiple of ε."""
    drawn = concepts(rng)
    figure, panels = plt.subplots(1, 3, figsize=(10, 3.2), sharey=True, layout="constrained")
    shown = {concept.name: panel for concept, panel in zip(drawn[::2], panels, strict=True)}
    cells: dict[str, list[str]] = {name: [] for name in ATTACKS}
    for concept in drawn:
        clean, test = (labelled(rng.normal(size=(rows, concept.width)), concept.score) for rows in (ROWS, TEST_ROWS))
        panel = shown.get(concept.name)
        rates = RATES if panel else TABLE_RATES
        ours, plain = np.zeros((2, len(ATTACKS), len(rates)))
        for row, (name, attack) in enumerate(ATTACKS.items()):
            for column, rate in enumerate(rates):
                train = attack(clean, int(rate * ROWS), rng)
                ours[row, column] = error(train, test, **concept.settings)
                plain[row, column] = error(train, test, filter=False, **concept.settings) if panel else np.nan
            cells[name].append(" / ".join(f"{ours[row, rates.index(rate)] / rate:.2f}" for rate in TABLE_RATES))
        worst = (ours.max(axis=0) / rates).round(2)
        print(f"{concept.name}: the worst attack's error ÷ ε at ε = {rates} is {worst}")
        if panel:
            for errors, colour, label in ((plain, PLAIN, "No filter"), (ours, OURS, "Chowline")):
                panel.plot(rates, errors.max(axis=0), "o-", color=colour, label=f"{label}, worst attack")
                panel.plot(rates, errors.mean(axis=0), "o:", color=colour, label=f"{label}, mean")
            panel.plot(rates, rates, color=GUIDE, linewidth=1, label="ε")
            panel.xaxis.set_major_formatter(PercentFormatter(1, 0))
            panel.set_xticks(rates)
            _label(panel, f"{concept.name}, {concept.width} columns", "Corrupted share ε", percent=True)
    panels[0].set_ylabel("Test error")
    panels[0].legend(frameon=False, fontsize=8)

    print("| Attack | " + " | ".join(concept.name for concept in drawn) + " |")
    print("| --- " * (len(drawn) + 1) + "|")
    for name, row_cells in cells.items():
        print(f"| `{name}` | " + " | ".join(row_cells) + " |")
    return figure


def against_width(rng: np.random.Generator) -> Figure:
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
    distances, errors = np.zeros((2, 2, len(WIDTHS)))
    for column, width in enumerate(WIDTHS):
        score = halfspaces(width, 1, 0, rng)
        clean, test = (labelled(rng.normal(size=(rows, width)), score) for rows in (ROWS_A_COLUMN * width, ROWS))
        train = far_cluster(clean, int(WIDTH_RATE * len(clean.y)), rng)
        truth = np.append(0, np.sqrt(2 / np.pi) * score(np.eye(width)))
        for row, filtered in enumerate((False, True)):
            distances[row, column] = np.linalg.norm(chow_parameters(train.x, train.y, filter=filtered).values - truth)
            errors[row, column] = error(train, test, filter=filtered)
    for panel, figures, title in (
        (left, distances, "Distance from the true Chow vector"),
        (right, errors, "Test error"),
    ):
        panel.plot(WIDTHS, figures[0], "o-", color=PLAIN, label="No filter")
        panel.plot(WIDTHS, figures[1], "o-", color=OURS, label="Chowline")
        panel.set_xscale("log")
        panel.set_xticks(WIDTHS, [str(width) for width in WIDTHS])
        _label(panel, title, "Columns", percent=panel is right)
        print(f"{title} at {WIDTHS} columns: no filter {figures[0].round(3)}, Chowline {figures[1].round(3)}")
    left.legend(frameon=False)
    return figure


def _label(panel: Axes, title: str, across: str, percent: bool) -> None:
    panel.set_title(title, fontsize=10)
    panel.set_xlabel(across)
    panel.spines[["top", "right"]].set_visible(False)
    if percent:
        panel.locator_params(axis="y", steps=[1, 2, 5, 10])
        panel.yaxis.set_major_formatter(PercentFormatter(1, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=IMAGES, help="the folder for the plots")
    asked = parser.parse_args()
    asked.out.mkdir(parents=True, exist_ok=True)
    for name, draw in (("error-by-rate", against_rate), ("error-by-width", against_width)):
        draw(np.random.default_rng(asked.seed)).savefig(asked.out / f"{name}.png", dpi=110)


if __name__ == "__main__":
    main()
