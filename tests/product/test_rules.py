"""Rules, audits with no target, and cleaning: from the client and the command line."""

import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import chowline
from chowline.client import ConflictError
from chowline_schemas.rules import Range
from tests.service.test_rules import AGE, CITY, people

NEW = "age,city,pressure\n200,LUTETIA,-999\n41,oslo,118\n"
CLEANED = "age,city,pressure\n,Paris,\n41.0,Oslo,118.0\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CHOWLINE_URL", raising=False)
    for name, text in {"people.csv": people(), "new.csv": NEW, "known.json": json.dumps([AGE, CITY])}.items():
        Path(name).write_text(text)


def test_the_client_gives_what_the_library_does(client):
    rules = [Range(column="age", min=0, max=120), CITY]
    remote, local = client.train("people.csv", rules=rules), chowline.audit("people.csv", rules=rules)
    assert remote.rules() == local.rules
    assert_frame_equal(remote.cells(), local.cells)
    assert_frame_equal(remote.typed(offered=True), local.typed(offered=True))
    assert remote.clean("new.csv").write_csv() == CLEANED
    assert remote.clean(pd.DataFrame({"city": ["Lutetia"]}, index=[7])).to_dict() == {"city": {7: "Paris"}}
    with pytest.raises(chowline.InputError, match="no target"):
        remote.predict("new.csv")


def test_the_client_edits_rules_and_loses_no_colleagues(client):
    model = client.train("people.csv")
    read = model.rules()
    assert model.set_rules([AGE, *read], replacing=read)[1:] == read
    with pytest.raises(ConflictError, match="changed since"):
        model.set_rules([CITY], replacing=read)
    (finding,) = (each for each in model.findings() if each.columns == ["pressure"])
    model.review(trust=[3], repair={finding.id: [{"kind": "range", "column": "pressure", "min": 50}]})
    later = model.retrain(rules=[CITY])
    assert later.clean([{"age": 121, "city": "Lutetia", "pressure": 49}]).row(0) == (None, "Paris", None)
    assert "Stated 2 rules. Stated: `age` is from 0 to 120." in " ".join(later.compare(model).changes)


def test_an_audit_needs_only_a_file_and_its_rules_clean_the_next_one(run):
    assert "-999" in run("audit", "people.csv").out
    assert "300 rows were checked. " in Path("people-audit.html").read_text()

    files = ("--write-rules", "rules.json", "--cells", "cells.csv", "--typed", "typed.parquet", "--force")
    run("audit", "people.csv", "--rules", "known.json", *files)
    assert pl.read_csv("cells.csv").row(1)[:5] == (1, "city", "Lutetia", "Paris", True)
    assert pl.read_parquet("typed.parquet").null_count().row(0) == (1, 0, 15, 0)
    written = Path("rules.json").read_text()
    assert [json.loads(line.rstrip(","))["kind"] for line in written.splitlines()[1:-1]] == ["range", "map", "missing"]
    assert run("clean", "rules.json", "people.csv").out == pl.read_parquet("typed.parquet").write_csv()

    run("audit", "people.csv", "--rules", "rules.json", "--write-rules", "again.json", "--force")
    assert Path("again.json").read_text() == written
    assert "chowline clean people.chowline FILE" in run("train", "people.csv", "--rules", "rules.json").out
    assert (run("rules", "people.chowline").out, run("clean", "people.chowline", "new.csv").out) == (written, CLEANED)


def test_a_names_rules_go_to_a_file_and_back(run, service, monkeypatch):
    monkeypatch.setenv("CHOWLINE_URL", service.url)
    run(
        "train", "people.csv", "--target", "label", "--hypothesis", "linear", "--name", "filed", "--rules", "known.json"
    )
    run("rules", "filed", "-o", "rules.json")
    assert "already" in run("rules", "filed", "--replace", "rules.json").out
    Path("adopted.json").write_text(Path("rules.json").read_text().replace('"applied"', '"stated"'))
    assert "Stated: In `pressure`" in run("rules", "filed", "--replace", "adopted.json").out
    Path("more.json").write_text('[{"kind": "map", "column": "city", "values": {"\\u001b\\u202eé": "Rome"}}]')
    run("retrain", "filed", "--rules", "more.json")
    printed = run("rules", "filed").out
    assert [each["status"] for each in json.loads(printed)] == ["stated"] * 4
    assert '{"\\u001b\\u202eé": "Rome"}' in printed
    assert run("clean", "filed", "new.csv").out == CLEANED


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[{]", "bad.json is not valid JSON"),
        ("[" * 100_000, "bad.json is not valid JSON"),
        ('[{"kind": "range", "column": "age"}]', "needs a `min` or a `max`"),
        ('[{"kind": "range", "column": "aeg", "min": 0}]', "not a column"),
    ],
    ids=["not JSON", "too deep", "no rule", "no column"],
)
def test_a_bad_rules_file_is_refused_in_words(run, text, words):
    Path("bad.json").write_text(text)
    assert words in run("audit", "people.csv", "--rules", "bad.json", code=1).err
    assert words in run("clean", "bad.json", "people.csv", code=1).err
