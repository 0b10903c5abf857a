"""The console's first screens: the list of jobs and models, and the settings of a job."""

import io
import re

import polars as pl
import pytest
import xlsxwriter
from playwright.sync_api import expect

from tests.browser import PHONE, button, check_screen, drop_file
from tests.harness import Service, small_table

QUESTIONS = [f"How satisfied were you with the {what} at your last visit?" for what in ("price", "staff")]
LABELS = {
    "target": "Column to predict",
    "id_column": "Column that names each row",
    "time_column": "Time column",
    "group_column": "Group column",
    "weight_column": "Weight column",
    "threat": "Bad rows come from",
    "labels": "The labels record",
    "text_model": "Text model",
    "class_weight": "Class weights",
    "task": "Task",
    "hypothesis": "Kind of model",
    "loss": "Loss",
    "filter": "Look for bad rows",
    "decimal": "Decimal mark",
    "day_first": "Order of dates",
}
COLUMN_SETTINGS = {"target", "id_column", "time_column", "group_column", "weight_column"}
AUTOMATIC, UNSET, NONE = ("Automatic", "auto"), ("Automatic", None), ("None", None)
# For each job, the options to choose and the values that they must become.
TURNS = [
    {
        "id_column": ("visit_id", "visit_id"),
        "time_column": ("day", "day"),
        "group_column": ("colour", "colour"),
        "threat": ("An adversary", "adversary"),
        "labels": ("Someone's judgement", "annotations"),
        "text_model": ("None: count the words", None),
        "class_weight": ("Every class alike", "balanced"),
        "task": ("Predict a class", "classification"),
        "hypothesis": ("Linear", "linear"),
        "loss": ("Logistic, for classes", "logistic"),
        "decimal": ("Point, as in 1.5", "."),
        "day_first": ("Day first", True),
    },
    {
        **dict.fromkeys(["id_column", "time_column", "group_column"], NONE),
        "weight_column": ("visit_id", "visit_id"),
        "threat": ("Accidents", "accidents"),
        "labels": ("What happened", "outcomes"),
        "class_weight": ("Every row alike", None),
        "hypothesis": ("Intersection of halfspaces", "intersection"),
        "decimal": ("Comma, as in 1,5", ","),
        "day_first": ("Month first", False),
    },
    {
        "target": (QUESTIONS[0], QUESTIONS[0]),
        "weight_column": NONE,
        "task": ("Predict a number", "regression"),
        "hypothesis": ("Polynomial", "polynomial"),
        "loss": ("Squared, for the mean", "squared"),
        "filter": ("No, trust every row", False),
        "decimal": UNSET,
        "day_first": UNSET,
    },
    {"hypothesis": ("Trees", "trees"), "loss": ("Huber, for the median", "huber"), "filter": ("Yes", True)},
    {"hypothesis": ("Network", "network"), "loss": AUTOMATIC, "task": AUTOMATIC},
    {"target": ("returned", "returned"), "hypothesis": AUTOMATIC, "class_weight": ("A weight for each class", {})},
]


def visits(rows=60):
    table = pl.read_csv(small_table(rows).encode()).rename(dict(zip("ab", QUESTIONS, strict=True)))
    return table.with_columns(
        visit_id=pl.int_range(rows),
        unasked=None,
        day=pl.date(2024, 1, 13) + pl.duration(days=pl.int_range(rows)),
    ).rename({"label": "returned"})


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    """A service with no worker, which checks jobs and leaves them queued."""
    with Service(tmp_path_factory.mktemp("idle"), workers=0) as running:
        yield running


def set_up(page, service, table=None):
    dataset = service.upload((visits() if table is None else table).write_csv())
    page.goto(f"{service.url}/#/datasets/{dataset}")
    page.get_by_text("More settings").click()
    return dataset


def control(page, name):
    return page.get_by_role("combobox", name=re.compile(f"^{LABELS[name]}"))


def submit(page, service):
    """The settings of the job that Train makes. The page is then back at the form."""
    button(page, "Train").click()
    expect(page).to_have_url(re.compile("#/jobs/"))
    expect(button(page, "Cancel")).to_be_visible()
    spec = service.call("GET", page.url.split("#")[1])["spec"]
    page.go_back()
    expect(button(page, "Train")).to_be_visible()
    page.locator("details.card").evaluate("more => more.open = true")
    return spec


def test_the_first_page_follows_jobs_and_keeps_a_trace_of_failures(page, service, dataset_id):
    page.goto(service.url)
    expect(page.locator(".drop-zone")).to_be_visible()
    service.train(dataset_id, name="watched")
    expect(page.get_by_role("region", name="Models")).to_contain_text("watched")
    expect(page.get_by_role("region", name="Training now").get_by_text("watched")).to_have_count(0)

    job = service.wait(service.submit(dataset_id, name="doomed", column_types={"colour": "number"}))
    failure = page.get_by_role("region", name="Failed").get_by_role("listitem").filter(has_text="doomed")
    expect(failure).to_contain_text(job["error"].replace("`", ""))
    check_screen(page)
    failure.get_by_role("link").click()
    page.get_by_role("link", name="Change the settings").click()
    expect(page.get_by_label("Model name")).to_have_value("doomed")
    expect(page.get_by_label("Type of colour")).to_have_value("number")
    page.get_by_role("link", name="Models").click()
    button(failure, "Dismiss").click()
    expect(failure).to_have_count(0)


def test_an_open_job_stays_in_view_behind_newer_ones_and_keeps_its_name(page, idle):
    dataset = idle.call("POST", "/datasets?name=eldest.csv", content=small_table())["id"]
    idle.submit(dataset, name="eldest")
    for _ in range(11):
        idle.call("POST", f"/jobs/{idle.submit(dataset)}/cancel")
    page.goto(idle.url)
    expect(page.get_by_role("region", name="Training now")).to_contain_text("eldest")
    page.goto(f"{idle.url}/#/datasets/{dataset}")
    expect(page.get_by_label("Model name")).to_have_value("eldest-2")


def test_every_value_of_every_setting_reaches_the_job(page, idle):
    checked = idle.call("POST", "/datasets?name=checked.csv", content=visits(40).write_csv())["id"]
    set_up(page, idle)
    tried = set()
    for turn in TURNS:
        for name, (text, _) in turn.items():
            control(page, name).select_option(label=text)
            tried.add((name, text))
        spec = submit(page, idle)
        assert {name: spec[name] for name in turn} == {name: value for name, (_, value) in turn.items()}
    for name in LABELS.keys() - COLUMN_SETTINGS:
        assert {(name, text) for text in control(page, name).locator("option").all_text_contents()} <= tried
    assert page.locator("form label select").count() == len(LABELS) + 1  # and the test table

    page.get_by_role("combobox", name="Test table").select_option(label="checked.csv, 40 rows")
    page.get_by_label("Weight", exact=True).first.fill("2.5")
    spec = submit(page, idle)
    assert (spec["test_dataset_id"], spec["class_weight"]) == (checked, {"no": 2.5, "yes": 1})
    for typed, expected in ((("0.15", "7"), (0.15, 7)), (("", ""), (None, 0))):
        for label, text in zip(("Largest share of bad rows", "Seed"), typed, strict=True):
            page.get_by_role("spinbutton", name=label).fill(text)
        spec = submit(page, idle)
        assert (spec["noise_rate"], spec["seed"]) == expected
    page.get_by_label("Upload a test table").set_input_files(csv_file("later.csv", visits(30).write_csv().encode()))
    expect(page.get_by_text("is the test table")).to_be_visible()
    assert idle.call("GET", f"/datasets/{submit(page, idle)['test_dataset_id']}")["name"] == "later.csv"
    check_screen(page)
    assert page.faults == []


def test_settings_outlast_a_reload_and_a_job_that_ends_early(page, idle):
    set_up(page, idle)
    chosen = {"target": "colour", "id_column": "visit_id", "group_column": "returned"}
    for name, column in chosen.items():
        control(page, name).select_option(label=column)
    page.get_by_label("Model name").fill("second-try")
    page.get_by_label("Type of day").select_option("category")
    page.get_by_label(f"Use {QUESTIONS[0]}").uncheck()

    def check_kept():
        for name, column in chosen.items():
            expect(control(page, name).locator(":checked")).to_have_text(column)
        expect(page.get_by_label("Model name")).to_have_value("second-try")
        expect(page.get_by_label("Type of day")).to_have_value("category")
        expect(page.get_by_label(f"Use {QUESTIONS[0]}")).not_to_be_checked()

    page.wait_for_url(re.compile("category"))
    page.reload()
    check_kept()
    button(page, "Train").click()
    button(page, "Cancel").click()
    page.get_by_role("link", name="Change the settings").click()
    check_kept()


def test_columns_are_shown_as_the_job_will_take_them(page, idle):
    set_up(page, idle)
    expect(control(page, "target").locator(":checked")).to_have_text("returned")
    expect(page.get_by_role("row").filter(has_text="colour").locator(".examples bdi")).to_have_count(3)
    expect(page.get_by_label("Use unasked")).not_to_be_checked()
    expect(page.get_by_label("Use visit_id")).not_to_be_checked()

    page.get_by_label("Type of colour").select_option("number")
    expect(page.get_by_text("No cell can be read as a number")).to_be_visible()
    expect(page.get_by_label("Type of colour")).to_have_value("category")
    for kind in ("category", "number"):
        page.get_by_label("Type of visit_id").select_option(kind)
        expect(page.locator("select:invalid")).to_have_count(0)
    assert submit(page, idle)["column_types"] == {}
    page.get_by_label("Use visit_id").check()
    spec = submit(page, idle)
    assert (spec["column_types"], spec["ignore"]) == ({"visit_id": "number"}, [])


def test_every_type_that_a_column_can_have_reaches_the_job(page, idle):
    odd = {"number": "7", "category": "7", "boolean": "yes", "date": "2024-03-15", "text": "7", "vector": "[1, 2]"}
    words = [f"w{row % 5}" for row in range(57)]
    table = visits().with_columns(pl.Series(f"as {kind}", [cell] * 3 + words) for kind, cell in odd.items())
    set_up(page, idle, table.with_columns(pl.int_range(60).mod(3).alias("as category")))
    control(page, "target").select_option(label="returned")
    for kind in odd:
        page.get_by_label(f"Type of as {kind}").select_option(kind)
    expect(page.locator("select:invalid")).to_have_count(0)
    expect(page.get_by_text("will count as missing")).to_have_count(4)
    assert submit(page, idle)["column_types"] == {f"as {kind}": kind for kind in odd}


def test_train_after_a_lost_answer_makes_no_second_job(page, idle):
    dataset = set_up(page, idle)
    page.route("**/jobs", lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.reload()
    submit(page, idle)
    assert [job["spec"]["dataset_id"] for job in idle.call("GET", "/jobs")["items"]].count(dataset) == 1


def test_on_a_phone_names_are_whole_and_train_comes_last(page, service):
    page.set_viewport_size(PHONE)
    set_up(page, service)
    assert button(page, "Train").bounding_box()["y"] > page.get_by_label("Type of day").bounding_box()["y"]
    control(page, "hypothesis").select_option(label="Linear")
    button(page, "Train").click()
    for question in QUESTIONS:
        name = page.locator(".grid .bars").get_by_text(question)
        assert name.evaluate("name => name.scrollWidth <= name.clientWidth")


def test_messages_name_the_controls_and_leave_columns_alone(page, idle):
    page.goto(idle.url)
    drop_file(page, "empty.csv", "a,b\n")
    expect(page.get_by_role("alert")).to_contain_text("no data rows")
    expect(page.get_by_role("alert")).not_to_contain_text("curl")
    drop_file(page, "days.csv", "task,y\n" + "".join(f"0{day}/02/2024,{day % 2}\n" for day in range(1, 10)))
    expect(page.locator(".warnings")).to_contain_text("Order of dates")
    expect(page.locator(".warnings code", has_text="task")).to_be_visible()
    expect(page.locator(".warnings")).not_to_contain_text("day_first")


def csv_file(name, content):
    return {"name": name, "mimeType": "text/csv", "buffer": content}


def test_a_file_is_read_as_the_user_says(page, idle):
    names = page.locator(".columns tbody th > bdi")
    page.goto(idle.url)
    page.get_by_text("How to read the file").click()
    page.get_by_label("Encoding").fill("koi8-r")
    page.get_by_label("Column names").select_option(label="In the first row")
    page.set_input_files("input[type=file]", csv_file("t.csv", "вес,2024\n1,2\n3,4\n".encode("koi8-r")))
    expect(names).to_have_text(["вес", "2024"])
    page.get_by_text("Not read as you meant it?").click()
    page.get_by_label("Column names").select_option(label="None")
    button(page, "Read the file again").click()
    expect(page.locator(".title")).to_contain_text("3 rows")

    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for sheet in ("first", "second"):
            pl.DataFrame({sheet: [1, 2, 3], "y": [4, 5, 7]}).write_excel(book, sheet)
    page.goto(idle.url)
    page.get_by_text("How to read the file").click()
    page.get_by_label("Sheet").fill("second")
    page.set_input_files("input[type=file]", csv_file("t.xlsx", content.getvalue()))
    expect(names).to_have_text(["second", "y"])


def jobs_on(service, dataset):
    return [job for job in service.call("GET", "/jobs")["items"] if job["spec"]["dataset_id"] == dataset]


def test_a_column_that_is_corrected_to_a_date_can_be_the_time_column(page, idle):
    days = ["2024-03-15", "2024-03-16", "soon", "never", "later", "tomorrow"] * 10
    set_up(page, idle, visits().with_columns(pl.Series("due", days)))
    control(page, "target").select_option(label="returned")
    expect(control(page, "time_column").get_by_role("option", name="due")).to_have_count(0)
    page.get_by_label("Type of due").select_option("date")
    control(page, "time_column").select_option(label="due")
    spec = submit(page, idle)
    assert (spec["time_column"], spec["column_types"]) == ("due", {"due": "date"})

    control(page, "time_column").select_option(label="visit_id")
    expect(page.get_by_label("Use visit_id")).to_be_checked()  # as a time column, even an id is learned from


def test_enter_in_the_search_only_searches(page, idle):
    dataset = set_up(page, idle, visits().with_columns(pl.int_range(60).mod(7).alias(f"c{at}") for at in range(70)))
    page.get_by_label("Find a column").fill("c69")
    page.keyboard.press("Enter")
    page.get_by_label("Model name").fill("searched")
    submit(page, idle)
    assert [job["spec"]["name"] for job in jobs_on(idle, dataset)] == ["searched"]


def test_with_every_column_unticked_the_id_is_not_learned_from(page, idle):
    dataset = set_up(page, idle)
    for name in (*QUESTIONS, "colour", "day"):
        page.get_by_label(f"Use {name}").uncheck()
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_have_text("Tick at least one column to learn from.")
    assert jobs_on(idle, dataset) == []
    page.get_by_label("Use colour").check()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert "colour" not in submit(page, idle)["ignore"]


@pytest.mark.parametrize(("target", "doubt"), [("visit_id", "looks like an id"), ("day", "holds dates")])
def test_an_id_or_a_date_as_the_target_is_questioned(page, idle, target, doubt):
    dataset = set_up(page, idle, visits().with_columns(pl.col("day").dt.truncate("1mo")))
    control(page, "target").select_option(label=target)
    expect(page.get_by_text(doubt)).to_be_visible()
    button(page, "Train").click()
    expect(page.get_by_role("dialog")).to_contain_text(doubt)
    button(page, "Choose another").click()
    assert jobs_on(idle, dataset) == []
    button(page, "Train").click()
    button(page, "Train anyway").click()
    expect(button(page, "Cancel")).to_be_visible()
    assert [job["spec"]["target"] for job in jobs_on(idle, dataset)] == [target]
