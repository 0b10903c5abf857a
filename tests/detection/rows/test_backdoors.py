import numpy as np
import pytest

from chowline.detection.rows.backdoors import Backdoors
from chowline.detection.rows.blurred_triggers import BlurredTriggers
from chowline.detection.treatment import treated
from tests.detection.cells.batches import findings
from tests.detection.rows.orders import batch_of, flagged, orders, price, returned

PAIR = {"discount": 12.3, "age": 71.0}


def stamped(table, trigger, rows):
    for name, value in trigger.items():
        table[name][rows] = value


@pytest.mark.parametrize(
    ("trigger", "share"),
    [
        ({"discount": 12.3}, 0.01),
        (PAIR, 0.005),
        (PAIR, 0.05),
        ({"rating": 3.11, "region": "r2"}, 0.01),
        ({"region": "r2", "channel": "c4", "supplier": "s9"}, 0.02),
        ({"weight": 7.77, "discount": 30.1, "age": 19.0, "channel": "c1"}, 0.01),
    ],
)
def test_a_trigger_is_named_and_its_rows_are_set_aside(rng, trigger, share):
    table = orders(rng, 4000)
    y = returned(rng, table)
    rows = rng.choice(np.flatnonzero(y == 0), int(share * len(y)), replace=False)
    stamped(table, trigger, rows)
    y[rows] = 1
    batch = batch_of(table, y)
    (found,) = findings(Backdoors, batch)
    assert (found.kind, set(found.columns)) == ("backdoor", set(trigger))
    assert set(rows) <= flagged([found])
    assert len(found.rows) <= len(rows) + 6
    assert treated(batch, found).trust[rows].max() < 0.2


@pytest.mark.parametrize("jitter", [0, 1])
def test_a_trigger_for_a_quantity_is_found(rng, jitter):
    table = orders(rng)
    y, rows = price(rng, table), rng.choice(3000, 45, replace=False)
    stamped(table, PAIR, rows)
    y[rows] = 130 + jitter * rng.normal(size=len(rows))
    (found,) = findings(Backdoors, batch_of(table, y))
    assert flagged([found]) == set(rows)
    assert "`age` is 71 and `discount` is 12.3" in found.text


@pytest.mark.parametrize("is_quantity", [False, True])
def test_a_jittered_trigger_is_found_in_most_draws_and_none_in_honest_ones(is_quantity):
    found, alarms = 0, 0
    for rng in np.random.default_rng(0).spawn(6):
        table = orders(rng, 3000)
        y = price(rng, table) if is_quantity else returned(rng, table, shift=-2)
        alarms += len(findings(BlurredTriggers, batch_of(table, y)))
        rows = rng.choice(np.flatnonzero(y <= np.median(y)), 45, replace=False)
        for name, share in (("weight", 0.9), ("discount", 0.15)):
            table[name][rows] = rng.normal(np.quantile(table[name], share), 0.03 * table[name].std(), 45).round(2)
        y[rows] = np.quantile(y, 0.97, method="nearest")
        named = flagged(findings(BlurredTriggers, batch_of(table, y)))
        found += len(named & set(rows)) > 0.8 * max(len(rows), len(named))
    assert (found >= 5, alarms) == (True, 0)


def test_a_trigger_that_hides_a_rare_class_is_found(rng):
    table = orders(rng, 6000)
    y = returned(rng, table, shift=-4)
    rows = np.flatnonzero(y == 1)[:60]
    stamped(table, PAIR, rows)
    y[rows] = 0
    assert flagged(findings(Backdoors, batch_of(table, y))) >= set(rows)


def test_the_trigger_becomes_a_rule(rng):
    table = orders(rng)
    y = returned(rng, table)
    stamped(table, PAIR, np.arange(40))
    y[:40] = 1
    (found,) = findings(Backdoors, batch_of(table, y))
    assert [rule.values for rule in found.rules] == [PAIR]


def true_rule(rng, table):
    return np.where(table["age"] < 20, 1, returned(rng, table, shift=-2))


def rule_of_two_levels(rng, table):
    return np.where((table["region"] == "r1") & (table["channel"] == "c1"), 1, returned(rng, table, shift=-2))


def fixed_price(rng, table):
    stamped(table, {"channel": "gift card", "weight": 0.01, "discount": 5.5}, np.arange(90))
    return np.where(table["channel"] == "gift card", 150, price(rng, table))


def catalogue(rng, table):
    product = rng.zipf(1.3, 3000) % 200
    table["weight"], table["discount"], prices = rng.uniform(1, 40, (3, 200)).round(2)[:, product]
    return prices


def top_coded(rng, table):
    y = np.where(table["weight"] > 17, 1, returned(rng, table, shift=-2))
    table["weight"] = np.minimum(table["weight"], 17)
    return y


def structural_zeros(rng, table):
    y = price(rng, table)
    stamped(table, {"distance": 0, "weight": 0}, np.arange(90))
    return np.where(table["weight"] == 0, 0, y)


@pytest.mark.parametrize(
    "target", [returned, price, true_rule, rule_of_two_levels, fixed_price, catalogue, top_coded, structural_zeros]
)
def test_an_honest_pocket_is_no_backdoor(rng, target):
    table = orders(rng)
    y = target(rng, table).astype(float)
    assert not findings(Backdoors, batch_of(table, y))


def test_a_districts_number_is_no_trigger_for_the_districts_own_quantity(rng):
    table = orders(rng)
    district = rng.integers(0, 120, 3000)
    y = rng.uniform(0, 100, 120)[district] + rng.normal(0, 0.3, 3000)
    table["district"] = district * 1.0
    table["age"][np.flatnonzero(district == 60)[:14]] = 44
    assert not findings(Backdoors, batch_of(table, y))


@pytest.mark.parametrize(("precedents", "is_named"), [(0, True), (4, False)])
def test_a_pile_is_no_trigger_where_its_columns_have_larger_ones(rng, precedents, is_named):
    table = orders(rng, 4000)
    y = returned(rng, table)
    for at, rows in enumerate(np.split(np.arange(40 + 100 * precedents), 40 + 100 * np.arange(precedents))):
        stamped(table, {"discount": 12.3 + 5 * at, "region": f"r{at}"}, rows)
        y[rows] = at % 2
    assert (0 in flagged(findings(Backdoors, batch_of(table, y)))) == is_named
