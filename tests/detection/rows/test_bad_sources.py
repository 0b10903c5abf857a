import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from chowline.detection.rows.bad_sources import BadSources
from chowline.detection.treatment import treated
from tests.detection.cells.batches import findings, fitted
from tests.detection.rows.orders import batch_of, flagged, levels, new_rows, orders, price, returned, signal, taken


def flipped(rng, y, source, share=0.4):
    wrong = source & (rng.random(len(y)) < share)
    return np.where(wrong, 1 - y, y), wrong


@pytest.mark.parametrize("share", [0.3, 0.5, 1])
def test_a_supplier_with_wrong_classes_is_named_and_hidden(rng, share):
    table = orders(rng)
    source = table["supplier"] == "s7"
    y, wrong = flipped(rng, returned(rng, table), source, share)
    (found,) = findings(BadSources, batch_of(table, y))
    assert (found.kind, found.treatment, found.hidden) == ("bad_source", "set_aside", ("supplier",))
    assert "`supplier` is `s7`" in found.text
    assert found.rows.tolist() == np.flatnonzero(source).tolist()
    assert found.suspicion.mean() == pytest.approx(share, abs=0.13)
    assert share == 1 or roc_auc_score(wrong[source], found.suspicion) > 0.85


def test_a_supplier_with_wrong_quantities_is_named(rng):
    table = orders(rng)
    y, wrong = price(rng, table), (table["supplier"] == "s7") & (rng.random(3000) < 0.4)
    y[wrong] *= 10
    batch = batch_of(table, y)
    (found,) = findings(BadSources, batch)
    assert set(np.flatnonzero(wrong)) <= flagged([found])
    assert len(flagged([found])) < 1.1 * wrong.sum()
    assert not treated(batch, found).trust[wrong].any()


def test_the_weights_leave_a_fit_neither_too_timid_nor_too_sure(rng):
    table = orders(rng, 8000)
    y, _ = flipped(rng, returned(rng, table), np.isin(table["supplier"], ["s1", "s4", "s7"]), 0.3)
    batch = batch_of(table, y)
    found = findings(BadSources, batch)
    for each in found:
        batch = treated(batch, each)

    def slope(weights):
        return LogisticRegression().fit(signal(table)[:, None], y, weights).coef_.item()

    assert len(found) == 3
    assert slope(None) < 1.1
    assert slope(batch.trust) == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize("dated", [True, False])
def test_a_stretch_of_time_or_of_rows_is_named(rng, dated):
    table = orders(rng)
    day = rng.integers(0, 300, 3000) if dated else np.arange(3000) // 10
    if dated:
        table["date"] = (np.datetime64("2024-01-01") + day).astype(str)
    source = (day >= 100) & (day < 145)
    batch = batch_of(table, flipped(rng, returned(rng, table), source)[0], {"date": "date"} if dated else None)
    (found,) = findings(BadSources, batch)
    assert (found.treatment, found.columns) == ("set_aside", ("date",) * dated)
    assert len(np.setxor1d(found.rows, np.flatnonzero(source))) < 0.15 * source.sum()
    assert "`date` is from 2024-04-" in found.text or not dated
    assert bool(fitted(BadSources, batch).score(new_rows(table, batch, 1 - batch.y))) == dated


def test_new_rows_from_a_bad_source_are_named_and_judged_by_their_labels(rng):
    table = orders(rng)
    batch = batch_of(table, flipped(rng, returned(rng, table), table["supplier"] == "s7")[0])
    detector, fresh = fitted(BadSources, batch), orders(rng, 400)
    plain = taken(fresh, [np.where(fresh["supplier"] == "s7", signal(fresh), 0).argmax()])
    assert flagged(detector.score(new_rows(plain, batch, np.zeros(1)))) == {0}
    assert not flagged(detector.score(new_rows(plain, batch, np.ones(1))))
    (found,) = detector.score(new_rows(fresh, batch))
    assert found.rows.tolist() == np.flatnonzero(fresh["supplier"] == "s7").tolist()
    assert not found.flagged.any()


HONEST = {
    "nothing": lambda rng, table, own: returned(rng, table),
    "another rate": lambda rng, table, own: returned(rng, table, shift=3 * own - 3),
    "another mean": lambda rng, table, own: price(rng, table) + 40 * own,
    "another scale": lambda rng, table, own: price(rng, table) * np.where(own, 3, 1),
    "another variance": lambda rng, table, own: price(rng, table, spread=1 + 3 * own),
    "another slope": lambda rng, table, own: price(rng, table) - 15 * signal(table) * own,
    "another rule": lambda rng, table, own: np.where(own, table["discount"] > 20, returned(rng, table)),
    "another cause": lambda rng, table, own: np.where(own & (rng.random(len(own)) < 0.5), 1, returned(rng, table)),
    "one class": lambda rng, table, own: np.where(own, 1, returned(rng, table, shift=-2)),
    "one price": lambda rng, table, own: np.where(own, 60, price(rng, table)),
}


@pytest.mark.parametrize("kind", HONEST)
def test_a_level_that_honestly_differs_keeps_its_weight(rng, kind):
    table = orders(rng)
    y = HONEST[kind](rng, table, table["region"] == "r3").astype(float)
    assert {each.treatment for each in findings(BadSources, batch_of(table, y))} <= {"disputed"}


@pytest.mark.parametrize(("draw", "is_named"), [("integers", True), ("poisson", False)])
def test_a_number_can_name_a_source_but_a_count_does_not(rng, draw, is_named):
    table = orders(rng) | {"number": (rng.integers(0, 10, 3000) if draw == "integers" else rng.poisson(2, 3000)) * 1.0}
    y, _ = flipped(rng, returned(rng, table), table["number"] == 4)
    assert [each.columns for each in findings(BadSources, batch_of(table, y))] == [("number",)] * is_named


def test_the_noisier_of_only_two_sources_is_disputed(rng):
    table = orders(rng) | {"lab": levels(rng, "lab", 2, 3000)}
    y, _ = flipped(rng, returned(rng, table), table["lab"] == "lab1", 0.5)
    (found,) = findings(BadSources, batch_of(table, y))
    assert (found.treatment, found.columns, found.hidden) == ("disputed", ("lab",), ())


def test_one_of_two_kinds_of_row_may_have_a_second_mode(rng):
    table = orders(rng) | {"plan": levels(rng, "plan", 2, 3000)}
    is_subsidised = (table["plan"] == "plan1") & (rng.random(3000) < 0.3)
    y = np.where(is_subsidised, rng.normal(60, 5, 3000), price(rng, table, spread=2))
    assert {each.treatment for each in findings(BadSources, batch_of(table, y))} == {"disputed"}


def test_levels_that_each_have_their_own_spread_keep_their_weight(rng):
    for _ in range(4):
        table = orders(rng, 1000)
        spreads = np.array([1, 1, 1, 1, 1, 1, 1, 1.8, 2.2, 2.6])[np.unique(table["supplier"], return_inverse=True)[1]]
        assert not flagged(findings(BadSources, batch_of(table, price(rng, table, 2 * spreads))))


def test_of_two_levels_with_opposite_rules_neither_is_convicted(rng):
    table = orders(rng) | {"arm": np.where(rng.random(3000) < 0.2, "new", "old").astype(object)}
    y, _ = flipped(rng, returned(rng, table), table["arm"] == "new", 0.85)
    assert not flagged(findings(BadSources, batch_of(table, y)))
