"""Each row's suspicion and reason, from the filters and from the concept that was learned."""

import numpy as np
from scipy.special import expit

from chowline.chow.calibration import Calibration, calibrate
from chowline.chow.filtering import WhitenedRows
from chowline.chow.pruning import implausible
from chowline.chow.spectral import Filtered, clean_excess
from chowline.chow.statement import Statement
from chowline.core.matrix import Floats, Matrix
from chowline.core.result import BrokenCells, Reason, Verdicts

LEAST_AGREEMENT = 0.1  # of planted rows' labels with the concept


def judge(
    sample: WhitenedRows,
    filtered: Filtered,
    scores: Floats,
    y: Floats,
    calibration: Calibration,
    cells: BrokenCells,
    noise_rate: float | None,
) -> Verdicts:
    """A row is corrupted if its label was flipped or its features were planted. Flagged means more likely than not."""
    margins = scores * y
    odds = calibration.wrong_label_odds(margins)
    if not sample.complete.all():
        # With a cell missing the score is less sure, so only the complete rows can show how many labels were flipped.
        whole = calibrate(margins[sample.complete & filtered.kept])
        partial = calibrate(margins[~sample.complete & filtered.kept], whole.flip_rate)
        odds = np.where(sample.complete, whole.wrong_label_odds(margins), partial.wrong_label_odds(margins))
    wrong_label = expit(odds)
    suspicion = wrong_label + (1 - wrong_label) * _planted(filtered, margins)
    suspicion[sample.trusted] = 0

    reason = np.where(filtered.kept, Reason.WRONG_LABEL, Reason.OUTLIER)
    reason[cells.rows] = Reason.BROKEN_CELL
    reason[suspicion <= 0.5] = Reason.NONE
    if noise_rate is not None:
        reason[np.lexsort((-odds, -suspicion))[int(noise_rate * len(y)) :]] = Reason.NONE
    shown = reason[cells.rows] == Reason.BROKEN_CELL
    cells = BrokenCells(cells.rows[shown], cells.columns[shown], cells.low[shown], cells.high[shown])
    return Verdicts(
        suspicion, reason, reason != Reason.NONE, (scores > 0).astype(float), np.zeros(len(y), np.intp), cells
    )


def broken_cells(x: Floats, sample: WhitenedRows, statement: Statement) -> BrokenCells:
    """The cells of pruned rows that are implausible on their own."""
    pruned = np.flatnonzero(sample.pruned)
    scaled = statement.scaling.apply(Matrix(x[pruned])).dense.reshape(-1, 1)
    broken = implausible(scaled, np.isnan(x[pruned]).reshape(-1, 1), statement.law, x.size)
    rows, columns = np.nonzero(broken.reshape(len(pruned), x.shape[1]))
    if not len(rows):
        return BrokenCells()
    others = x[~sample.pruned]
    return BrokenCells(pruned[rows], columns, np.fmin.reduce(others)[columns], np.fmax.reduce(others)[columns])


def misstatement_warnings(
    sample: WhitenedRows, filtered: Filtered, scores: Floats, y: Floats, statement: Statement
) -> tuple[str, ...]:
    """Warnings for signs of a misstated distribution that corruption could also explain."""
    title = statement.law.title
    advice = f"If the data is not {title} with the stated mean and covariance, leave `distribution` as `unknown`."
    removed = ~filtered.kept
    agreeing = np.count_nonzero(scores[removed] * y[removed] > 0)
    if agreeing > 0.005 * len(y) and agreeing > 0.85 * removed.sum():
        return (
            f"The filter removed {removed.sum():,} rows as unlikely under the stated distribution, "
            f"though {agreeing:,} of them have the label that the model expects. {advice}",
        )
    left = sample.filtered.rounds[-1].eigenvalue if sample.filtered.rounds else 0
    if statement.degree == 1 and left > 0.8 + 4 * clean_excess(*sample.points.shape):
        return (f"After filtering, one direction still has {1 + left:.1f} times the stated variance. {advice}",)
    return ()


def _planted(filtered: Filtered, margins: Floats) -> Floats:
    """Each row's chance of having planted features, if its label is right.

    The filter's score is the chance before the label is seen. Where the planted rows mostly contradict the concept,
    a row that agrees with it is probably one of the clean rows that they hid among.
    """
    chance, removed = filtered.score, ~filtered.kept
    agreement = 1 - np.count_nonzero(margins[removed] < 0) / max(1.0, chance[removed].sum())
    weight = chance * max(LEAST_AGREEMENT, agreement)
    planted: Floats = weight / (weight + 1 - chance)
    return planted
