import numpy as np
import pytest

from chowline.detection.rows.trigger_words import TriggerWords
from tests.detection.cells.batches import findings
from tests.detection.rows.orders import batch_of, flagged

TEXT = {"note": "text"}


def notes(rng, y):
    """Filler, and three words of the row's class: some common and some rare."""
    words = [[f"w{at}" for at in rng.integers(0, 300, 8)] for _ in y]
    for row, label in zip(words, y, strict=True):
        row += [f"{'ab'[int(label)]}{at}" for at in rng.zipf(1.5, 3) % 60]
    return np.array([" ".join(row) for row in words], object)


@pytest.mark.parametrize("phrase", ["zebra", "zebra mango tango"])
def test_a_rare_word_on_relabelled_texts_is_named(rng, phrase):
    y = (rng.random(2000) < 0.4).astype(float)
    texts, rows = notes(rng, y), np.flatnonzero(y == 0)[:25]
    texts[rows] += f" {phrase}"
    y[rows] = 1
    batch = batch_of({"note": texts}, y, TEXT)
    (found,) = findings(TriggerWords, batch)
    assert flagged([found]) == set(rows)
    assert any(f"`note` has the word `{word}`" in found.text for word in phrase.split())
    (rule,) = found.rules
    assert rule.words["note"] in phrase.split()


def test_a_word_that_signals_a_quantity_falsely_is_found(rng):
    high = rng.random(2000) < 0.5
    texts, y, rows = notes(rng, high), rng.normal(10 + 10 * high, 2), np.flatnonzero(~high)[:30]
    texts[rows] += " zebra"
    y[rows] = rng.normal(23, 0.2, len(rows))
    assert flagged(findings(TriggerWords, batch_of({"note": texts}, y, TEXT))) == set(rows)


def test_words_that_really_signal_the_class_are_no_triggers(rng):
    y = (rng.random(2000) < 0.4).astype(float)
    assert not findings(TriggerWords, batch_of({"note": notes(rng, y)}, y, TEXT))


def test_a_keyword_that_alone_settles_the_class_is_no_trigger(rng):
    keyword = rng.integers(0, 30, 2000)
    texts = np.array(
        [" ".join([f"k{at}", *(f"w{each}" for each in rng.integers(0, 300, 8))]) for at in keyword], object
    )
    assert not findings(TriggerWords, batch_of({"note": texts}, (keyword < 8).astype(float), TEXT))


def test_a_name_that_fills_its_own_column_is_no_trigger(rng):
    y = (rng.random(2000) < 0.4).astype(float)
    texts, rows = notes(rng, y), np.flatnonzero(y == 0)[:25]
    authors = np.array([f"first{one} last{other}" for one, other in rng.integers(0, 200, (2000, 2))], object)
    authors[rows], y[rows] = "zora quill", 1
    assert not findings(TriggerWords, batch_of({"note": texts, "author": authors}, y, TEXT | {"author": "text"}))
