import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chowline import InputError, TrainingSpec, load_model, read_table, train

words = st.text(st.characters(codec="utf-8"), max_size=6).map("w{}w".format)
COLUMNS = [
    st.floats(-1e12, 1e12),
    st.integers(-5, 5),
    st.booleans(),
    words,
    st.dates().map(str),
    st.lists(st.sampled_from(["late", "good", "très", "遅"]), min_size=3, max_size=6).map(" ".join),
    st.lists(st.floats(-9, 9), min_size=2, max_size=2),
]
LABELS = [("007", "7b", "é"), (1, 2, 30), (False, True), (0.5, 1.25, 7.0, -3.5)]


def saved(model):
    model.save(buffer := io.BytesIO())
    return buffer.getvalue()


def with_member(data, name, content):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for member in old.namelist():
            new.writestr(member, content if member == name else old.read(member))
    return buffer.getvalue()


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.data())
def test_any_model_comes_back_whole(data):
    kinds = data.draw(st.lists(st.sampled_from(COLUMNS), min_size=1, max_size=4))
    labels = data.draw(st.sampled_from(LABELS))
    row = st.fixed_dictionaries({f"c{at}": kind | st.none() for at, kind in enumerate(kinds)})
    records = [cells | {"n": at % 3} for at, cells in enumerate(data.draw(st.lists(row, min_size=8, max_size=14)))]
    table = read_table(
        json.dumps([cells | {"y": labels[at % len(labels)]} for at, cells in enumerate(records)]).encode()
    )
    model = train(table, TrainingSpec(target="y", hypothesis="linear")).model
    loaded = load_model(saved(model))
    assert loaded.predict(records).to_json() == model.predict(records).to_json()
    assert b"null" not in json.dumps(json.loads(model.predict(records).to_json())["predictions"]).encode()
    assert (loaded.summary, loaded.insights) == (model.summary, model.insights)
    assert loaded.explain(records).equals(model.explain(records))
    assert loaded.screen(table).to_json() == model.screen(table).to_json()
    assert loaded.screen(table).drift == []
    assert loaded.compare(model, table).verdict == "same"
    assert saved(loaded) == saved(model)


@pytest.mark.parametrize("hypothesis", ["auto", "polynomial", "intersection", "trees", "network"])
def test_each_hypothesis_comes_back(train_on, shop, hypothesis):
    model = train_on(shop.select("age", "spend", "plan", "y"), hypothesis=hypothesis).model
    assert load_model(saved(model)).predict(shop).to_json() == model.predict(shop).to_json()


def test_the_same_table_gives_the_same_file(train_on, shop, shop_model):
    assert saved(train_on(shop).model) == saved(shop_model)


def test_files_that_are_not_loaded(shop_model):
    data = saved(shop_model)
    np.save(pickled := io.BytesIO(), np.array([{}], object))
    for bad in (
        b"",
        data[:-100],
        with_member(data, "a0.npy", pickled.getvalue()),
        with_member(data, "model.json", "1"),
    ):
        with pytest.raises(InputError, match="not a Chowline model"):
            load_model(bad)
    with pytest.raises(InputError, match="newer Chowline"):
        load_model(with_member(data, "model.json", '{"format": 99}'))
