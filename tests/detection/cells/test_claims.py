"""Each detector's power and false-alarm rate, over seeded draws."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import chowline
from chowline.detection.cells.spelling import Speller
from tests.detection.cells.batches import patients

DRAWS, ROWS = 8, 1000
TOWNS = np.array([f"{first}{last}" for first in ("Ash", "Brook", "Clay", "Dun") for last in ("ford", "wick", "mouth")])


def records(rng):
    """Honest, with true zeros, heaps at round numbers, a ceiling, long tails and relations."""
    table, postcode = patients(rng, ROWS), rng.integers(0, 36, ROWS)
    seen = np.array([date(2021, 1, 2) + timedelta(each) for each in rng.integers(0, 900, ROWS).tolist()])
    fee, tax = rng.gamma(4, 20, ROWS).round(2), rng.gamma(2, 3, ROWS).round(2)
    return table | {
        "claims": rng.lognormal(5, 1.5, ROWS).round() * (rng.random(ROWS) > 0.3),
        "visits": rng.poisson(4, ROWS).astype(float),
        "score": np.minimum(table["weight"].round() + 10, 100),
        "change": rng.normal(6, 3, ROWS).round(1),
        "mood": rng.integers(1, 6, ROWS).astype(float),
        "hours": np.where(
            rng.random(ROWS) < 0.6, rng.choice([20, 30, 40, 40, 50, 60], ROWS), rng.integers(5, 75, ROWS)
        ),
        "postcode": np.array([f"P{each}" for each in postcode], object),
        "town": TOWNS[postcode // 3].astype(object),
        "paid": rng.choice(np.array(["Credit Card", "Debit Card", "Voucher"], object), ROWS),
        "seen": seen,
        "left": seen + np.array([timedelta(each) for each in rng.geometric(0.1, ROWS).tolist()]),
        "fee": fee,
        "tax": tax,
        "total": (fee + tax).round(2),
    }


def audited(table):
    return chowline.audit(
        pl.DataFrame({name: list(map(str, cells)) for name, cells in table.items()}).write_csv().encode()
    )


def written(value):
    return lambda cells, table: value


FAULTS = {
    "zero": ("diastolic", 60, written(0), "repaired"),
    "zero in very many rows": ("waist", 400, written(0), "disputed"),
    "99 past the ages": ("age", 60, written(99), "repaired"),
    "-1 among amounts": ("income", 60, written(-1), "repaired"),
    "9 on a scale": ("mood", 60, written(9), "repaired"),
    "99 among the values": ("waist", 200, written(99), "disputed"),
    "a common 999": ("height", 450, written(999), "repaired"),
    "the first day": ("seen", 80, written(date(1970, 1, 1)), "repaired"),
    "the last day": ("left", 450, written(date(9999, 12, 31)), "repaired"),
    "the mean": ("weight", 80, lambda cells, table: table["weight"].mean().round(1), "disputed"),
    "the median": ("income", 60, lambda cells, table: np.median(table["income"]).round(), "disputed"),
    "a stand-in at the least": ("income", 80, written(500), "disputed"),
    "a few zeros": ("fee", 12, written(0), "disputed"),
    "far": ("age", 1, written(4000), "repaired"),
    "a stray minus": ("height", 15, lambda cells, table: -cells, "repaired"),
    "a stray minus on an amount": ("income", 20, lambda cells, table: -cells, "disputed"),
    "words among numbers": ("age", 30, written("retired"), "disputed"),
    "a slip": ("paid", 2, written("Vuocher"), "repaired"),
    "a hyphen": ("paid", 20, written("Credit-Card"), "repaired"),
    "several slips": ("paid", 8, written("Crxdit Cxrd"), "disputed"),
    "an accent": (
        "town",
        3,
        lambda cells, table: [each.replace("o", "ö").replace("i", "í") for each in cells],
        "disputed",
    ),
    "a stray level": ("sex", 2, written("yes"), "disputed"),
    "initials": ("paid", 100, written("CC"), "disputed"),
    "a form's prompt": ("paid", 100, written("Select"), "disputed"),
    "another town": ("town", 8, lambda cells, table: np.where(cells == TOWNS[0], TOWNS[1], TOWNS[0]), "disputed"),
    "an order": ("left", 5, lambda cells, table: cells - timedelta(200), "disputed"),
    "a late date": ("left", 4, lambda cells, table: cells + timedelta(400), "disputed"),
    "a sum": ("total", 5, lambda cells, table: (cells + 10).round(2), "disputed"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_in_nearly_every_draw(name):
    (column, size, damaged, treatment), hits = FAULTS[name], 0
    for rng in np.random.default_rng(0).spawn(DRAWS):
        table, rows = records(rng), np.sort(rng.permutation(ROWS)[:size])
        cells = table[column].astype(object)
        cells[rows] = damaged(table[column][rows], table)
        found = audited(table | {column: cells})
        for finding in (each for each in found.findings if each.treatment == treatment):
            named = set(found.cells.filter(finding=finding.id, column=column)["row"])
            hits += len(named & set(rows.tolist())) > 0.7 * len(named | set(rows.tolist()))
    assert DRAWS - 1 <= hits <= DRAWS


def test_honest_tables_are_never_changed_and_seldom_doubted():
    findings = [each for rng in np.random.default_rng(1).spawn(30) for each in audited(records(rng)).findings]
    assert not [each.text for each in findings if each.treatment in ("repaired", "set_aside")]
    assert len(findings) <= 10, [each.text for each in findings]


def test_offers_are_made_only_on_request(rng):
    table = records(rng)
    right, table["town"][0], table["paid"][:100] = table["town"][0], "Nowhere", "CC"
    found = audited(table)
    assert found.typed().select("town", "paid").row(0) == ("Nowhere", "CC")
    assert found.typed(offered=True).select("town", "paid").row(0) == (right, "Credit Card")


@pytest.mark.parametrize("side", ["right", "left"])
def test_cells_that_slid_are_moved_back_on_request(side):
    hits = 0
    for rng in np.random.default_rng(2).spawn(DRAWS):
        table = {name: cells.astype(object) for name, cells in records(rng).items()}
        names, right = list(table)[list(table).index("hours") :], audited(table).typed()
        names = (names if side == "right" else names[::-1])[: None if side == "right" else -1]
        for row in (3, 500, 501):
            for name, cell in zip(names, ["", *(table[name][row] for name in names)], strict=False):
                table[name][row] = cell
        found = audited(table)
        rows = {*found.cells.filter(pl.col("finding").is_in([e.id for e in found.findings if "slid" in e.text]))["row"]}
        hits += rows == {3, 500, 501} and found.typed(offered=True)["paid"].equals(right["paid"])
    assert hits >= DRAWS - 1


def test_ranges_that_a_spreadsheet_made_into_dates_are_offered_back(rng):
    found = audited(records(rng) | {"staff": rng.choice(["01-May", "06-Oct", "Nov-20", "21-50", ">50"], ROWS)})
    assert set(found.typed(offered=True)["staff"]) == {"1-5", "6-10", "11-20", "21-50", ">50"}


def test_a_class_that_is_misspelt_or_no_answer_is_named_and_stays(rng):
    table = pl.DataFrame(patients(rng, ROWS)).with_columns(
        y=pl.Series(["aproved"] * 2 + ["unknown"] * 30 + ["approved", "refused"] * 484)
    )
    found = chowline.audit(table, "y", hypothesis="linear")
    assert [(each.kind, each.status) for each in found.rules if each.names == ["y"]] == [
        ("map", "offered"),
        ("missing", "offered"),
    ]
    assert found.typed()["y"].equals(table["y"])


def test_a_code_does_not_hide_a_unit_in_its_column(rng):
    table = records(rng)
    table["weight"][:8] *= 1000
    table["weight"][8:14] = 999
    kinds = {each.kind: each.rows for each in audited(table).findings if each.columns == ["weight"]}
    assert kinds == {"wrong_unit": 8, "missing_code": 6}


@pytest.mark.parametrize(
    ("name", "far", "least"), [("area", 99508, 35000), ("postal_code", 1010, 80000), ("shop_no", 90001, 100)]
)
def test_a_number_that_names_something_has_no_range(rng, name, far, least):
    table = records(rng) | {name: np.append(far, least + rng.integers(0, 300, ROWS - 1))}
    assert not [each for each in audited(table).findings if name in each.columns]


@pytest.mark.parametrize(("effect", "treatment"), [(0, "repaired"), (1, "disputed")])
def test_a_zero_that_moves_the_label_is_only_offered(rng, effect, treatment):
    placebo = np.arange(ROWS) < 120
    table = pl.DataFrame({"dose": rng.normal(100, 10, ROWS) * ~placebo, "y": rng.normal(size=ROWS) + effect * placebo})
    findings = chowline.audit(table, "y", hypothesis="linear").findings
    assert [each.treatment for each in findings if each.columns == ["dose"]] == [treatment]


def test_a_near_level_whose_rows_differ_stays(rng):
    table = records(rng)
    table["country"] = np.where(table["age"] < 22, "Iceland", "Ireland")
    assert audited(table).typed()["country"].n_unique() == 2


def test_names_are_not_corrected():
    names = ["Maria"] * 50 + ["John"] * 50 + ["Marta", "Ingrid", "Oskar", "Pavel", "Yusuf", "Keiko", "Bruno"]
    assert audited({"name": names, "at": np.arange(107) % 7}).typed()["name"].to_list() == names


@pytest.mark.parametrize(("letters", "offers"), [(6, 1), (2, 0)])
def test_where_rare_names_lie_close_to_each_other_a_near_one_is_no_slip(rng, letters, offers):
    rare = sorted({"".join(["ma", *rng.choice(list("bdeiklnorsu"), letters), "ta"]) for _ in range(60)})
    names = ["jonathan", "jason", "derrick", "steven"] * 60 + ["jonathon", "javon", "derick", "stevan"] + rare
    findings = audited({"name": names, "at": rng.normal(size=len(names))}).findings
    assert sum("`jonathon` for `jonathan`" in each.text for each in findings) == offers


def test_one_rare_spelling_is_not_imposed_on_another(rng):
    table = records(rng)
    table["town"][:3] = "New Castle", "New Castle", "Newcastle"
    assert audited(table).typed()["town"][2] == "Newcastle"


@pytest.mark.parametrize(("others", "offers"), [([], 1), (["Mist", "Smoke", "Snow", "Thunder", "Sleet", "Dust"], 0)])
def test_a_rare_level_among_true_rare_ones_is_not_garbled(others, offers):
    sky = ["Fair"] * 700 + ["Cloudy"] * 300 + ["Rain"] * 3 + others * 4
    findings = audited({"sky": sky, "at": np.random.default_rng(0).permutation(len(sky))}).findings
    assert sum("`Rain` for `Fair`" in each.text for each in findings) == offers


def test_a_day_is_not_before_a_time_within_it(rng):
    table = records(rng)
    table["left"][:20] = table["seen"][:20]
    table["left"][20:25] = table["seen"][20:25] - timedelta(200)
    found = audited(table | {"seen": [f"{each} {rng.integers(1, 24):02}:30:00" for each in table["seen"]]})
    assert set(found.cells.filter(column="left")["row"]) == set(range(20, 25))


def test_a_finding_on_many_columns_has_examples(rng):
    table = {name: np.append("Vuocher", rng.choice(["Voucher", "Cheque"], ROWS)) for name in "abcd"}
    texts = [each.text for each in audited(table | {"at": rng.normal(size=ROWS + 1)}).findings]
    assert texts == ["Values of 4 columns are misspelt in 1 row: `a`, `b`, `c`, `d`. In `a`: `Vuocher` for `Voucher`."]


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("s1", "s11"),
        ("male", "female"),
        ("type a", "type b"),
        ("iran", "iraq"),
        ("zambia", "gambia"),
        ("typical", "atypical"),
        ("batch12", "batch21"),
        ("grade ii", "grade iii"),
        ("stage iiia", "stage iia"),
        ("positive", "positive+"),
    ],
)
def test_look_alikes_are_other_levels(common, rare):
    assert Speller([common]).correct(rare) is None


def test_the_rows_of_a_large_offer_rank_behind_those_of_a_small_one(rng):
    table = records(rng)
    table["waist"][:400], table["income"][400:420] = 0, -table["income"][400:420]
    found = audited(table)
    assert {each.treatment for each in found.findings if each.columns in (["waist"], ["income"])} == {"disputed"}
    suspicion = found.report.sort("row")["suspicion"].to_numpy()
    assert np.median(suspicion[400:420]) > 2 * np.median(suspicion[:400]) > 0
