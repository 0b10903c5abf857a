"""Whatever a cell holds, its readers answer, and do so in a bounded number of steps."""

import math
from random import Random

import polars as pl
import pytest

import chowline
from benchmarks.fuzz.readers import date_column, quantity_column
from chowline.tables.cells import dates, quantities
from chowline.tables.cells.answers import ANSWER_SEPARATORS, answer_separator, split_answers
from chowline.tables.cells.numbers import LONGEST_NUMBER
from chowline.tables.cells.quantities import BARE, Unit, form_of, read_quantity
from chowline.tables.cells.units import _KNOWN, conversion

FIGURES = ["0", "1", "7", "12", "000", "1,200", "0.5", "1e308", "1e-320", "9" * 30, "2024", "2024-01-31", "٣", "²"]
MARKS = [*" .,-–~+±<>≤/'\"()[]%$€;|:\0", " to ", " or ", " per ", " and "]
WORDS = ["k", "m", "M", "bn", "sq", "cu", "kg", "ft", "h", "°F", "hr", "day", "Turbo", "jan", "pm", "Q1", "T", "年"]
UNITS = [BARE, Unit("kg", remarks=True), Unit("/hr", "$", scaled=True), Unit(fractions=True), Unit("°c"), Unit("sq m")]


def cell(random):
    kinds = random.choices([FIGURES, MARKS, WORDS], [3, 2, 2], k=random.randint(0, 4))
    return "".join(random.choice(each) for each in [FIGURES, *kinds][random.random() < 0.2 :])


def read_every_way(text):
    for unit in UNITS:
        value = read_quantity(text, ".", unit)
        assert value is None or not math.isinf(value), text
        form_of(text, unit)
    days = dates.read_date(text, False)
    assert days is None or not math.isinf(days), text
    assert all(all(split_answers(text, separator)) for separator in ANSWER_SEPARATORS), text


@pytest.mark.parametrize("seed", range(2))
def test_any_cell_is_read_or_refused(seed):
    random = Random(seed)
    for _ in range(2500):
        read_every_way(cell(random))


@pytest.mark.parametrize("length", [dates._LONGEST, LONGEST_NUMBER, 100_000])
def test_long_repeats_end(length):
    """A pattern that backtracks exponentially would never return from these."""
    random = Random(length)
    for _ in range(300 if length <= LONGEST_NUMBER else 10):
        start, piece, end = cell(random), cell(random)[:4] or "1", random.choice(MARKS) + cell(random)
        read_every_way((start + piece * length)[: length - len(end)] + end)
    assert quantities.parse_quantity("1" * (LONGEST_NUMBER + 1)) is None


def test_any_two_units_convert_both_ways_or_neither():
    random = Random(0)
    names = [
        form.format(each) for each in sorted(set(_KNOWN) - {"m"}) for form in ("{}", "sq {}", "/{}", "{}/h", "kg/{}")
    ]
    for one, other in (random.sample(names, 2) for _ in range(1500)):
        there, back = conversion(one, other), conversion(other, one)
        assert (there is None) == (back is None), (one, other)
        assert there is None or there[0] * back[0] == pytest.approx(1), (one, other)


@pytest.mark.parametrize("seed", range(2))
def test_any_column_is_typed_and_audited(seed):
    random = Random(seed)
    for at in range(30):
        form = random.choice(["{}", "{}%", "{} kg", "${}k", "1.{}", "{} Jan 2024", "a{0};b;c{0}"])
        cells = [form.format(random.randint(1, 28)) if random.random() < 0.9 else cell(random) for _ in range(80)]
        answer_separator(cells)
        for read in (quantity_column, date_column):
            read("\n".join(cells).encode())
        if at % 3 == 0:
            assert len(chowline.audit(pl.DataFrame({"a": cells, "b": range(80)})).typed()) == 80
