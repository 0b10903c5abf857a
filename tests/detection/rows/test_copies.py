import numpy as np
import pytest

from chowline.detection.rows.copies import Copies
from tests.detection.cells.batches import findings, fitted
from tests.detection.rows.orders import batch_of, flagged, levels, new_rows, orders, price, returned, signal, taken

ROWS = 2000


def with_copies(table, y, originals, times):
    rows = np.append(np.arange(len(y)), np.repeat(originals, times))
    return taken(table, rows), y[rows], np.arange(len(y), len(rows))


def test_a_table_in_which_every_row_occurs_twice_is_only_noted(rng):
    table = orders(rng, ROWS)
    table, y, copies = with_copies(table, returned(rng, table), np.arange(ROWS), 1)
    (found,) = findings(Copies, batch_of(table, y))
    assert (found.kind, found.treatment, found.rows.tolist()) == ("copies", "noted", copies.tolist())


@pytest.mark.parametrize("target", [returned, price])
@pytest.mark.parametrize("changed", [0, 1, 2])
def test_copies_that_conflict_with_their_twin_are_set_aside(rng, target, changed):
    table = orders(rng, ROWS)
    table, y, copies = with_copies(table, target(rng, table), np.flatnonzero(abs(signal(table)) > 2)[:20], 6)
    y[copies] = 1 - y[copies] if target is returned else 200 - y[copies]
    for row in copies:
        for name in rng.choice(list(table), changed, replace=False):
            table[name][row] = rng.choice(table[name])
    found = findings(Copies, batch_of(table, y))
    assert len(flagged(found) ^ set(copies)) <= (12 if changed < 2 else 30)
    assert found[0].kind == "conflicting_copies"


def test_a_record_copied_with_an_unlikely_label_is_set_aside_and_known_again(rng):
    table = orders(rng, ROWS)
    y, record = returned(rng, table), signal(table).argmax()
    y[record] = 0
    table, y, copies = with_copies(table, y, [record], 40)
    batch = batch_of(table, y)
    assert flagged(findings(Copies, batch)) == {record, *copies}
    again, detector = taken(table, [record]), fitted(Copies, batch)
    assert flagged(detector.score(new_rows(again, batch, np.zeros(1)))) == {0}
    assert not detector.score(new_rows(again, batch, np.ones(1)))
    assert not detector.score(new_rows(again, batch))


def test_a_record_copied_with_a_likely_label_is_only_noted(rng):
    table = orders(rng, ROWS)
    table, y, copies = with_copies(table, returned(rng, table), [signal(table).argmax()], 40)
    (found,) = findings(Copies, batch_of(table, y))
    assert (found.treatment, found.rows.tolist()) == ("noted", copies.tolist())


def test_one_odd_label_among_many_copies_is_the_wrong_one(rng):
    table = orders(rng, ROWS)
    table, y, copies = with_copies(table, returned(rng, table), np.argsort(signal(table))[-10:], 8)
    y[copies[::8]] = 0
    assert flagged(findings(Copies, batch_of(table, y))) == set(copies[::8])


@pytest.mark.parametrize("target", [returned, price])
def test_repeated_measurements_are_not_flagged(rng, target):
    table = taken(orders(rng, ROWS // 2), np.arange(ROWS) // 2)
    assert not flagged(findings(Copies, batch_of(table, target(rng, table))))


def few_levels(rng):
    return {name: levels(rng, name, 4, ROWS) for name in "abcd"}


def mostly_blank(rng):
    return {name: np.where(rng.random(ROWS) < 0.9, np.nan, rng.normal(size=ROWS)) for name in "abcdefgh"}


def panel(rng):
    people = taken(orders(rng, ROWS // 5), np.arange(ROWS) // 5)
    return people | {"year": np.arange(ROWS) % 5.0, "spent": rng.normal(size=ROWS)}


@pytest.mark.parametrize("draw", [few_levels, mostly_blank, panel, lambda rng: orders(rng, ROWS)])
def test_rows_that_are_honestly_alike_are_no_copies(rng, draw):
    assert not findings(Copies, batch_of(draw(rng), (rng.random(ROWS) < 0.3).astype(float)))


def test_many_trials_in_each_of_a_few_settings_are_no_copies(rng):
    settings = orders(rng, 140)
    table = taken(settings, np.repeat(np.arange(140), rng.geometric(0.3, 140) + (np.arange(140) < 15) * 8))
    lean = np.unique(table["distance"], return_inverse=True)[1]
    y = 1.0 * (rng.random(len(lean)) < rng.beta(0.6, 0.6, 140)[lean])
    assert not flagged(findings(Copies, batch_of(table, y)))


def test_a_survey_of_a_few_related_questions_has_no_copies(rng):
    grade = rng.integers(9, 13, 3000)
    table = {"grade": grade * 1.0, "age": grade + 6.0 + (rng.random(3000) < 0.4)}
    table |= {name: 1.0 * (rng.random(3000) < (grade - 8) / 5) for name in ("drives", "smokes", "works")}
    y = 1.0 * (rng.random(3000) < 0.75)
    for name, cells in table.items():  # the youngest all answer alike
        cells[:140] = {"grade": 9, "age": 14}.get(name, 0)
    y[:140] = np.arange(140) < 12
    assert not findings(Copies, batch_of(table, y))


STAMPS = {
    "invoice": lambda rng, rows: 1000 + np.arange(rows),
    "ticket": lambda rng, rows: rng.choice(10**8, rows, replace=False),
    "entered": lambda rng, rows: (np.datetime64("2024-01-01T00:00") + rng.choice(10**6, rows, False)).astype(str),
}


def stamped(rng, table, y, names):
    stamps = {name: STAMPS[name](rng, len(y)) for name in names}
    return batch_of(table | stamps, y, {"entered": "date"} if "entered" in names else None)


@pytest.mark.parametrize("names", [["invoice"], ["ticket"], ["invoice", "entered"]])
@pytest.mark.parametrize("repeats", [1, 4, 150])
def test_records_that_were_entered_again_under_another_id_are_listed(names, repeats):
    listed = 0
    for rng in map(np.random.default_rng, range(10)):
        table = orders(rng, 300)
        table, y, copies = with_copies(table, returned(rng, table), rng.choice(300, repeats, replace=False), 1)
        found = findings(Copies, stamped(rng, table, y, names))
        listed += [(each.treatment, each.rows.tolist()) for each in found] == [("noted", copies.tolist())]
    assert listed >= 9


def sales(rng):
    """A product settles three columns, so rows repeat far more than independent columns would."""
    products = {name: rng.random(900).round(3) for name in ("price", "weight", "volume")}
    return taken(products, rng.integers(0, 900, ROWS)) | {"shop": levels(rng, "s", 30, ROWS)}


@pytest.mark.parametrize("draw", [few_levels, mostly_blank, panel, sales, lambda rng: orders(rng, ROWS)])
def test_rows_that_repeat_by_chance_were_not_entered_again(draw):
    for rng in map(np.random.default_rng, range(10)):
        batch = stamped(rng, draw(rng), (rng.random(ROWS) < 0.3).astype(float), ["invoice"])
        assert not [each for each in findings(Copies, batch) if each.key == "reentered"]
