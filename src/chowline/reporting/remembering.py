"""What a model keeps of its training table, to judge new rows by."""

from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.encoding.rows.base import Notes, Rows, TrainingRows
from chowline.learning.result import TableFit
from chowline.learning.roles import with_class_weights
from chowline.prediction.groups import Groups, likeness, pair_share
from chowline.prediction.labels import read_labels
from chowline.prediction.profile import Profile, Reference, number_columns, sample_rows, typical_row
from chowline.reporting.counting import weights_of
from chowline.reporting.moving import moving_columns
from chowline.tables.cells.levels import level_key

MOST_NO_LABELS = 100


def remember(fit: TableFit, rows: TrainingRows, x: Matrix, groups: Ints | None) -> Reference:
    """`rows` are the whole table. `x` and `groups` are of the used ones. Rows of weight 0 are not remembered."""
    encoder, counted = fit.pipeline.encoder, fit.weights > 0
    reference = Reference(
        typical_row(fit.pipeline.bounds.apply(x).dense, counted & ~fit.audit.flagged[fit.used]),
        moving=moving_columns(rows.take(fit.used) if len(x) < len(rows) else rows, x, encoder, fit.spec),
        weight_column=fit.spec.weight_column,
        class_weights=class_weights(fit),
        notation=(fit.target.unit, fit.target.marks),
        groups=_groups(fit, x, groups),
        trusted=tuple(each.finding for each in fit.spec.decisions if each.finding and each.action == "trust"),
    )
    labels = np.where(weights_of(rows, encoder, reference, Notes(strict=False)) == 0, np.nan, fit.labels)
    labels[fit.used[~counted]] = np.nan
    profile = Profile.of(encoder, x, labels, len(fit.target.classes or ()), counted)
    return replace(reference, profile=profile, no_label=_no_label(fit, rows, reference))


def class_weights(fit: TableFit) -> Floats | None:
    """How much more than its own weight a row of each class counted."""
    if fit.spec.class_weight is None:
        return None
    labels = fit.target.y[fit.used].astype(np.intp)
    counted, own = (
        np.bincount(labels, each)
        for each in (with_class_weights(fit.weights, fit.target, fit.used, fit.spec), fit.weights)
    )
    return np.asarray(counted / np.where(own > 0, own, 1))


def _no_label(fit: TableFit, rows: Rows, reference: Reference) -> tuple[str, ...]:
    unlabelled = np.isnan(fit.target.y)
    unlabelled[fit.dropped] = False
    if not unlabelled.any() or (labels := read_labels(rows, fit.target.name, fit.pipeline, reference)) is None:
        return ()
    keys = Counter(map(level_key, compress(labels.spellings, unlabelled[labels.unknown])))
    return tuple(key for key, _ in keys.most_common(MOST_NO_LABELS))


def _groups(fit: TableFit, x: Matrix, groups: Ints | None) -> Groups | None:
    if fit.spec.group_column is None or groups is None:
        return None
    encoder, counted = fit.pipeline.encoder, np.flatnonzero(fit.weights > 0)
    sample = counted[sample_rows(len(counted), x.dense.shape[1])]
    x, y, groups, sources = x[sample], fit.target.y[fit.used[sample], None], groups[sample], encoder.layout.sources
    numbers, target = number_columns(encoder), len(encoder.columns)
    # What drift compares: which cells are set, blank or 0, and where numbers lie.
    properties = [(x.dense > 0, sources[: x.dense.shape[1]]), (np.isnan(x.dense), sources[: x.dense.shape[1]])]
    properties += [(marks, sources[numbers]) for marks in _placings(x.dense[:, numbers])]
    if x.sparse is not None:
        properties.append((x.sparse > 0, sources[x.dense.shape[1] :]))
    of_target = [y == np.arange(len(fit.target.classes))] if fit.target.classes else _placings(y)
    properties += [(marks, np.full(marks.shape[1], target)) for marks in of_target]
    found = [likeness(sparse.csr_array(marks, dtype=float), owners, target + 1, groups) for marks, owners in properties]
    return Groups(fit.spec.group_column, pair_share(groups), np.max(found, axis=0))


def _placings(cells: Floats) -> list[Mask]:
    """The cells that are 0, that pass each quartile, and that are in the middle half."""
    places = np.array([[1], [2], [3]]) * (~np.isnan(cells)).sum(axis=0) // 4
    low, middle, high = (cells > each for each in np.take_along_axis(np.sort(cells, axis=0), places, axis=0))
    return [cells == 0, low, middle, high, low & ~high]
