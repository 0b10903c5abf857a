"""Cells as people and programs write them, in training and then in prediction."""

import json
import math
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chowline import InputError, read_table
from chowline.encoding.rows.inputs import from_body
from chowline.tables.cells.column import numbers_under
from chowline.tables.cells.dates import read_date
from chowline.tables.cells.numbers import read_number
from chowline.tables.cells.words import read_words, split_words
from tests.tables.files import Column, as_csv, as_parquet, as_workbook, cells_of, trained

PRICES = [f"{100 + row * 7.25:.2f}" for row in range(100)]
Y = [row * 0.5 for row in range(100)]


def days(*moment):
    return (datetime(*moment) - datetime(1970, 1, 1)) / timedelta(days=1)


@pytest.mark.parametrize(
    "remarks",
    [
        ["pending"] * 4 + ["on request"] * 3,
        ["TBD"] * 60,
        ["too low"] * 20 + ["not measured"] * 15,
        [f"see note {number}" for number in range(12)],
    ],
    ids=["7%", "most", "below a limit", "all different"],
)
def test_remarks_among_numbers_are_missing(remarks):
    cells = PRICES[len(remarks) :] + remarks
    column = Column(cells)
    assert (column.info.type, column.info.missing) == ("number", len(remarks))
    assert [f"`{remarks[0]}`" in warning for warning in column.warnings] == [True]
    assert trained(as_csv({"x": Y, "y": cells})).model.summary.task == "regression"


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "3", "more"] * 25,
        ["0.5", "1", "2", "3", "5", "8", "some", "some"] * 12,
        [f"{row}" if row % 3 else f"PC {row}" for row in range(100)],
    ],
    ids=["levels", "levels with fractions", "codes"],
)
def test_other_mixtures_are_no_numbers(cells):
    assert Column(cells).info.type == "category"


@pytest.mark.parametrize(
    ("form", "step"),
    [
        *((form, "MS") for form in ("%Y-%m", "%b %Y", "%B %Y", "%m/%Y", "%b-%y", "%YM%m", "%Y年%m月", "%Y-%b")),
        *((form, "17D") for form in ("%d%b%Y", "%d%b%y", "%d. %m. %Y", "%A, %B %d, %Y", "%Y年%m月%d日", "%G-W%V-%u")),
        *(
            (form, "401h")
            for form in ("%d%b%Y:%H:%M:%S", "%a %b %d %H:%M:%S UTC %Y", "%d/%b/%Y:%H:%M:%S +0000", "%Y%m%dT%H%M%SZ")
        ),
        *(
            (form, "401h")
            for form in ("%b %d, %Y at %I %p", "%d-%b-%y %I.%M.%S.%f %p", "%Y%m%d_%H%M%S", "%Y:%m:%d %H:%M:%S")
        ),
        ("%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)", "401h"),
        ("%Y-%m-%dT%H:%M+00:00[Europe/London]", "401h"),
        ("%Y%m%d %H:%M", "401h"),
        ("%Y%b%d", "17D"),
    ],
)
def test_dates_as_written(form, step):
    moments = pd.date_range("2019-01-01", periods=60, freq=step)
    column = Column([moment.strftime(form) for moment in moments])
    assert (column.info.type, column.warnings) == ("date", [])
    assert column.values.tolist() == [days(*moment.timetuple()[:6]) for moment in moments]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2023Q2", (2023, 4, 1)),
        ("Q4 2023", (2023, 10, 1)),
        ("Wed 01.02.23", (2023, 2, 1)),
        ("4Q2023", (2023, 10, 1)),
        ("1er mai 2023 14h58", (2023, 5, 1, 14, 58)),
        ("3. März 2023", (2023, 3, 3)),
        ("3 de mayo de 2023", (2023, 5, 3)),
        ("1 févr. 2023", (2023, 2, 1)),
        ("2023/1/2", (2023, 1, 2)),
        ("Mon 01/02/2023", (2023, 2, 1)),
    ],
)
def test_quarters_and_other_languages(text, moment):
    assert read_date(text, day_first=True) == days(*moment)


@pytest.mark.parametrize(
    "text", ["12", "May", "May 5", "1st", "Mon", "1.2.3", "10 am 2023", "25:61", "2019-20", "2019-2", "3-4"]
)
def test_what_is_no_date(text):
    assert read_date(text, day_first=False) is None


@pytest.mark.parametrize("form", ["%H:%M", "%H:%M:%S", "%I:%M %p", "%Hh%M", "%H:%M Uhr"])
def test_times_of_day(form):
    column = Column([(datetime(2024, 1, 1) + timedelta(minutes=14 * row)).strftime(form) for row in range(100)])
    assert column.info.type == "date"
    np.testing.assert_allclose(column.values * 1440, 14 * np.arange(100))
    assert column.read(["6 pm"]) == ([0.75], [])


def test_a_time_of_day_is_no_date():
    with pytest.raises(InputError, match="`14:58` is not a date"):
        Column(["2024-01-31", "2024-03-01"]).read(["14:58"])


@pytest.mark.parametrize(
    "write",
    [
        lambda day: int(day.strftime("%Y%m%d")),
        lambda day: int(day.strftime("%Y%m%d%H%M%S")),
        lambda day: int(day.strftime("%Y%m")),
        lambda day: int(day.timestamp()),
        lambda day: day.value,
        lambda day: (day - pd.Timestamp("1899-12-30")).days,
    ],
    ids=["20231016", "with a clock", "202310", "seconds", "nanoseconds", "spreadsheet"],
)
def test_numbers_stated_to_be_dates(write):
    moments = pd.date_range("2020-01-01", periods=40, freq="MS")
    column = Column([write(moment) for moment in moments], "date")
    assert column.values.tolist() == [days(*moment.timetuple()[:3]) for moment in moments]
    assert column.read([write(pd.Timestamp("2025-06-01")), "2025-06-01"]) == ([days(2025, 6, 1)] * 2, [])


@pytest.mark.parametrize(
    ("name", "first", "day"),
    [
        ("joined", 45292, "2024-01-01"),
        ("OrderDate", 20231001, "2023-10-01"),
        ("created_at", 1_700_000_000, "2023-11-14"),
        ("last_updated", 45292, "2024-01-01"),
        ("salary", 45292, None),
        ("birth_year", 1990, None),
        ("time_ns", 5_000_000, None),
    ],
)
def test_numbers_that_may_be_dates_are_pointed_out(name, first, day):
    info = read_table(as_csv({name: range(first, first + 20)})).info
    assert info.columns[0].type == "number"
    assert [f"may stand for {day}" in warning for warning in info.warnings] == ([True] if day else [])


@pytest.mark.parametrize(
    ("first", "last", "form", "cell", "year"),
    [
        (1945, 2000, "%Y-%m-%d", "03/25/55", 1955),
        (1945, 2000, "%m/%d/%y", "03/25/55", 1955),
        (1890, 1930, "%d %b %Y", "25-Mar-05", 1905),
        (2030, 2075, "%Y-%m-%d", "25.03.72", 2072),
        (2015, 2024, "%m/%d/%y", "03/25/26", 2026),
    ],
)
def test_a_short_year_is_in_the_columns_century(first, last, form, cell, year):
    column = Column([date(each, 6, 20).strftime(form) for each in range(first, last + 1)])
    assert column.values.tolist() == [days(each, 6, 20) for each in range(first, last + 1)]
    assert column.read([cell]) == ([days(year, 3, 25)], [])


@pytest.mark.parametrize("unit", ["ms", "s", "us", "ns"])
@pytest.mark.filterwarnings("ignore:.*epoch.*")
def test_dates_as_pandas_writes_them_in_json(unit):
    frame = pd.DataFrame({"when": pd.date_range("1995-01-01", periods=100, freq="40D")})
    model = trained(as_csv({"when": frame["when"], "y": Y})).model
    body = frame.to_json(orient="split", date_format="epoch", date_unit=unit).encode()
    assert model.predict(from_body(body)).to_json() == model.predict(frame).to_json()


def test_the_order_of_day_and_month_is_trainings():
    column = Column(["25/01/2024", "03/02/2024"])
    assert column.read(["01/02/2024"]) == ([days(2024, 2, 1)], [])
    assert column.read(["01/02/2024", "12/25/2024", "25/12/2024"])[0][0] == days(2024, 2, 1)
    values, (warning,) = column.read(["01/02/2024", "12/25/2024"])
    assert (values[0], "month first" in warning) == (days(2024, 1, 2), True)
    assert "two ways" in Column(["2024-01-25", "2024-02-03"]).read(["01/02/2024"])[1][0]


@pytest.mark.parametrize(
    "counts",
    [{"aa": 30, "Aa": 40, "AA": 30}, {"bb": 2, "Bb": 20, "BB": 78}, {"mW": 60, "MW": 40}, {"Aaa": 70, "AAA": 30}],
    ids=str,
)
def test_levels_that_differ_only_in_case(counts):
    cells = [level for level, rows in counts.items() for _ in range(rows)]
    column = Column(cells)
    assert (column.info.distinct, column.warnings) == (len(counts), [])
    assert sorted(column.encoder.features[0].spellings) == sorted(counts)
    model = trained(as_csv({"x": cells, "y": cells})).model
    assert model.predict([{"x": f" {level}"} for level in counts]).predictions.tolist()[1:] == list(counts)[1:]
    assert model.summary.classes == sorted(counts)


@pytest.mark.parametrize(
    "counts",
    [{"NY": 60, "ny": 2}, {"London": 60, "london": 15}, {"New York": 30, "New  York": 30, "New York.": 3}],
    ids=str,
)
def test_slips_are_merged_and_said(counts):
    column = Column([level for level, rows in (counts | {"Oslo": 30}).items() for _ in range(rows)])
    assert column.info.distinct == 2
    assert all(f"`{level}`" in column.warnings[0] for level in counts)


@pytest.mark.parametrize("marked", ["Bern\u200b", "\u200eBern", "Be\u00adrn", "\u2066Bern\u2069", "B\ufeffern"])
def test_an_invisible_mark_makes_no_other_level_or_class(marked):
    cells = ["Bern", marked, "Oslo"] * 30
    assert Column(cells).info.distinct == 2
    assert len(trained(as_csv({"x": range(90), "y": cells})).model.summary.classes) == 2


def test_a_joiner_is_part_of_a_spelling():
    assert Column(["👩\u200d🔬", "👩🔬"] * 30).info.distinct == 2


@pytest.mark.parametrize(
    ("text", "value"),
    [("12.-", 12), ("12.--", 12), ("12,—", 12), ("1'200.–", 1200), ("-12.-", -12), ("12.00-", -12), ("12-", -12)],
)
def test_a_dash_in_place_of_the_cents_is_no_sign(text, value):
    assert read_number(text) == read_number(f"Fr. {text}", unit="fr.") == value


def test_a_word_in_two_cases_is_two_levels_if_both_are_common_but_one_class():
    cells = ["Polish", "polish", "other"] * 30
    assert Column(cells).info.distinct == 3
    assert len(trained(as_csv({"x": range(90), "y": cells})).model.summary.classes) == 2


@pytest.mark.parametrize(
    ("one", "other", "rest"),
    [
        ("दिल", "दाल", "आज {} के बारे में बात हुई {}"),
        ("கல்", "கால்", "இன்று {} பற்றி பேசினோம் {}"),
        ("ดี", "ดู", "วันนี้{}มากเลย{}"),
        ("كَتَبَ", "كُتُب", "اليوم {} في المدرسة {}"),
        ("好", "坏", "今天的天气很{}啊{}"),
    ],
    ids=["Hindi", "Tamil", "Thai", "Arabic", "Chinese"],
)
def test_text_in_any_script_is_learned(one, other, rest):
    notes = [rest.format([one, other][row % 2], row) for row in range(80)]
    model = trained(as_csv({"note": notes, "y": ["a", "b"] * 40})).model
    assert model.summary.columns[0].type == "text"
    assert model.predict([{"note": rest.format(word, "")} for word in (one, other)]).predictions.tolist() == ["a", "b"]


def test_the_first_formats_words_stay_as_they_were():
    assert read_words("दिल Ab_1, 東京") == ["द", "ल", "ab_1", "東", "京"]
    assert split_words("दिल Ab_1, 東京") == ["दिल", "ab_1", "東", "京"]


@pytest.mark.parametrize("first", [2**53 + 1, -(2**60), 10**18 + 1, 2**63 + 1, 10**19 * 7 + 1, 10**29 + 1])
def test_long_codes_keep_every_digit(first):
    codes = [first + row % 3 for row in range(90)]
    columns = {"code": codes, "y": ["abc"[row % 3] for row in range(90)]}
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    lines = "\n".join(map(json.dumps, [*records, {"code": math.nan, "y": "a"}]))
    for data in (as_csv(columns), json.dumps(records).encode(), json.dumps(columns).encode(), lines.encode()):
        code = read_table(data).info.columns[0]
        assert (code.type, code.distinct) == ("category", 3)
    model = trained(json.dumps(records).encode()).model
    for rows in (3, 3000):
        body = json.dumps({"data": [[first + row % 3] for row in range(rows)]}).encode()
        answer = model.predict(from_body(body))
        assert (answer.predictions.tolist(), answer.warnings) == (["a", "b", "c"] * (rows // 3), [])


@pytest.mark.parametrize(
    ("written", "cell", "value"),
    [
        (["76.097", "1.204.300", "950"], "76.097", 76097),
        (["76,097", "0,5"], "76,097", 76.097),
        (["76,097", "1,204,300", "950"], "76,097", 76097),
        (["1.200,50 €", "3,10 €"], "1.200 €", 1200),
        (["0.5", "12.25"], "76.097", 76.097),
    ],
)
def test_text_is_read_in_its_columns_notation(written, cell, value):
    column = Column(written * 5)
    assert column.read([cell]) == ([value], [])
    assert column.read([cell, *written])[0][0] == value


def test_a_number_in_json_is_exact_whatever_the_notation():
    model = trained(as_csv({"x": [f"{row + 1}.000,0" for row in range(100)], "y": Y})).model
    typed, text = model.predict([{"x": 76.097}, {"x": "76.097"}]).predictions
    assert (typed, text) == pytest.approx((-0.46, 37.55), abs=0.3)


def test_a_batch_that_shows_another_notation_is_read_in_it_with_a_warning():
    values, (warning,) = Column(["0.5", "12.25"]).read(["1,234", "0,5"])
    assert (values, "read as 1.234" in warning) == ([1.234, 0.5], True)
    values, (warning,) = Column(["0.5", "12.25"]).read(["1,234"])
    assert (values, "read as 1234" in warning) == ([1234], True)


def mixed_sheet(book):
    sheet = book.add_worksheet()
    for number, row in enumerate([("x", "weight"), (1.255, "1,5 kg"), (2.125, "2,5 kg"), ("n/a", "3,5 kg")]):
        sheet.write_row(number, 0, row)


@pytest.mark.parametrize(
    "data",
    [
        as_parquet({"x": pl.Series(["1.255", "2.125"]).cast(pl.Decimal(6, 3)).to_arrow(), "w": ["1,5 kg", "2,5 kg"]}),
        json.dumps({"x": [1.255, 2.125, "1,5", "2,5", "3,5"]}).encode(),
        as_workbook(mixed_sheet),
    ],
    ids=["Parquet decimals", "JSON numbers among text", "workbook"],
)
def test_a_typed_value_is_never_read_again_as_text(data):
    assert [read_number(cell, ",") for cell in cells_of(read_table(data))["x"][:2]] == [1.255, 2.125]


@pytest.mark.parametrize(
    ("cells", "stray", "settings"),
    [
        ([str(11300 + row) for row in range(100)], "113XX", {}),
        ([str(date(2024, 1, 1) + timedelta(row)) for row in range(100)], "0000-00-00", {}),
        (["[1, 2]", "[3, 5]"] * 50, "[1]", {}),
        (["yes", "no"] * 50, "maybe", {"column_types": {"x": "boolean"}}),
    ],
    ids=["zip codes", "dates", "vectors", "booleans"],
)
@pytest.mark.parametrize("label", [3.0, None], ids=["labelled", "unlabelled"])
def test_a_model_predicts_its_own_training_file(cells, stray, settings, label):
    data = as_csv({"x": [*cells, stray], "y": [*Y, label]})
    model = trained(data, **settings).model
    answer = model.predict(data)
    assert any(f"`{stray}`" in warning for warning in answer.warnings)
    assert answer.predictions[-1] == pytest.approx(model.predict([{"x": None}]).predictions[0])


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.lists(st.text("0123456789.,eE+- naif_٣", max_size=7), min_size=20, max_size=40), st.sampled_from(".,"))
def test_the_fast_reading_of_numbers_is_the_plain_one(texts, decimal):
    values, unreadable = numbers_under(pl.Series(texts), decimal, "")
    expected = [read_number(text, decimal) for text in texts]
    assert unreadable.tolist() == [value is None for value in expected]
    np.testing.assert_array_equal(values, np.array(expected, float))
