"""A table's columns in brief: enough to tell later whether new rows are like it."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.core.stored import stored
from chowline.encoding.category import Category
from chowline.encoding.encoder import Encoder
from chowline.encoding.vector import Vector
from chowline.prediction.groups import Groups
from chowline.tables.cells.quantities import AnyUnit

POINTS = 64
SAMPLE_CELLS = 1_000_000
FEWEST_SAMPLED, MOST_SAMPLED = 300, 20_000  # rows


@stored("marginals")
@dataclass(frozen=True)
class Marginals:
    """The distributions of some columns of numbers. Zeros are counted apart, or they would hide the rest."""

    rows: int
    blank: Ints  # rows, by column
    zero: Ints
    points: Floats  # columns × `POINTS`: quantiles of the other cells, evenly spaced

    @classmethod
    def of(cls, cells: Floats) -> "Marginals":
        blank, zero = np.isnan(cells).sum(axis=0), (cells == 0).sum(axis=0)
        ordered = np.ascontiguousarray(np.where(cells == 0, np.nan, cells).T)
        ordered.sort(axis=1)
        places = (len(cells) - blank - zero)[:, None] * (np.arange(POINTS) + 0.5) / POINTS
        return cls(len(cells), blank, zero, np.take_along_axis(ordered, places.astype(np.intp), axis=1))


@stored("profile")
@dataclass(frozen=True)
class Profile:
    numbers: Marginals  # of the `number_columns`
    present: Ints  # for each column of the matrix, the rows in which it is above 0
    blank: Ints  # for each dense column, the rows in which it is unknown
    target: Marginals | None  # for numbers
    classes: Ints | None  # the rows of each class

    @classmethod
    def of(cls, encoder: Encoder, x: Matrix, y: Floats, classes: int, counted: Mask) -> "Profile":
        """Of the `counted` rows of `x`, and of all the labels in `y`."""
        rows = np.flatnonzero(counted)
        x, y = x[rows[sample_rows(len(rows), x.dense.shape[1])]], y[~np.isnan(y)]
        present = (x.dense > 0).sum(axis=0)
        if x.sparse is not None:
            present = np.append(present, np.bincount(x.sparse.indices[x.sparse.data > 0], minlength=x.sparse.shape[1]))
        return cls(
            Marginals.of(x.dense[:, number_columns(encoder)]),
            present.astype(np.int32),
            np.isnan(x.dense).sum(axis=0).astype(np.int32),
            Marginals.of(y[sample_rows(len(y), 1), None]) if len(y) and not classes else None,
            np.bincount(y.astype(np.intp), minlength=classes) if len(y) and classes else None,
        )

    def levels(self, encoder: Encoder, category: Category) -> Ints:
        """The rows of each level, and then those of no known level."""
        columns = encoder.places_of(category.name)
        rows, counts = self.numbers.rows, self.present[columns]
        if category.has_reference:
            counts = np.append(rows - counts.sum() - self.blank[columns[0]], counts)
        return np.append(counts, rows - counts.sum())


@stored("reference")
@dataclass(frozen=True)
class Reference:
    """What a model remembers of its training table."""

    typical: Floats  # a cell for each dense column
    profile: Profile | None = None
    moving: tuple[str, ...] = ()  # columns that are expected to change
    weight_column: str | None = None
    class_weights: Floats | None = None  # one a class, if training had a `class_weight`
    notation: tuple[AnyUnit, str] = ("", "")  # the unit and the marks with which a numeric target was written
    no_label: tuple[str, ...] = ()  # the keys of cells that training read as no label, such as `ask for price`
    groups: Groups | None = None
    trusted: tuple[str, ...] = ()  # the ids of the findings that a review trusted


def sample_rows(rows: int, width: int) -> Ints | slice:
    size = int(np.clip(SAMPLE_CELLS // max(width, 1), FEWEST_SAMPLED, MOST_SAMPLED))
    return slice(None) if rows <= size else np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def typical_row(dense: Floats, sound: Mask) -> Floats:
    """Each column's mean over the `sound` rows."""
    rows = np.flatnonzero(sound)
    cells = dense[rows[sample_rows(len(rows), dense.shape[1])]].astype(float)
    return np.asarray(np.nansum(cells / np.maximum((~np.isnan(cells)).sum(axis=0), 1), axis=0))


def number_columns(encoder: Encoder) -> Ints:
    """The dense columns that hold the user's own numbers."""
    vectors = (encoder.places_of(each.name)[: each.length] for each in encoder.features if isinstance(each, Vector))
    return np.concatenate([np.arange(len(encoder.numbers.dense)), *vectors])
