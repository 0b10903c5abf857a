"""Quantities, several answers and mixed dates, as people write them."""

import math
import subprocess
import sys
from datetime import date, timedelta
from random import Random

import numpy as np
import polars as pl
import pytest

from benchmarks.fuzz.mutations import edited
from benchmarks.fuzz.readers import quantity_column
from benchmarks.fuzz.samples import quantities
from chowline import InputError, read_table
from chowline.encoding.readers import Reader
from chowline.encoding.rows.inputs import as_rows
from chowline.encoding.rows.lists import ListRows
from chowline.review.appending import appended
from chowline.tables.cells.column_unit import column_unit
from chowline.tables.cells.quantities import read_quantity
from chowline.tables.cells.units import _NAMES, _registry
from chowline.tables.editing import with_cells
from chowline_schemas.training import TrainingSpec
from tests.tables.files import trained

N = range(30, 90)


def as_file(**columns):
    return pl.DataFrame(columns).write_csv().encode()


def read(cells, name="a"):
    """A column's type, its values as training reads them, and the warnings."""
    data = as_file(**{name: cells, "other": [row + 0.5 for row in range(len(cells))]})
    info, rows = read_table(data).info, as_rows(data)
    kind = info.columns[0].type
    values = Reader.fit(rows, 0, name, kind, None).measures(rows, 0) if kind in ("number", "date") else None
    return kind, values, info.warnings


def among(form, cells):
    return [*cells, *(form.format(number) for number in N)]


@pytest.mark.parametrize(
    ("form", "values"),
    [
        ("{}.5K", {"558.5K": 558_500, "1.260M": 1_260_000, "2B": 2e9, "1.1k": 1100}),
        ("{}k", {"950": 950, "7.5k": 7500, "1.2m": 1_200_000}),
        ("{}000", {"1.2M": 1_200_000, "3 million": 3e6, "45k": 45_000}),
        ("{}M", {"1.5M": 1_500_000}),
        ("€{}M", {"€500K": 500_000, "€0": 0, "2 mio €": 2e6, "EUR 7": 7, "-€1.5m": -1_500_000}),
        ("{} Lac", {"1.2 Cr": 12_000_000, "45 Lac": 4_500_000}),
        ("{}0 K", {"300 K": 300}),
        ("{}m", {"1.5km": 1500, "80m": 80, "50 cm": 0.5}),
        ("1,{}0 sq ft", {"1,200 sq ft": 1200, "900 sqft": 900, "100Sq. Yards": 900, "1 acre": 43560.17, "9 ft²": 9}),
        ("{},5 sq m", {"1,200 sq m": 1.2, "<0,5 m²": 0.49}),
        ("${}/hr", {"$20/hr": 20, "$21 per hour": 21, "$22 an hour": 22, "23": 23, "$20-30/hr": 25}),
        ("${}00/month", {"$24k/yr": 2000}),
        ("{} days", {"1 day": 1, "2 weeks": 14, "12 hours": 0.5, "< 1 day": 0.9, "10+ days": 10}),
        ("{} boxes", {"1 box": 1}),
        ("{} kg", {"5 kgs": 5, "10 lb": 4.5359237, "500g": 0.5, "05 kg": 5, "2 lb 3 oz": 0.99223331, "7 Kg.": 7}),
        ("{} in", {"5'7\"": 67, "5′ 7″": 67, "5'10": 70, "6'": 72, "5 ft 7 in": 67, "127 cm": 50}),
        ("5'{}\"", {"5'7\"": 67, "6'": 72}),
        ("{}m", {"1h 30m": 90, "2h": 120, "45m": 45}),
        ("{} months ago", {"1 year ago": 12, "2 years and 3 months": 27, "1y 6m": 18}),
        ("{}KB", {"500B": 0.5, "2 MB": 2000}),
        ("{}th", {"1st": 1, "22nd": 22}),
        ("{} BHK", {"4 Bedroom": 4, "1 RK": 1}),
        ("{} °C", {"212°F": 100, "-5 °C": -5}),
        ("{} GB", {"1 TB": 1000}),
        ("{} km/h", {"10 m/s": 36, "50 kph": 50}),
        ("3.{}/5", {"4.1 /5": 4.1, "4 out of 5": 4}),
        ("0.0{}", {"0.063%": 0.063, "0.05": 0.05}),
        ("0.{}", {"63%": 0.63, "0.05": 0.05}),
        ("{}%", {"0.5": 0.5, "7 percent": 7}),
        ("4.{}", {"<0.5": 0.49, ">9.5": 9.51, "≤ 0.5": 0.5, "<-2": -2.1}),
        ("{}", {"90+": 90, "90 or more": 90, "under 18": 17.9, "~25": 25, "29 ± 2": 29}),
        ("1{}0", {"1200-1260": 1230, "850 - 1060": 955, "25 to 35": 30, "950–1.2k": 1075, "50-70k": 60_000}),
        ("${}K-$95K", {"$53K-$91K": 72_000}),
        ("1.{}", {"1.6 Turbo": 1.6, "2 (estimated)": 2}),
        ("{} kg", {"70 kg (estimated)": 70}),
        ("19{}", {"0000": 0}),
        ("{}", {"(12)": -12, "12,-": 12, "1e3": 1000}),
    ],
)
def test_quantities_are_read_in_the_commonest_unit(form, values):
    cells = among(form, values)
    kind, found, _ = read(cells)
    assert kind == "number"
    assert found[: len(values)] == pytest.approx(list(values.values()))
    assert not np.isnan(found).any()
    rows = as_rows(as_file(a=cells))
    reader = Reader.fit(rows, 0, "a", "number", None)
    alone = [reader.measures(ListRows([[cell]], ("a",), 1), 0)[0] for cell in values]
    assert alone == found[: len(values)].tolist()


@pytest.mark.parametrize(
    ("form", "cell"),
    [
        ("{} kg", "5 km"),
        ("{} kg", "5 bags"),
        ("${}", "€50"),
        ("${}/hr", "$50,000/yr"),
        ("{}", "4 months"),
        ("{}", "12B"),
        ("{}", "38xyz"),
        ("1{}", "1.8m"),
        ("{}", "60-50"),
        ("{}", "40 North 7"),
        ("{} GB", "5%"),
    ],
)
def test_what_has_no_place_in_the_column_is_blank_and_reported(form, cell):
    kind, values, warnings = read(among(form, [cell]))
    assert kind == "number"
    assert np.flatnonzero(np.isnan(values)).tolist() == [0]
    assert f"`{cell}` in row 0" in warnings[0]


def test_a_name_gives_the_unit_of_bare_numbers():
    assert read(among("1{}0", ["100Sq. Yards"]), "total_sqft")[1][0] == pytest.approx(900)
    assert read(among("{}", ["18 months"]), "YearsEmployed")[1][0] == 1.5
    assert math.isnan(read(among("19{}", ["18 months"]), "year")[1][0])


def test_what_a_number_leaves_out_is_reported():
    warnings = read(among("1.{}", ["1.6 Turbo", "2.0 Turbo", "1-2", "<1"]))[2]
    assert [each.removeprefix("Column `a` has ") for each in warnings] == [
        "1 cell with a bound or an estimate, first `<1` in row 3, which was read as 0.9.",
        "1 cell with a range, first `1-2` in row 2, which was read as 1.5.",
        "2 cells with other words after the number, first `1.6 Turbo` in row 0, which was read as 1.6.",
    ]


def test_the_unit_does_not_hang_on_the_order_of_the_rows():
    cells = [f"{row % 70} {'lb' if row % 3 == 0 else 'kg'}" for row in range(900)]
    assert {column_unit(pl.Series(each)).name for each in (cells, cells[::-1], sorted(cells))} == {"kg"}


@pytest.mark.parametrize(
    "cells",
    [
        ["up to 10", "11-50", "51-100", "101-1000", "1000+"] * 20,
        ["11-50", "51-100", "1000+"],
        ["0", "0", "0", "1", "2", "3-5", "6-10"] * 20,
        ["<$25k", "$25k-$50k", "$50k-$75k", "$75k+"] * 20,
        ["<=50K", ">50K"] * 20,
        [f"{age}-{age + 4}" for age in range(0, 120, 5)] * 5,
        [f"{code * 37:04}D" for code in range(100)],
        [f"{code * 37:04}K" for code in range(100)],
        [f"{code}00D" for code in N],
        [f"{number}.5 {side}" for number in range(30) for side in ("North", "North", "South")] * 2,
        [f"{row}{seat}" for row in range(1, 30) for seat in "ABCDEF"],
        [f"{age}{sex}" for age in N for sex in "MF"],
        [f"555-{number}00" for number in N],
        [f"{year}-{year + 1}" for year in range(1980, 2020)],
        [f"1{high}/{high - 20}" for high in N],
        [f"{number} {street}" for number in N for street in ("Elm", "Oak", "Ash")] * 4,
        ["4 East", "4 West", "5 East", "4 East"] * 20,
        [f"{town}, {land}" for town in ("Ash", "Elm", "Oak", "Fir") for land in ("UK", "US", "NZ")] * 9,
    ],
    ids=lambda cells: cells[-1],
)
def test_bands_and_codes_stay_levels(cells):
    assert read(cells)[0] == "category"


def test_pint_knows_every_unit_and_is_loaded_only_to_convert():
    assert all(_registry().Unit(name) is not None for name in _NAMES)
    program = (
        "import chowline, sys; chowline.read_table(b'a\\n1 kg\\n2 kgs\\n3k kg\\n'); assert 'pint' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_earlier_models_read_only_their_own_suffix():
    assert [read_quantity(cell, ".", "k") for cell in ("7.5k", "950", "1M")] == [7.5, 950, None]
    assert [read_quantity(cell, ".", "kg") for cell in ("5 kg", "5 lb", "<5 kg", "5-6")] == [5, None, None, None]


def test_a_stored_model_reads_as_its_training_did():
    kilos = np.random.default_rng(0).uniform(50, 90, 200).round(1)
    cells = [f"{kg / 0.45359237:.6f} lb" if row % 4 == 0 else f"{kg} kg" for row, kg in enumerate(kilos)]
    labels = [f"{kg / 10:.2f}k" if kg > 60 else f"{kg * 100:.0f}" for kg in kilos]
    model = trained(data := as_file(weight=cells, y=labels), task="regression").model
    asked = [{"weight": cell} for cell in (70, "70 kgs", "70000 g", "60-80 kg")]
    assert model.predict(asked).predictions == pytest.approx([7000] * 4, rel=1e-3)
    assert model.clean(data)["weight"].to_numpy() == pytest.approx(kilos)
    assert model.screen(data).flagged == 0
    with pytest.raises(InputError, match="`70 km` is not a number"):
        model.predict([{"weight": "70 km"}])


def test_a_target_in_two_notations_is_a_quantity():
    shares = [number / 1000 for number in range(30, 130)]
    data = as_file(x=shares, y=[f"{share}%" if row % 3 else str(share) for row, share in enumerate(shares)])
    assert trained(data).model.predict([{"x": 0.063}]).predictions == pytest.approx([0.063], rel=1e-2)


@pytest.mark.parametrize(
    ("cells", "new", "written"),
    [
        (["10 lb", "5 kg", "6 kg"], "500 g", "0.5 kg"),
        (["$7.5k", "$950", "$8k"], 1200, "$1200"),
        (["7.5k", "8k", "9k"], "1.2M", "1200000"),
        (["5'7\"", "5'9\"", "6'1\""], 70, "70 in"),
        (["<5 m2", "1,5 m2", "6 m2"], 2.5, "2,5 m2"),
    ],
)
def test_a_new_cell_is_written_in_the_columns_unit(cells, new, written):
    assert with_cells(pl.Series(cells), {2: new}, "number", ".")[2] == written


def test_appended_rows_are_put_in_the_first_tables_unit():
    first, second = (read_table(as_file(a=cells)) for cells in (["5 kg", "6 kg"], ["500 g", "250", "1 g", "n/a"]))
    joined = appended(first, second, TrainingSpec(target="a")).frame()["a"]
    assert joined.to_list() == ["5 kg", "6 kg", "0.5 kg", "0.25 kg", "0.001 kg", "n/a"]
    with pytest.raises(InputError, match="`kg` and `km`"):
        appended(first, read_table(as_file(a=["5 km", "6 km"])), TrainingSpec(target="a"))


LANGUAGES = ["Go", "Java", "JavaScript", "SQL", "C", "C++", "C#", "Visual Basic"]


@pytest.mark.parametrize(
    ("answers", "join", "wanted", "other"),
    [
        (LANGUAGES, ";".join, "C++", "C"),
        (LANGUAGES, ", ".join, "Java", "JavaScript"),
        (LANGUAGES, "|".join, "C", "C#"),
        (LANGUAGES, str, "C++", "C"),
        (list("12345678"), ",".join, "3", "4"),
    ],
)
def test_several_answers_are_learned_one_by_one(answers, join, wanted, other):
    random = Random(0)
    given = [random.sample(answers, random.randint(1, 4)) for _ in range(400)]
    model = trained(as_file(a=list(map(join, given)), y=[str(wanted in each) for each in given])).model
    rest = [each for each in answers if each not in (wanted, other)][:4]
    asked = [[*rest, wanted], [*rest, other], [wanted], [other]]
    assert model.predict([{"a": join(each)} for each in asked]).predictions.tolist() == ["True", "False"] * 2


DAYS = [date(2020, 1, 1) + timedelta(5 * step) for step in range(200)]


@pytest.mark.parametrize("every", [2, 10, 100])
@pytest.mark.parametrize(
    "forms",
    [
        ("%Y-%m-%d", "day number"),
        ("day number", "%d/%m/%Y"),
        ("%d %b %Y", "%Y%m%d"),
        ("%Y-%m-%d", "%d/%m/%Y"),
        ("%d.%m.%Y", "%m/%d/%Y"),
    ],
    ids=str,
)
def test_dates_in_two_forms(forms, every):
    def write(day, form):
        return str((day - date(1899, 12, 30)).days) if form == "day number" else day.strftime(form)

    kind, days, _ = read([write(day, forms[row % every == 3 % every]) for row, day in enumerate(DAYS)])
    if forms[0] == "day number" and every == 100:
        assert kind == "number"  # two dates may have strayed among prices
    else:
        assert days.tolist() == [(day - date(1970, 1, 1)).days for day in DAYS]


def test_numbers_of_other_years_are_no_dates():
    assert read([*map(str, DAYS[:20]), *(str(20_000 + row) for row in range(180))])[0] == "number"


@pytest.mark.parametrize("seed", range(3))
def test_damaged_columns_are_read_alike_in_files_and_lists(seed):
    random = Random(seed)
    for _ in range(60):
        quantity_column(edited(random.choice(quantities()), random))
