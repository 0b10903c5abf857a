import numpy as np
import pytest

from chowline.detection.cells.misspellings import Misspellings
from chowline.detection.cells.spelling import Speller
from chowline.detection.treatment import treated
from tests.detection.cells.batches import batch_of, findings, fitted, patients


def cities(rng, rows=2000):
    return patients(rng, rows) | {"city": rng.choice(np.array(["London", "New York", "Madrid"], object), rows)}


def test_slips_are_read_as_the_common_level(rng):
    table = cities(rng)
    table["city"][:5] = ["Lodnon", "NewYork", "Madird", "Madird", "London"]
    batch = batch_of(table)
    (found,) = findings(Misspellings, batch)
    assert found.repairs[0].values == ["London", "New York", "Madrid", "Madrid"]
    assert found.reasons[0] == "`city` is `Lodnon`: likely `London`"
    repaired = treated(batch, found).x.dense[:, batch.encoded("city")]
    assert (repaired[0] == repaired[4]).all()


def test_a_slip_that_training_never_saw_is_found(rng):
    batch, row = batch_of(cities(rng)), cities(rng, 1)
    row["city"][0] = "Londn"
    (found,) = fitted(Misspellings, batch).score(batch_of(row, like=batch))
    assert found.repairs[0].values == ["London"]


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


def test_a_near_level_whose_rows_differ_stays(rng):
    table = patients(rng)
    table["country"] = np.where(table["age"] < 24, "Iceland", "Ireland").astype(object)
    assert not findings(Misspellings, batch_of(table))


def test_names_are_not_corrected(rng):
    rare = ["Marta", "Ingrid", "Oskar", "Pavel", "Yusuf", "Keiko", "Bruno"]
    assert not findings(Misspellings, batch_of({"name": np.array(["Maria"] * 50 + ["John"] * 50 + rare, object)}))
