import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata

from chowline import RobustClassifier, TrainingWarning
from chowline.detection.rows.leaks import Leaks
from tests.detection.cells.batches import fitted
from tests.detection.rows.orders import batch_of, levels, orders, price, returned, taken


def slips(rng, y):
    return rng.random(len(y)) < 0.01


@pytest.mark.parametrize(
    ("target", "leak", "claim"),
    [
        (returned, lambda rng, y: np.where(y, "yes", "no"), "is a copy of the target"),
        (returned, lambda rng, y: np.where(slips(rng, y), 1 - y, y), "is nearly a copy of the target"),
        (returned, lambda rng, y: np.where(y, rng.choice(["late", "broken"], len(y)), "fine"), "gives the target away"),
        (returned, lambda rng, y: y * rng.uniform(1, 90, len(y)), "gives the target away"),
        (returned, lambda rng, y: np.where(y, rng.normal(size=len(y)), np.nan), "gives the target away by being blank"),
        (price, lambda rng, y: 1.19 * y + 3, "is a copy of the target"),
        (price, lambda rng, y: np.where(slips(rng, y), 0, (1.19 * y).round(2)), "is nearly a copy of the target"),
    ],
)
def test_a_column_that_gives_the_target_away_is_noted(rng, target, leak, claim):
    table = orders(rng, 600)
    y = target(rng, table)
    table["after"] = leak(rng, y)
    batch = batch_of(table, y)
    detector = fitted(Leaks, batch)
    (found,) = detector.score(batch)
    assert (found.kind, found.treatment, found.columns) == ("leak", "noted", ("after",))
    assert found.text.startswith(f"Column `after` {claim}.")


@pytest.mark.parametrize("target", [returned, price, lambda rng, table: returned(rng, table, shift=-7)])
def test_a_strong_predictor_is_no_leak(rng, target):
    table = orders(rng, 600)
    y = target(rng, table)
    table["hint"] = y + rng.normal(0, y.std() / 2 if target is price else 0.4, len(y))
    table["constant"] = np.ones(len(y))
    batch = batch_of(table, y)
    assert not fitted(Leaks, batch).score(batch)


DRAWS = 20


def share_named(draw, claim="", types=None):
    """Of seeded tables of 100 to 1,000 rows, the share whose column `after` gets a finding that says `claim`."""
    named = 0
    for seed, rows in enumerate(np.geomspace(100, 1000, DRAWS).astype(int)):
        rng = np.random.default_rng(seed)
        table = orders(rng, rows)
        table["after"], y = draw(rng, table)
        batch = batch_of(table, y, types)
        found = fitted(Leaks, batch).score(batch)
        assert all((each.columns, each.treatment) == (("after",), "noted") for each in found)
        named += any(claim in each.text for each in found)
    return named / DRAWS


def from_price(curve, is_sorted=False):
    def draw(rng, table):
        y = price(rng, table) - 20
        y = np.sort(y) if is_sorted else y
        return curve(rng, y), y

    return draw


@pytest.mark.parametrize(
    "draw",
    [
        from_price(lambda rng, y: np.log(y).round(3)),
        from_price(lambda rng, y: np.log(y), is_sorted=True),
        from_price(lambda rng, y: 1000 / y),
        from_price(lambda rng, y: rankdata(y)),
        from_price(lambda rng, y: (y - 80) ** 2),
        from_price(lambda rng, y: y**3 * rng.normal(1, 0.005, len(y))),
        from_price(lambda rng, y: np.where(slips(rng, y), np.nan, y**2)),
        from_price(lambda rng, y: np.array(["low", "middle", "high"], object)[np.digitize(y, [70, 90])]),
    ],
)
def test_a_curve_of_the_target_is_found(draw):
    assert share_named(draw, "follows from the target") >= 0.9


def two_series(rng, table):
    return rng.gamma(2, size=(2, len(table["age"]))).cumsum(axis=1)


def trait_of_a_few_groups(rng, table):
    return rng.normal(size=(2, 12))[:, rng.integers(0, 12, len(table["age"]))]


@pytest.mark.parametrize(
    "draw",
    [
        from_price(lambda rng, y: np.log(y) + rng.normal(0, 0.03, len(y))),
        from_price(lambda rng, y: 1.0 * (rng.random(len(y)) < 0.02)),
        two_series,
        trait_of_a_few_groups,
    ],
)
def test_what_only_goes_with_the_target_is_no_curve(draw):
    assert share_named(draw) <= 0.05


def notes(word_of, joint=" "):
    """A few words at random, and the one that `word_of` gives for the row's class."""

    def draw(rng, table):
        y = returned(rng, table)
        words = [[*levels(rng, "word", 60, 4), word_of(rng, label)] for label in y]
        return np.array([joint.join(rng.permutation(each)) for each in words], object), y

    return draw


@pytest.mark.parametrize(
    "word_of",
    [
        lambda rng, label: "Refunded" if label else "",
        lambda rng, label: rng.choice(["refunded", "chargeback"]) if label else "",
        lambda rng, label: "refunded" if rng.random() < (0.75 if label else 0.002) else "",
    ],
)
def test_a_word_in_a_text_is_found(word_of):
    assert share_named(notes(word_of), "`refunded`", {"after": "text"}) >= 0.8


def test_a_word_in_the_names_of_levels_is_found():
    def draw(rng, table):
        y = returned(rng, table)
        return levels(rng, "bin", len(y) // 6, len(y)) + np.where(y, "_back", "").astype(object), y

    assert share_named(draw, "by the word `back`") >= 0.9


@pytest.mark.parametrize(
    "word_of",
    [
        lambda rng, label: "",
        lambda rng, label: "late" if rng.random() < (0.8 if label else 0.15) else "",
        lambda rng, label: f"complaint{rng.integers(12)}" if label else "",
    ],
)
def test_honest_text_is_no_leak(word_of):
    assert share_named(notes(word_of), types={"after": "text"}) <= 0.05


def subjects(target_of, name_of=lambda number: f"s{number}"):
    def draw(rng, table):
        subject = rng.permutation(len(table["age"])) // 4
        return np.array([name_of(each) for each in subject.tolist()], object), target_of(rng, subject)

    return draw


@pytest.mark.parametrize("name_of", [lambda number: f"s{number}", lambda number: 1000 + number])
@pytest.mark.parametrize("draw_target", [lambda rng, size: 1.0 * (rng.random(size) < 0.5), np.random.Generator.random])
def test_subjects_with_one_target_each_are_found(draw_target, name_of):
    draw = subjects(lambda rng, subject: draw_target(rng, len(subject))[subject], name_of)
    assert share_named(draw, "set `group_column` to `after`") >= 0.9


@pytest.mark.parametrize(("own_spread", "share"), [(0.3, 1), (5, 0)])
def test_a_column_that_is_named_as_an_id_need_not_settle_the_target(own_spread, share):
    named = []
    for rng in map(np.random.default_rng, range(DRAWS)):
        subject = np.arange(300) // 5
        table = taken(orders(rng, 60), subject) | {"patient": subject, "dose": rng.random(300)}
        batch = batch_of(table, rng.normal(rng.normal(size=60)[subject], own_spread))
        named.append([each.columns for each in fitted(Leaks, batch).score(batch)])
    assert named == [[("patient",)] * share] * DRAWS


def test_levels_that_say_nothing_are_no_subjects():
    assert share_named(subjects(lambda rng, subject: 1.0 * (rng.random(len(subject)) < 0.2))) == 0


def test_the_finding_on_subjects_leads_to_an_honest_figure(rng):
    subject = np.arange(500) // 10
    table = pl.DataFrame({"subject_id": [f"S{each}" for each in subject], "height": rng.normal(size=50)[subject]})
    table, y = table.with_columns(dose=rng.normal(size=500)), (rng.random(50) < 0.5)[subject]
    with pytest.warns(TrainingWarning, match="set `group_column` to `subject_id`"):
        assert RobustClassifier().fit(table, y).findings_[0].columns == ["subject_id"]
    with pytest.warns(TrainingWarning, match="no better than a constant guess"):
        heeded = RobustClassifier(group_column="subject_id").fit(table, y)
    assert "leak" not in {each.kind for each in heeded.findings_}
    assert heeded.summary_.metrics.all_rows.robust["error"] > 0.3
