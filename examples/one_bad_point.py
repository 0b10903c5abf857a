"""One corrupted point drags a least-squares line, while the Huber and filtered lines stay.

python examples/one_bad_point.py [PICTURE.png]     # the picture needs matplotlib
"""

import sys

import numpy as np

from chowline import RobustRegressor

SETTINGS = {
    "least squares": {"loss": "squared", "filter": False},
    "Huber": {"loss": "huber", "filter": False},
    "filtered least squares": {"loss": "squared"},
}


def points() -> tuple[np.ndarray, np.ndarray]:
    """Twenty points near y = 2x + 1. The last has lost its value to a code."""
    x = np.linspace(0, 10, 20)
    y = 2 * x + 1 + np.random.default_rng(0).normal(size=20)
    y[-1] = -40
    return x[:, None], y


def draw(x: np.ndarray, y: np.ndarray, fits: dict[str, RobustRegressor], path: str) -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    axes.scatter(x, y, s=14, color="black", zorder=3)
    for (name, fit), style in zip(fits.items(), ("C3-", "C1-", "C0--"), strict=True):
        axes.plot(x, fit.predict(x), style, label=f"{name}: slope {fit.coef_[0]:.2f}")
        axes.scatter(x[fit.flagged_], y[fit.flagged_], s=120, facecolors="none", edgecolors="C0")
    axes.set(xlabel="x", ylabel="y", title="The true slope is 2; the ringed point was flagged")
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(path, dpi=110)


def main() -> None:
    x, y = points()
    fits = {name: RobustRegressor(hypothesis="linear", **settings).fit(x, y) for name, settings in SETTINGS.items()}
    for name, fit in fits.items():
        print(f"{name:24} slope {fit.coef_[0]:.2f}, flagged rows {np.flatnonzero(fit.flagged_).tolist()}")
    if len(sys.argv) > 1:
        draw(x, y, fits, sys.argv[1])


if __name__ == "__main__":
    main()
