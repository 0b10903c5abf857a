"""New rows: cells far outside what training saw, faults, and drift."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from chowline import InputError, load_model
from chowline.reporting.screening import NO_PROFILE
from chowline_schemas.screening import ScreenedBatch
from tests.model.test_model_file import saved

RELEASED = sorted((Path(__file__).parents[1] / "service/stored/0.1.0/store/model-files").rglob("*.chowline"))


def trips(rows, seed):
    rng = np.random.default_rng(seed)
    distance = rng.lognormal(2, 0.6, rows).round(2)
    return pl.DataFrame(
        {
            "distance": distance,
            "celsius": rng.normal(2, 6, rows).round(1),
            "tip": (rng.gamma(4, 1, rows) * (rng.random(rows) < 0.3)).round(2),
            "wait": rng.exponential(5, rows).round(1),
            "paid": rng.choice(["card", "cash"], rows),
            "driver": [f"d{at}" for at in rng.integers(0, 700, rows)],
            "shared": rng.random(rows) < 0.3,
            "day": (np.datetime64("2024-01-01") + 365 * seed + rng.integers(0, 365, rows)).astype(str),
            "note": [" ".join(rng.choice(["on", "time", "and", "clean", "car", "kind", "fast"], 6)) for _ in distance],
            "y": (3 + 2 * distance + rng.normal(size=rows)).round(2),
        }
    )


@pytest.fixture(scope="module")
def model(train_on):
    return load_model(saved(train_on(trips(1500, 0)).model))


def labelled(table, classes):
    return table.with_columns(y=pl.col("y") > 18) if classes else table


@pytest.fixture(scope="module")
def unit_models(train_on, model):
    return model, train_on(labelled(trips(1500, 0), True)).model


@pytest.mark.parametrize("rows", [1, 30, 3000])
def test_an_honest_batch_passes_with_or_without_labels(model, rows):
    for batch in (trips(rows, 1), trips(rows, 1).drop("y")):
        screening = model.screen(batch)
        assert (screening.passed, screening.drift, screening.warnings) == (True, [], [])
        assert screening.flagged <= 0.02 * rows
        assert screening.items["row"].to_list() == list(range(rows))


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("distance", pl.col("distance") * 1.6, "`distance` is 1.6 times what it was"),
        ("distance", pl.col("distance") * 1000, "`distance` is 1000 times what it was"),
        ("celsius", pl.col("celsius") + 20, "`celsius` is 20 higher than it was"),
        ("celsius", (pl.col("celsius") - 2) * 0.2 + 2, "`celsius` is spread differently"),
        ("tip", pl.col("tip") * 2, "`tip`, where it is not 0, is 2 times"),
        ("wait", pl.when(pl.int_range(pl.len()) % 4 > 0).then("wait"), "`wait` is blank in 25% of rows, against 0%"),
        ("wait", pl.lit(0.0), "`wait` is 0 in 100% of rows"),
        ("paid", pl.lit("card"), "`paid` is `card` in 100% of rows"),
        ("driver", "x" + pl.col("driver"), "training rarely or never saw in 100% of rows"),
        ("shared", ~pl.col("shared"), "`shared` is true in"),
        ("day", pl.lit(None, pl.String), "`day` is blank in 100%"),
        ("note", pl.lit("clean"), "`note` has `"),
        ("y", pl.col("y") * 100, "`y` is 100 times"),
    ],
)
def test_drift_is_named_in_words(model, column, change, words):
    screening = model.screen(trips(1500, 0).with_columns(change.alias(column)))
    assert [each.column for each in screening.drift] == [column]
    assert words in screening.drift[0].text
    assert not screening.passed
    assert f"`{column}` has drifted" in screening.text


def test_faults_are_flagged_by_row_and_fail_the_batch_past_the_tolerance(model):
    rows = trips(40, 1).to_dicts()
    rows[3]["distance"], rows[5]["celsius"], rows[7]["y"], rows[9]["y"] = 99999, "mild", "free", 5000
    screening = model.screen(rows)
    flagged = screening.items.filter("flagged")
    assert flagged["row"].to_list() == [3, 5, 7, 9]
    assert flagged["columns"].to_list() == [["distance"], ["celsius"], ["y"], ["y"]]
    assert screening.text.startswith("The batch fails: 4 of 40 rows are flagged (10.0%), which is more than 3%.")
    rows[5]["celsius"] = 99999
    assert model.screen(rows, tolerance=0.1).passed
    assert ScreenedBatch.model_validate_json(screening.to_json()).items[3].kind == "broken_cell"
    with pytest.raises(InputError, match="share of the rows"):
        model.screen(rows, tolerance=5)


def test_flipped_labels_and_other_units_are_caught_in_new_rows(train_on):
    def people(rows, seed):
        rng = np.random.default_rng(seed)
        height = rng.normal(170, 9, rows).round()
        weight = (0.9 * height - 82 + rng.normal(0, 6, rows)).round(1)
        return pl.DataFrame({"height": height, "weight": weight, "y": height + rng.normal(0, 1, rows) > 170})

    model, place = train_on(people(1000, 0)).model, pl.int_range(pl.len()) % 10
    pounds = pl.when(place == 0).then((pl.col("weight") * 2.2046).round(1)).otherwise("weight").alias("weight")
    items = model.screen(people(500, 1).with_columns(pounds, pl.col("y") ^ (place == 1))).items
    caught = items["flagged"].to_numpy().reshape(-1, 10).mean(axis=0)
    assert min(caught[:2]) > 0.6
    assert caught[2:].mean() < 0.02

    mostly_pounds = pl.when(place > 1).then((pl.col("weight") * 2.2046).round(1)).otherwise("weight").alias("weight")
    screening = model.screen(people(500, 1).with_columns(mostly_pounds).drop("y"))
    assert screening.items["flagged"].to_numpy().reshape(-1, 10)[:, :2].mean() < 0.05
    assert screening.drift[0].column == "weight"


def test_a_single_row_does_not_drift(train_on):
    rng = np.random.default_rng(0)
    x = rng.normal(size=8000)
    model = train_on(pl.DataFrame({"x": x, "y": x + rng.normal(size=8000)}), hypothesis="linear").model
    assert model.screen([{"x": None}]).drift == []
    assert [each.column for each in model.screen([{"x": None}] * 2).drift] == ["x"]


def test_a_new_level_is_named_with_its_rows_and_not_flagged(model):
    rows = trips(200, 1).to_dicts()
    for row, paid in {2: "voucher", 9: "Voucher ", **{20 + at: f"coin {at}" for at in range(5)}}.items():
        rows[row]["paid"] = paid
    for row in range(100, 106):
        rows[row]["driver"] = "agency"
    screening = model.screen(rows)
    told = {finding.text: finding.evidence for finding in screening.findings}
    assert told["`paid` is `voucher`, which training never saw, in 2 rows."].endswith("See rows 2, 9.")
    assert told["`paid` is `coin 0`, which training never saw, in 1 row."].endswith("See row 20.")
    assert "`paid` has 1 more value that training never saw, in 1 row." in told
    assert [text for text in told if "driver" in text] == [
        "`driver` is `agency`, which training rarely or never saw, in 6 rows."
    ]
    assert (screening.flagged, screening.items[24, "reason"]) == (0, "`paid` is `coin 4`, which training never saw")


@pytest.mark.parametrize("column", trips(1, 0).drop("y").columns)
def test_a_missing_column_is_one_fault_among_the_others(model, column):
    batch = trips(300, 1).with_columns(extra=1).rename({column: f"{column}s"})
    other = "tip" if column == "wait" else "wait"
    broken = pl.when(pl.int_range(pl.len()) == 7).then(pl.lit("soon")).otherwise(pl.col(other) * 3).alias(other)
    screening = model.screen(batch.with_columns(broken))
    assert (screening.passed, screening.refused) == (False, [column, other])
    assert screening.findings[0].text == f"The column `{column}` is missing. Did you mean `{column}s`?"
    assert [each.column for each in screening.drift] == [other]
    assert 7 in screening.items.filter("flagged")["row"]
    assert model.screen(batch).flagged <= 3


@pytest.mark.parametrize(
    "spoil",
    [
        lambda record: record.update(celsius="mild"),
        lambda record: record.update(shared="perhaps"),
        lambda record: record.update(day="soon"),
        lambda record: record.update(paid=["card"]),
        lambda record: record.pop("wait"),
    ],
)
def test_a_batch_that_a_prediction_would_refuse_does_not_pass(model, spoil):
    rows = trips(200, 1).to_dicts()
    spoil(rows[50]), spoil(rows[70])
    with pytest.raises(InputError, match="Row 50"):
        model.predict(rows)
    screening = model.screen(rows, tolerance=1)
    assert (screening.passed, len(screening.refused)) == (False, 1)
    assert "It cannot be predicted" in screening.text
    assert screening.items.filter("flagged")["row"].to_list() == [50, 70]


@pytest.mark.parametrize("rows", [12, 60, 600])
@pytest.mark.parametrize("factor", [1000, 100, 10, 0.01])
@pytest.mark.parametrize("classes", [False, True])
def test_a_unit_fault_in_12_rows_is_not_blamed_on_their_labels(unit_models, rows, factor, classes):
    batch, slipped = labelled(trips(rows, 1), classes), pl.int_range(pl.len()) < 12
    distance = pl.when(slipped).then(pl.col("distance") * factor).otherwise("distance")
    items = unit_models[classes].screen(batch.with_columns(distance=distance)).items.filter("flagged")
    assert items.filter(slipped_row := pl.col("row") < 12)["columns"].to_list().count(["distance"]) >= 9
    assert items.filter(slipped_row, kind="wrong_label").height <= 1
    assert items.filter(~slipped_row).height <= 0.02 * rows


@pytest.mark.parametrize("factor", [100, 10, 0.01])
def test_labels_in_another_unit_are_not_blamed_on_a_cell(model, factor):
    y = pl.when(pl.int_range(pl.len()) < 12).then(pl.col("y") * factor).otherwise("y")
    flagged = model.screen(trips(300, 1).with_columns(y=y)).items.filter("flagged")
    assert flagged["columns"].to_list() == [["y"]] * len(flagged)
    assert len(flagged) >= 9


def test_a_prediction_names_far_cells_and_counts_their_rows(model):
    rows = trips(6, 1).drop("y").with_columns(driver=pl.lit(None)).to_dicts()
    rows[1]["distance"] = rows[4]["distance"] = 5000
    rows[1]["wait"], rows[2]["day"], rows[5]["paid"] = -1, "1900-01-01", "cheque"
    answer = model.predict(rows)
    assert answer.unusual.out_of_range == 3
    distance, wait, day = answer.unusual.warnings
    assert distance.startswith("Row 1: `distance` is 5000, far outside what training saw (")
    assert distance.endswith("That column is far out in 2 rows.")
    assert wait.startswith("Row 1: `wait` is -1")
    assert day.startswith("Row 2: `day` is 1900-01-01, far outside what training saw (2024-01-01 to 2024-12-30)")
    assert set(answer.unusual.warnings) < set(json.loads(answer.to_json())["warnings"])
    assert model.predict(trips(1500, 0).head(2).with_columns(paid=pl.lit("cheque"))).unusual.unseen_level == 2


def test_new_records_and_later_dates_raise_no_alarm(model):
    old, new = trips(1500, 0), trips(3000, 1)
    assert sum((new[name] > old[name].max()).sum() for name in ("distance", "celsius", "tip", "wait")) > 3
    assert model.predict(new).unusual.out_of_range == 0


def test_a_far_cell_is_placed_in_a_long_batch(model):
    rows = pl.concat([trips(10, 1)] * 2000).with_row_index()
    rows = rows.with_columns(wait=pl.when(pl.col("index") == 19_999).then(1e6).otherwise("wait"))
    assert model.predict(rows).unusual.warnings[0].startswith("Row 19,999: `wait`")


def test_a_model_of_the_first_format_does_what_it_can():
    models = [load_model(path) for path in RELEASED]
    model, column = next(
        (model, model.pipeline.encoder.numbers.names[at])
        for model in models
        for at in np.flatnonzero(model.pipeline.predictor.scaling.high < 1e9)
    )
    blank = dict.fromkeys(model.pipeline.encoder.columns)
    rows = [blank, blank | {column: 1e9}]
    assert model.screen(rows).warnings == [NO_PROFILE]
    refusals = []
    for each in models:
        try:
            assert each.explain([dict.fromkeys(each.pipeline.encoder.columns)]).height == 1
        except InputError as error:
            refusals.append((each.summary.hypothesis, "Retrain" in str(error)))
    assert ("trees", True) in refusals
    assert ("linear", True) not in refusals
    with pytest.raises(InputError, match="Train it again"):
        model.predict(rows, interval=0.9)
