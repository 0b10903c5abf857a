"""A row is cleaned alike in training, `predict`, `screen`, `clean` and ONNX."""

from dataclasses import replace

import numpy as np
import onnxruntime
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from chowline import InputError, TrainingSpec, read_table, train
from chowline.onnx.export import to_onnx
from chowline.training import check_training

ROWS = 160
NUMBERS = [-1, 0, 0.1, 0.3, 1, 2.5, 2.675, 3, 7, 12]  # few, so that cells often lie on a rule's limits
CELLS = {
    **dict.fromkeys(["a", "b", "c", "unused"], NUMBERS),
    "town": ["Leeds", "LEEDS", "York", "Bath", "Hull", "7", "n/a"],
    "region": ["EU", "US", "NA", "APAC"],
    "member": ["yes", "no", "true", "0"],
    "office": ["north", "south", "east"],
}
TYPES = {name: "number" if cells is NUMBERS else "category" for name, cells in CELLS.items()} | {"member": "boolean"}
KINDS = ["missing", "range", "allowed", "map", "scale", "swap", "order", "sum", "determines", "keep"]


def draw_rows(rng):
    """Each column leans on the same hidden number, so that `determines` has pairs to learn."""
    hidden, columns = rng.integers(0, 12, ROWS), {}
    for name, cells in CELLS.items():
        places = np.where(rng.random(ROWS) < 0.7, rng.permutation(12)[hidden], rng.integers(0, 12, ROWS)) % len(cells)
        own = pl.Series(cells, dtype=pl.Float64 if cells is NUMBERS else pl.String).gather(places)
        columns[name] = own.scatter(np.flatnonzero(rng.random(ROWS) < 0.05), None)
    return pl.DataFrame(columns)


def draw_rule(rng, kind):
    def some(values, size):
        return [values[at] for at in rng.permutation(len(values))[:size]]

    names, numbers = some(list(CELLS), 2), some(["a", "b", "c", "unused"], 3)
    cells, (low, high) = CELLS[names[0]], sorted(some(NUMBERS, 2))
    action = some(["blank", "blank", None], 1)[0]
    fields = {
        "missing": {"column": names[0], "values": some(cells, 1)},
        "range": {
            "column": numbers[0],
            **dict(some([("min", min(low, 1)), ("max", max(high, 2.675))], rng.integers(1, 3))),
        },
        "allowed": {"column": names[0], "values": some(cells, len(cells) - 1)},
        "map": {"column": names[0], "values": dict([some(cells, 2)])},
        "scale": {"column": numbers[0], "factor": some([0.1, 2.54, -3], 1)[0], "min": low, "max": high}
        | {"decimals": some([None, 0, 2], 1)[0]},
        "swap": {"columns": numbers[:2], "first": [low, high], "second": sorted(some(NUMBERS, 2))},
        "order": {"columns": numbers[: rng.integers(2, 4)], "action": action},
        "sum": {"columns": numbers[:2], "total": numbers[2], "tolerance": 7, "action": action},
        "determines": {"columns": names},
        "keep": {"column": names[0]},
    }
    return {"kind": kind, **fields[kind]}


def draw_spec(rng, table, first):
    """A rule that contradicts an earlier one is left out."""
    settings = {"target": "y", "hypothesis": "linear", "column_types": TYPES, "ignore": ["unused", "office"]}
    rules = []
    for kind in rng.permutation([first, first, *rng.choice(KINDS, 5)]):
        try:
            check_training(table.info, TrainingSpec(rules=[*rules, rule := draw_rule(rng, kind)], **settings))
        except InputError:
            continue
        rules.append(rule)
    return TrainingSpec(rules=rules, filter=False, **settings)


def by_onnx(model, rows):
    session = onnxruntime.InferenceSession(to_onnx(model))
    rows = rows.with_columns(pl.col(pl.String).fill_null(""), pl.col(pl.Float32).cast(pl.Float64))
    return session.run(None, {each.name: rows[each.name].to_numpy()[:, None] for each in session.get_inputs()})[0]


def without_rules(model):
    return replace(model, pipeline=replace(model.pipeline, cleans=False))


@pytest.mark.parametrize("seed", range(40))
def test_drawn_rules_clean_drawn_rows_alike(seed):
    rng = np.random.default_rng(seed)
    rows = draw_rows(rng)
    labelled = rows.with_columns(y=rows.to_dummies().to_numpy() @ rng.normal(size=rows.to_dummies().width))
    table = read_table(labelled.write_csv().encode())
    trained = train(table, draw_spec(rng, table, KINDS[seed % len(KINDS)]))
    model = trained.model

    assert_frame_equal(model.clean(labelled), trained.audit.typed())
    screened = {each.id: each.rows for each in model.screen(labelled).findings}
    made = {each.id: each.rows for each in model.findings() if each.rules}
    assert made
    assert made.items() <= screened.items()

    new = pl.concat([rows, draw_rows(rng)]).with_columns(
        pl.col("a").replace(12, np.inf), pl.col("town").replace("Hull", "Ely")
    )
    for given in (new, new.cast({pl.Float64: pl.Float32})):
        predicted = model.predict(given).predictions
        assert predicted == pytest.approx(without_rules(model).predict(model.clean(given)).predictions, abs=1e-4)
        assert predicted == pytest.approx(by_onnx(model, given), abs=1e-4)
    alone = [model.predict([row]).predictions[0] for row in new.tail(30).to_dicts()]
    assert alone == pytest.approx(model.predict(new.tail(30)).predictions, abs=1e-4)


def test_a_found_misspelling_is_read_alike_everywhere(train_on):
    rng = np.random.default_rng(0)
    city, area = rng.choice(["London", "Leeds", "Bristol"], 400), rng.normal(size=400).round(2)
    homes = pl.DataFrame({"city": city, "area": area, "y": 20 * (city == "London") + area + rng.normal(0, 0.1, 400)})
    slips = np.flatnonzero(city == "London")[:6]
    trained = train_on(homes.with_columns(homes["city"].clone().scatter(slips, "Lodnon")))
    model, rows = trained.model, pl.DataFrame({"city": ["London", "Lodnon", "LODNON"], "area": 0.0})
    assert trained.audit.typed()["city"].to_list() == city.tolist()
    assert model.clean(rows)["city"].to_list() == ["London"] * 3
    assert [*model.predict(rows).predictions, *by_onnx(model, rows)] == pytest.approx([20] * 6, abs=0.1)
    assert [(each.kind, each.rows) for each in model.screen(rows).findings] == [("misspelt_level", 2)]


def test_found_rules_clean_alike_after_stated_ones(train_on):
    rng = np.random.default_rng(0)
    age, pay, bill, months = rng.uniform([[18], [900], [20], [1]], [[80], [4000], [90], [60]], (4, 600)).round(1)
    y = age / 10 + pay / 500 + bill / 10 + months / 10 + rng.normal(0, 0.1, 600)
    age[:15], pay[:15] = pay[:15], age[:15].copy()
    bill[20:45], months[50:70] = bill[20:45] * 100, 9999
    rows = pl.DataFrame({"age": age, "pay": pay, "bill": bill, "months": months, "y": y})
    trained = train_on(rows, rules=[{"kind": "range", "column": "months", "max": 10_000}])
    model, typed = trained.model, trained.audit.typed()
    assert {each.kind for each in model.rules() if each.status == "applied"} == {"swap", "scale", "missing"}
    assert_frame_equal(model.clean(rows), typed)
    assert model.screen(rows).items["flagged"][[*range(15), *range(20, 45), *range(50, 70)]].all()
    for predicted in (model.predict(rows).predictions, by_onnx(model, rows)):
        assert predicted == pytest.approx(without_rules(model).predict(typed).predictions, abs=1e-4)


def test_single_precision_moves_no_cell_past_a_limit_or_off_a_code(train_on):
    a = np.linspace(0.1, 0.7, 60).round(2)
    rules = [
        {"kind": "range", "column": "a", "min": 0.3, "max": 0.6},
        {"kind": "missing", "column": "a", "values": [0.4]},
    ]
    model = train_on({"a": a, "y": a}, rules=rules).model
    rows = pl.DataFrame({"a": [0.29, 0.3, 0.4, 0.6, 0.61]}, {"a": pl.Float32})
    assert model.clean(rows)["a"].is_null().to_list() == [True, False, True, False, True]
    assert by_onnx(model, rows) == pytest.approx(model.predict(rows.cast(pl.Float64)).predictions, abs=1e-4)


def test_a_column_is_an_input_only_if_it_can_change_a_prediction(train_on, shop):
    def inputs(*rules):
        rows = shop.select("age", "spend", "plan", "branch", "joined", "y")
        model = train_on(rows, ignore=["spend", "branch", "joined"], rules=rules).model
        return [each.name for each in onnxruntime.InferenceSession(to_onnx(model)).get_inputs()]

    order, dates = (
        {"kind": "order", "columns": ["age", "spend"]},
        {"kind": "range", "column": "joined", "min": "2021-01-01"},
    )
    assert inputs(order, dates, {"kind": "determines", "columns": ["plan", "branch"]}) == ["age", "plan"]
    assert inputs(order | {"action": "blank"}) == ["age", "plan", "spend"]
    with pytest.raises(InputError, match="reads the date column `joined`"):
        inputs({"kind": "determines", "columns": ["joined", "plan"]})
