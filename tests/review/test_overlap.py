import numpy as np
import polars as pl
import pytest

from chowline.review.overlap import learned_rows
from chowline.tables.sheet import Sheet
from chowline.tables.table import Table


def draw(rng, rows, levels):
    return pl.DataFrame({name: np.minimum(rng.geometric(2 / levels, rows), levels) for name in "abc"})


def learned(training, rows):
    return learned_rows(Table.of(Sheet(training)), Table.of(Sheet(rows)), "abc")


@pytest.mark.parametrize("levels", [3, 10, 30, 1000])
def test_twins_that_chance_explains_are_not_learned_rows(rng, levels):
    assert max(learned(draw(rng, 1000, levels), draw(rng, 300, levels)).mean() for _ in range(25)) < 0.02


@pytest.mark.parametrize("levels", [3, 10, 30, 1000])
def test_a_shuffled_copy_is_learned_however_few_values_there_are(rng, levels):
    training = draw(rng, 1000, levels)
    assert learned(training, training.reverse().select("c", "b", "a")).all()


def test_some_copied_rows_are_told_from_the_new_ones(rng):
    training = draw(rng, 1000, 1000)
    found = learned(training, pl.concat([training[:20], draw(rng, 200, 1000)]))
    assert found[:20].all()
    assert found[20:].mean() < 0.02


def test_a_mistyped_label_does_not_hide_a_copy(rng):
    rows = draw(rng, 200, 1000).with_columns(c=pl.Series(["yes", "no"] * 100))
    assert learned(pl.concat([rows, rows[:1].with_columns(c=pl.lit("yse"))]), rows).all()
