import io
import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests.harness import CHOWLINE, environment, until
from tests.product.tables import BROKEN, NO, TARGET, YES, damaged, unruly

TRAIN = ("train", "table.csv", "--target", "label", "--hypothesis", "linear")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CHOWLINE_URL", raising=False)
    damaged().write_csv("table.csv")


def test_local_files_and_the_service_give_the_same_answers(run, service):
    printed = run(*TRAIN, "--cleaned", "clean.parquet").out
    assert "`a` is 9999" in printed
    assert "chowline predict table.chowline FILE" in printed
    report = pl.read_csv("table-rows.csv")
    assert len(pl.read_parquet("clean.parquet")) == len(report) - (report["kind"] == "wrong_label").sum()

    remote = json.loads(run(*TRAIN, "--url", service.url, "--name", "by-shell", "--json", "-o", "fetched.chowline").out)
    assert remote["flagged"] == report["flagged"].sum()
    assert BROKEN in [row["row"] for row in remote["most_suspect"]]
    assert remote["files"] == {"model": "fetched.chowline"}

    models = [["table.chowline"], ["fetched.chowline"], ["by-shell", "--url", service.url]]
    here, *others = (pl.read_csv(run("predict", *model, "table.csv", "--keep", "b").out.encode()) for model in models)
    assert here.columns == ["b", "prediction", "probability_no", "probability_yes"]
    assert here["prediction"][:2].to_list() == ["no", "yes"]
    for other in others:
        assert other["probability_yes"].to_list() == pytest.approx(here["probability_yes"].to_list(), abs=1e-4)


@pytest.mark.parametrize("remote", [False, True])
def test_a_pipeline_can_act_on_each_verdict(run, service, remote):
    table = damaged(400)
    table[:200].write_csv("table.csv")
    table[200:].write_csv("test.csv")
    table[200:].with_columns(pl.col("a") * 100).drop("label").write_csv("shifted.csv")
    where = ("--url", service.url) if remote else ()
    good, blind = ("gated-in-shell@1", "gated-in-shell@2") if remote else ("gated-in-shell.chowline", "blind.chowline")

    assert "test table" in run(*TRAIN, "--name", "gated-in-shell", "--test", "test.csv", *where).out
    printed = run(
        *TRAIN, "--name", "gated-in-shell", "--ignore", "a", "-o", "blind.chowline", *where, code=5 * remote
    ).out
    assert ("clearly worse" in printed) == remote
    assert "clearly worse" in run("evaluate", blind, "test.csv", "--against", good, *where, code=5).out
    assert "clearly better" in run("evaluate", good, "test.csv", "--against", blind, *where).out
    assert json.loads(run("evaluate", good, "test.csv", "--json", *where).out)["metrics"]["error"] < 0.1
    assert "recall" in run("evaluate", good, "test.csv", *where).out

    assert run("screen", good, "test.csv", *where).out.startswith("The batch passes")
    printed = run("screen", good, "shifted.csv", "-o", "verdicts.csv", "--keep", "b", *where, code=4).out
    assert "Drift\n  `a` is" in printed
    assert pl.read_csv("verdicts.csv").columns[:4] == ["b", "row", "suspicion", "flagged"]
    assert json.loads(run("screen", good, "table.csv", "--tolerance", "0", "--json", *where, code=4).out)["flagged"]

    run("threshold", good, "0.001", "-o", "eager.chowline", *where)
    eager = good if remote else "eager.chowline"
    answer = pl.read_csv(run("predict", eager, "test.csv", "--explain", "--interval", "0.9", *where).out.encode())
    assert answer.columns[3:] == ["set", "contribution_a", "contribution_b", "contribution_colour", "baseline"]
    assert ((answer["probability_yes"] >= 0.001) == (answer["prediction"] == "yes")).all()
    if remote:
        assert " of 400 rows" in run("retrain", blind, "table.csv", "--append", *where, code=5).out


def test_settings_and_reading_flags_reach_the_fit(run):
    table = damaged().with_columns(w=pl.int_range(200) % 3 + 1).rename({"b": "幅"})
    Path("table.csv").write_bytes(table.write_csv().encode("shift_jis"))
    flags = ("--encoding", "shift_jis", "--weight-column", "w", "--class-weight", '{"yes": 2}', "--threat", "adversary")
    assert [column["name"] for column in json.loads(run(*TRAIN, *flags, "--json").out)["columns"]] == [
        "a",
        "幅",
        "colour",
    ]
    assert run("predict", "table.chowline", "table.csv", "--encoding", "shift_jis", "--keep", "幅").out.startswith(
        "幅,"
    )


def test_the_summary_shows_each_kind_of_fault_and_plain_figures(run):
    rows = [[x if x % 20 else 10**6, 10**4 * (2 * x + (x % 3 - 1) + 900 * (x == 31))] for x in range(1, 201)]
    Path("table.csv").write_text("x,y\n" + "1,\n" * 6 + "".join(f"{x},{y}\n" for x, y in rows))
    printed = run("train", "table.csv", "--target", "y", "--hypothesis", "linear").out
    suspects = printed.partition("Most suspect")[2]
    assert (suspects.count("`x` is 1000000"), suspects.count("`y` is 9620000")) == (4, 1)
    assert "e+0" not in printed


def test_no_file_is_replaced_unasked_and_an_input_never_is(run):
    table = Path("table.csv").read_bytes()
    Path("table-rows.csv").write_text("mine")
    Path("alias.csv").symlink_to("table.csv")
    assert "--force" in run(*TRAIN, code=1).err
    assert "is an input" in run(*TRAIN, "--cleaned", "alias.csv", "--force", code=1).err
    assert "two outputs" in run(*TRAIN, "--cleaned", "x.csv", "--report", "./x.csv", code=1).err
    assert "folder is missing" in run(*TRAIN, "-o", "nowhere/model", code=1).err
    assert Path("table-rows.csv").read_text() == "mine"
    assert sorted(path.name for path in Path().iterdir()) == ["alias.csv", "table-rows.csv", "table.csv"]

    run(*TRAIN, "--force")
    assert "exists" in run("predict", "table.chowline", "table.csv", "-o", "table-rows.csv", code=1).err
    assert "is an input" in run("predict", "table.chowline", "table.csv", "-o", "table.csv", "--force", code=1).err
    assert len(pl.read_csv("table-rows.csv")) == 200
    assert Path("table.csv").read_bytes() == table


def test_text_stays_text_in_a_terminal_and_in_csv(run, monkeypatch):
    unruly().write_csv("table.csv")
    predict = ("predict", "table.chowline", "table.csv")
    shown = [run("train", "table.csv", "--target", TARGET, "--hypothesis", "linear"), run(*predict, "--json")]
    assert json.loads(shown[1].out)["predictions"][:2] == [NO, YES]
    assert pl.read_csv(run(*predict).out.encode())["prediction"][:2].to_list() == [NO, f"'{YES}"]
    assert set(pl.read_csv("table-rows.csv")["label"]) == {NO, f"'{YES}"}

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown += [run(*predict), run(*predict, "--keep", NO, code=1)]
    for printed in shown:
        assert "\\u001b[2J\\u009b" in printed.out + printed.err
        assert not {"\x1b", "\x9b"} & set(printed.out + printed.err)


def test_standard_input_and_regression(run, monkeypatch):
    def feed(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))

    feed("x,y\n" + "".join(f"{x},{2 * x + (x % 3 - 1) / 10}\n" for x in range(60)))
    assert "RMSE" in run("train", "-", "--target", "y", "--spec", '{"hypothesis": "linear"}').out
    feed("x\n10\n")
    run("predict", "model.chowline", "-", "-o", "answer.csv")
    assert pl.read_csv("answer.csv").to_dict(as_series=False) == {"prediction": [pytest.approx(20, abs=0.2)]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "absent.csv", "--target", "label"], "absent.csv: No such file"),
        (["train", "table.csv", "--target", "lable"], "Did you mean `label`?"),
        ([*TRAIN, "--noise-rate", "much"], "`noise_rate`"),
        ([*TRAIN, "--spec", "[1]"], "JSON object"),
        ([*TRAIN, "--class-weight", "even"], "`balanced` or a JSON object"),
        (["retrain", "churn"], "add --url"),
        (["screen", "churn", "table.csv", "--tolerance", "5"], "`tolerance`"),
        (["threshold", "churn", "1"], "`threshold`"),
        (["predict", "churn", "table.csv"], "add --url"),
        (["predict", "table.csv", "table.csv"], "not a Chowline model"),
    ],
)
def test_a_refusal_names_its_cause(run, arguments, cause):
    printed = run(*arguments, code=1)
    assert cause in printed.err
    assert not printed.out


def test_an_absent_service_has_its_own_exit_code(run):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        assert "does not answer" in run(*TRAIN, "--url", f"http://127.0.0.1:{held.getsockname()[1]}", code=3).err


def test_ctrl_c_cancels_the_job(locked):
    def submitted():
        return [job for job in locked.call("GET", "/jobs")["items"] if job["spec"]["name"] == "interrupted"]

    settings = environment(api_key=locked.key, url=locked.url)
    with subprocess.Popen([CHOWLINE, *TRAIN, "--name", "interrupted"], env=settings) as command:
        try:
            (job,) = until(submitted, "the job")
            until(lambda: locked.events("request", path=f"/jobs/{job['id']}"), "the command to follow its job")
        finally:
            command.send_signal(signal.SIGINT)
    assert command.returncode == 130
    assert locked.call("GET", f"/jobs/{job['id']}")["status"] == "cancelled"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "chowline_service", "train", "--help"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"fastapi", "httpx", "numpy", "polars", "pydantic", "rq"}
