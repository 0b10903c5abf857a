"""Material for charts. Everything but the histogram comes from a sample, so the cost does not grow with the table."""

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Mask, Matrix
from chowline.learning.result import TableFit
from chowline_schemas.summary import Histogram, Insights, Picture, Point

BINS = 20
PICTURED_TRUSTED, PICTURED_FLAGGED = 600, 400
SHUFFLED_COLUMNS = 40  # in a wider table, those most correlated with the scores
SCORED_ROWS = 4000  # in all, over the shuffled columns
POWER_STEPS = 8


def find_insights(fit: TableFit, x: Matrix) -> Insights:
    rng, flagged = np.random.default_rng(0), fit.audit.flagged[fit.used]
    trusted = rng.permutation(np.flatnonzero(~flagged))[:PICTURED_TRUSTED]
    suspects = rng.permutation(np.flatnonzero(flagged))[:PICTURED_FLAGGED]
    shown = np.concatenate([trusted, suspects])
    typical = np.arange(len(shown)) < (len(trusted) or len(shown))
    sample = x[shown]
    standard = _standardised(sample, typical)
    places = _project(standard, rng).round(3).tolist()
    y, classes, reasons = fit.target.y[fit.used[shown]].tolist(), fit.target.classes, fit.audit.kinds(fit.used[shown])
    points = [
        Point(
            row=row,
            x=across,
            y=up,
            flagged=reason is not None,
            kind=reason,
            label=label if classes is None else classes[int(label)],
        )
        for row, (across, up), reason, label in zip(fit.used[shown].tolist(), places, reasons, y, strict=True)
    ]
    return Insights(
        suspicion=_histogram(fit.suspicion, fit.flagged),
        importance=_importance(fit, sample[typical], standard[typical]),
        picture=Picture(x_axis="first principal direction", y_axis="second principal direction", points=points),
    )


def _histogram(suspicion: Floats, flagged: Mask) -> Histogram:
    edges = np.arange(BINS + 1) / BINS
    trusted, suspects = (np.histogram(suspicion[among], BINS, (0, 1))[0].tolist() for among in (~flagged, flagged))
    return Histogram(edges=edges.tolist(), trusted=trusted, flagged=suspects)


def _standardised(sample: Matrix, typical: Mask) -> Matrix:
    """Columns on one scale, with absurd values drawn in far enough to stay on the page."""
    with np.errstate(all="ignore"):  # empty and constant columns become zeros
        usual = sample.dense[typical]
        present = (~np.isnan(usual)).sum(axis=0)
        centre = np.nansum(usual, axis=0) / present
        spread = np.sqrt(np.nansum((usual - centre) ** 2, axis=0) / present)
        dense = np.clip(np.nan_to_num((sample.dense - centre) / np.where(spread > 0, spread, 1)), -8, 8)
    if sample.sparse is None:
        return Matrix(dense)
    present = abs(sample.sparse.sign())
    return Matrix(dense, sparse.csr_array(sparse.diags_array(np.maximum(present.sum(axis=1), 1) ** -0.5) @ present))


def _project(standard: Matrix, rng: np.random.Generator) -> Floats:
    """The rows along their two principal directions, by subspace iteration."""
    places: Floats = rng.normal(size=(len(standard), min(6, len(standard))))
    for _ in range(POWER_STEPS):
        directions = standard.transposed_times(np.linalg.qr(places - places.mean(axis=0))[0])
        places = standard.times(directions)
    left, sizes, _ = np.linalg.svd(places - places.mean(axis=0), full_matrices=False)
    return np.asarray(left[:, :2] * np.sqrt(sizes[:2]))


def _importance(fit: TableFit, sample: Matrix, standard: Matrix) -> dict[str, float]:
    """How far the scores move when one table column takes its cells from other rows."""
    encoder, predictor = fit.pipeline.encoder, fit.pipeline.bounded
    sources, split = encoder.layout.sources, sample.dense.shape[1]
    scores = predictor.scores(sample).astype(float)
    pull = np.zeros(len(encoder.columns))
    np.maximum.at(pull, sources, abs(standard.transposed_times(scores - scores.mean(axis=0))).max(axis=1))
    chosen = np.argsort(-pull, kind="stable")[:SHUFFLED_COLUMNS]

    size = min(len(sample), SCORED_ROWS // len(chosen))
    own = np.tile(np.arange(size), len(chosen))
    kept, other = sample[own], sample[(own + 1) % size]
    shuffled = np.repeat(chosen, size)
    mixed = None
    if kept.sparse is not None:
        change = (other.sparse - kept.sparse).tocoo()
        change.data *= sources[split + change.col] == shuffled[change.row]
        mixed = kept.sparse + change.tocsr()
    dense = np.where(sources[:split] == shuffled[:, None], other.dense, kept.dense)
    moved = abs(predictor.scores(Matrix(dense, mixed)) - scores[own]).reshape(len(chosen), -1).mean(axis=1)
    shares = moved / moved.sum() if moved.sum() > 0 else np.zeros(len(chosen))
    return {encoder.columns[chosen[at]]: round(float(shares[at]), 4) for at in np.argsort(-shares, kind="stable")}
