import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from chowline import Client, InputError
from chowline.client import AccessError, ConflictError, JobError, NotFoundError, ServiceWarning
from tests.product.tables import BROKEN, FLIPPED, damaged

NEW = pl.DataFrame({"a": [2.0, -2.0], "b": [0.0, 0.5], "colour": ["red", None]})


def test_from_a_path_through_review_to_a_model_that_needs_no_service(client, tmp_path, monkeypatch):
    table = damaged()
    table.write_csv(tmp_path / "table.csv")
    first = client.train(tmp_path / "table.csv", "label", name="by-client", hypothesis="linear")
    bad = first.rows(flagged=True)
    assert set(bad["row"]) >= {BROKEN, *FLIPPED}
    assert first.rows(kind="broken_cell")["columns"].to_list() == [["a"]]
    assert first.predict(NEW)["prediction"].to_list() == ["yes", "no"]

    wrong = bad.filter(pl.col("row").is_in(FLIPPED))
    relabel = dict(zip(wrong["row"].to_numpy(), wrong["suggested_label"], strict=True))
    first.review(relabel=relabel, drop=np.array([0, 1]), trust=pl.Series([2]))
    first.review(undo=[1])
    assert {each.row for each in first.decisions()} == {0, 2, *FLIPPED}
    monkeypatch.setattr("chowline.client.connection.PAGE", 2)
    decided = dict(first.rows().drop_nulls("decision").select("row", "decision").iter_rows())
    assert decided == {0: "drop", 2: "trust"} | dict.fromkeys(FLIPPED, "relabel")
    second = first.retrain()
    assert (second.version, second.rows(kind="dropped")["row"].to_list()) == (2, [0])
    cleaned = second.cleaned()
    assert len(cleaned) == len(table) - 1 - second.summary.reasons.get("wrong_label", 0)
    assert ((cleaned["a"] > cleaned["b"]) == (cleaned["label"] == "yes")).all()

    assert client.model("by-client").id == second.id
    first.pin()
    assert client.model("by-client").id == first.id
    with pytest.raises(ConflictError, match="pinned"):
        first.delete()
    assert first.unpin().version == 2
    first.delete()
    assert [model.version for model in client.models("by-client")] == [2]

    here, there = second.download().predict(NEW), second.predict(NEW.to_dicts())
    assert here.probabilities[:, 1].tolist() == pytest.approx(there["probability_yes"].to_list())


def test_pandas_in_gives_pandas_out_with_its_index_and_labels(client):
    table = pd.DataFrame(damaged().to_dict(as_series=False))
    table = table.assign(label=table["label"].map({"yes": "007", "no": "7b"}), key=range(1000, 1200))
    table.index = table.index[::-1]
    model = client.train(table, "label", hypothesis="linear", id_column="key")
    assert model.rows(kind="broken_cell")[["row", "id"]].to_numpy().tolist() == [[BROKEN, 1000 + BROKEN]]
    with pytest.warns(ServiceWarning, match="`label`") as caught:
        answer = model.predict(table.iloc[:2])
    assert caught[0].filename == __file__
    assert answer["prediction"].to_dict() == {199: "7b", 198: "007"}


@pytest.mark.parametrize(
    "labels",
    [
        pd.cut(np.arange(90), 3),
        pd.period_range("2024-01", periods=3, freq="M").repeat(30),
        pd.to_timedelta([1, 2, 3], "D").repeat(30).astype("category"),
    ],
    ids=["intervals", "periods", "durations"],
)
def test_pandas_labels_come_back_as_given(client, labels):
    table = pd.DataFrame({"x": np.arange(90) // 30 * 10 + np.arange(90) % 7 / 7, "y": labels})
    with warnings.catch_warnings(action="ignore", category=ServiceWarning):
        model = client.train(table, "y", hypothesis="linear", filter=False)
    assert model.predict(table[["x"]])["prediction"].tolist() == table["y"].tolist()


def test_findings_and_cells_can_be_reviewed(client):
    model = client.train(damaged(), "label", hypothesis="linear")
    (broken,) = (finding for finding in model.findings() if finding.columns == ["a"])
    assert model.rows(finding=broken)["row"].to_list() == [BROKEN]
    assert model.rows(order="review", limit=3)["review_rank"].to_list() == [0, 1, 2]
    model.review(trust=[broken], correct={np.int64(5): {"b": np.float64(0.25), "colour": None}})
    assert {(each.row, each.finding) for each in model.decisions()} == {(None, broken.id), (5, None)}
    model.review(undo=[broken.id])
    assert [each.cells for each in model.decisions()] == [{"b": 0.25, "colour": None}]
    assert model.unmatched_decisions() == []


def test_a_remote_model_judges_new_rows_as_its_file_does(client):
    table = damaged(300).with_columns(label=pl.col("a").clip(-5, 5) - pl.col("b") + pl.int_range(300) % 5)
    remote = client.train(table[100:], "label", hypothesis="linear")
    local, new = remote.download(), table[10:100]
    assert remote.evaluate(new) == local.evaluate(new)
    with warnings.catch_warnings(action="ignore", category=ServiceWarning):
        assert_frame_equal(remote.explain(new), local.explain(new))
        assert_frame_equal(remote.screen(table[:100]).items, local.screen(table[:100]).items)
        ends = remote.predict(new, interval=0.8).select("low", "high").to_numpy()
        assert remote.answer(new).model.model_dump() == {"id": remote.id, "name": remote.name, "version": 1}
    assert ends == pytest.approx(local.predict(new, interval=0.8).intervals)
    with pytest.warns(ServiceWarning, match="`a` is 9999, far outside"):
        remote.predict(table[:10].drop("label"))
    with pytest.raises(InputError, match="`intreval` is not a known argument"):
        remote.predict(new, intreval=0.9)

    with pytest.warns(ServiceWarning, match="no better than a constant"):
        other = client.train(table[100:], "label", hypothesis="linear", ignore=["a"])
    assert other.compare(remote).test is None
    comparison = other.compare(remote, client.upload(new))
    assert comparison.test.verdict == "worse"
    assert comparison.changes[:2] == ["Trained on another table: 200 rows, against 200.", "Does not use `a`."]


def test_a_report_obeys_any_limit_and_keeps_its_columns_when_empty(client, model_id, monkeypatch):
    monkeypatch.setattr("chowline.client.remote_model.PAGE", 30)
    model = client.model(model_id)
    assert sorted(model.rows()["row"]) == list(range(80))
    assert all(model.rows(limit=limit).equals(model.rows().head(limit)) for limit in (5, 31))
    assert model.rows(kind="dropped").schema == model.rows().schema


def test_errors_have_types_and_name_the_cause(client, model_id, dataset_id):
    with pytest.raises(InputError, match="Did you mean `label`"):
        client.train(client.dataset(dataset_id), "lable")
    with pytest.raises(InputError, match="`hypothesys` is not a known"):
        client.train("never-opened.csv", "label", hypothesys="linear")
    with pytest.raises(InputError, match="Row 0, column `a`"):
        client.model(model_id).predict([{"a": "abc", "b": 1, "colour": "red"}])
    with pytest.raises(InputError, match="`name`: use only A to Z"):
        client.train("never-opened.csv", "label", name="two words")
    with pytest.raises(InputError, match="`apend` is not a known"):
        client.model(model_id).retrain(client.dataset(dataset_id), apend=True)
    with pytest.raises(InputError, match="in a list"):
        client.model(model_id).predict(NEW.row(0, named=True))
    for rows in (np.array([True, False]), 5, NEW):
        with pytest.raises(InputError, match="list of their numbers"):
            client.model(model_id).review(drop=rows)
    with pytest.raises(NotFoundError, match=r"no\?such") as caught:
        client.model("no?such")
    assert caught.value.status == 404
    assert caught.value.request_id


def test_a_key_a_wait_that_times_out_and_a_cancelled_job(locked, monkeypatch, capsys):
    with Client(locked.url, "wrong") as client, pytest.raises(AccessError, match="wrong"):
        client.models()
    monkeypatch.setenv("CHOWLINE_API_KEY", locked.key)
    with Client(locked.url, progress=True) as client:
        job = client.submit(damaged(), "label")
        with pytest.raises(TimeoutError, match="queued"):
            client.wait(job, timeout=0)
        assert "Waiting for a worker" in capsys.readouterr().err
        client.cancel(job)
        with pytest.raises(JobError, match="cancelled"):
            client.wait(job)


def test_a_path_may_start_at_the_home_folder_both_ways(client, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "sent.csv").write_text("a,b\n1,x\n2,y\n")
    client.download(client.upload("~/sent.csv"), "~/fetched.csv")
    assert (tmp_path / "fetched.csv").read_text() == "a,b\n1,x\n2,y\n"
