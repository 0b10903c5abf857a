"""Tables past the size that is learned from, which is lowered here."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit

from chowline import RobustClassifier, RobustRegressor, TrainingSpec, read_table, train, training
from chowline.core.review import Review
from chowline.detection.evidence import Evidence
from chowline.detection.gathering import Gathering
from chowline.encoding.target import Target
from chowline.learning import long_tables
from chowline.reporting.report_file import scan_report
from chowline.tables.series import sheet_from
from chowline.tables.table import Table

ROWS, LEARNED = 12_000, 3000

pytestmark = pytest.mark.filterwarnings("ignore:The model learned from a sample")


@pytest.fixture(autouse=True)
def short_limits(monkeypatch):
    monkeypatch.setattr(long_tables, "MOST_LEARNED_ROWS", LEARNED)
    monkeypatch.setattr(long_tables, "PART_ROWS", 4000)


@pytest.fixture(scope="module")
def faulty():
    """The table, and the rows of each fault."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, 6)).round(3)
    y = x[:, 0] + x[:, 1] > 0
    flipped, coded, stamped = np.split(rng.permutation(ROWS)[:1100], [600, 900])
    y[flipped], x[coded, 2] = ~y[flipped], -9999
    x[stamped, 3:5], y[stamped] = (1.234, -0.567), True
    frame = pl.DataFrame(x, list("abcdef")).with_columns(label=y)
    return frame, flipped[abs(x[flipped, 0] + x[flipped, 1]) > 0.7], coded, stamped


def trained_on(frame, tmp_path, **spec):
    read_table(frame.write_csv().encode()).save(path := tmp_path / "table.parquet")
    return train(Table.load(path), TrainingSpec(target="label", **spec))


def test_every_row_is_audited(faulty, tmp_path):
    frame, clearly_flipped, coded, stamped = faulty
    trained = trained_on(frame, tmp_path)
    report, findings = trained.report.sort("row"), {each.kind: each for each in trained.model.findings()}

    assert report["row"].to_list() == list(range(ROWS))
    assert sorted(report["review_rank"]) == list(range(ROWS))
    assert report["flagged"][clearly_flipped].mean() > 0.95
    assert report["flagged"][np.append(coded, stamped)].all()
    assert report["flagged"].sum() == trained.model.summary.flagged <= 1130
    assert report["repairs"][coded].list.len().mean() > 0.9
    assert (findings["missing_code"].rows, findings["backdoor"].rows) == (len(coded), len(stamped))
    assert "the whole table has 300 such rows" in findings["missing_code"].text
    assert any("learned from a sample" in warning for warning in trained.model.summary.warnings)


def test_the_stated_noise_rate_bounds_the_whole_table(faulty, tmp_path):
    assert 0 < trained_on(faulty[0], tmp_path, noise_rate=0.03).report["flagged"].sum() <= 0.03 * ROWS


def test_a_stated_hypothesis_learns_from_every_row(faulty, tmp_path):
    assert not trained_on(faulty[0], tmp_path, hypothesis="linear").model.summary.warnings


def test_a_rare_class_keeps_its_rows_and_its_rate():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5 * ROWS, 3))
    y = rng.random(len(x)) < expit(1.5 * x[:, 0] - 7.7)
    model = RobustClassifier().fit(x, y)
    assert y.sum() > 40
    assert model.predict_proba(x)[:, 1].sum() == pytest.approx(y.sum(), rel=0.2)
    assert not model.flagged_.any()


def test_wrong_values_are_flagged_in_every_part_and_honest_ones_in_none():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, 3))
    wrong = rng.random(ROWS) < 0.03
    y = x[:, 0] + 0.1 * rng.normal(size=ROWS) + wrong * rng.choice([-4, 4], ROWS)
    flagged = RobustRegressor().fit(x, y).flagged_
    assert flagged[wrong].mean() > 0.97
    assert flagged[~wrong].mean() < 0.002


def divided(review):
    y = np.zeros(ROWS)
    return long_tables.Division.of(Target("y", y, None, y), review, TrainingSpec(target="y"), 10)


def test_an_absurd_value_is_flagged_though_the_sample_has_none():
    rng = np.random.default_rng(0)
    x, absurd = rng.normal(size=(ROWS, 3)), divided(Review()).others[[0, 1, -1]]
    y = np.exp(3 + x[:, 0] / 2 + rng.normal(size=ROWS) / 5)
    y[absurd] = 1e9, -9999, 1e300
    assert np.flatnonzero(RobustRegressor().fit(x, y).flagged_).tolist() == absurd.tolist()


def test_dropping_a_row_leaves_the_rest_of_the_sample():
    before = divided(Review()).used
    assert np.isin(before[1:], divided(Review(dropped=(before[0],))).used).all()


def test_a_row_that_one_part_flags_is_flagged_though_another_only_disputes():
    gathering = Gathering(4)
    for part, treatment in (([0, 1], "disputed"), ([2, 3], "set_aside")):
        found = Evidence("wrong_label", "", ("y",), treatment, np.array([0]), np.array([0.9]), "", "", "", "")
        gathering.add(np.array(part), [found])
    audit = gathering.audit()
    assert audit.flagged.tolist() == [False, False, True, False]
    assert audit.suspicion[0] > 0.4


def test_a_report_written_in_parts_is_the_same(monkeypatch, tmp_path, rng):
    x = rng.normal(size=500)
    labels = np.where((x > 0) ^ (np.arange(500) % 25 == 0), "yes", "no")
    table = Table.of(sheet_from(pl.DataFrame({"id": range(500), "x": np.append(x[:-1], 1e9), "label": labels})))
    spec = TrainingSpec(target="label", id_column="id", hypothesis="linear")
    monkeypatch.setattr(training, "REPORT_PART_ROWS", 120)
    training.train_with_report_at(tmp_path / "report", table, spec, lambda *_: None, [])
    assert_frame_equal(scan_report(tmp_path / "report").collect(), training.train(table, spec).report)


def test_a_vast_table_has_a_sample_of_fewer_rows():
    def learned(rows, width):
        target = Target("y", np.zeros(rows), None, np.zeros(rows))
        return len(long_tables.Division.of(target, Review(), TrainingSpec(target="y"), width).used)

    assert learned(2000, 1000) == 2000
    assert learned(2000, 200_000) == pytest.approx(200, rel=0.2)
