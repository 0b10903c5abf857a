"""Each feature of the default model through each interface, on a large input beside a small one."""

import subprocess
import warnings
from dataclasses import dataclass
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, cpu_seconds
from benchmarks.speed.fits import compile_sources, fit_default
from benchmarks.speed.jobs import finish, train_default, warm_up
from chowline import Client
from tests.harness import CHOWLINE, Service, environment

CHECKED_ROWS = 100


@dataclass(frozen=True)
class Sizes:
    """In rows."""

    table: int
    batch: int
    explained: int


def measure(setting):
    warnings.simplefilter("ignore")
    sizes = Sizes(1000, 10, 10), Sizes(*(setting.scaled(rows, least=1000) for rows in (100_000, 1_000_000, 10_000)))
    print(*sizes, sep="\n")
    compile_sources()
    fit_default(tables.mixed(100))  # so that no fit pays for imports
    with (
        Service(setting.directory / "chowline", threads=1) as service,
        Client(service.url, "", progress=False) as client,
    ):
        warm_up(service)
        inputs = [Inputs(setting.directory / f"input-{at}", each) for at, each in enumerate(sizes)]
        interfaces = {
            "REST": partial(_rest, service),
            "client": partial(_client, client),
            "command line": partial(_shell, service),
            "library": _library,
        }
        for interface, features in interfaces.items():
            for (name, small), (_, large) in zip(*map(features, inputs), strict=True):
                with threadpool_limits(1):  # in this process, idle threads would spin and be counted
                    times = [1000 * cpu_seconds(action) for action in (small, large)]
                yield Figure(f"{interface}: {name}", *reversed(times), "CPU ms", "small")


class Inputs:
    def __init__(self, folder, sizes):
        self.folder, self.name = folder, folder.name
        self.table, self.batch = tables.mixed(sizes.table, seed=2), tables.mixed(sizes.batch, seed=3)
        self.explained = self.batch.head(sizes.explained)
        folder.mkdir()
        for name in ("table", "batch", "explained"):
            getattr(self, name).write_csv(folder / f"{name}.csv")

    def decisions(self, queue):
        """On the first rows of the queue, each given its label from before the flips."""
        truth = tables.mixed(len(self.table), flipped=0, seed=2)["label"]
        return [{"row": row, "action": "relabel", "label": truth[row]} for row in queue[:CHECKED_ROWS]]


# Each interface yields its features by name. Later ones use what earlier ones made, so each is run before the next.


def _rest(service, inputs):
    table, batch, explained = ((inputs.folder / f"{name}.csv").read_bytes() for name in ("table", "batch", "explained"))

    def send(method, route, **request):
        return lambda: service.http.request(method, f"/models/{inputs.name}/{route}", **request).raise_for_status()

    yield "train", lambda: train_default(service, service.upload(table), name=inputs.name)
    send("POST", "predict", content=batch)()  # loads the model
    yield "predict", send("POST", "predict", content=batch)
    yield "label sets", send("POST", "predict?interval=0.9", content=batch)
    yield "explain", send("POST", "predict?explain=true", content=explained)
    yield "evaluate", send("POST", "evaluate", content=batch)
    yield "screen", send("POST", "screen", content=batch)
    yield "audit", send("GET", "audit")
    yield "cleaned table", send("GET", "cleaned")
    queue = [each["row"] for each in send("GET", f"rows?order=review&limit={CHECKED_ROWS}")().json()["items"]]
    yield "decide", send("PATCH", "decisions", json={"decisions": inputs.decisions(queue)})
    yield "retrain", lambda: finish(service, send("POST", "retrain")().json())


def _client(client, inputs):
    name = f"{inputs.name}-client"
    yield "train", partial(client.train, inputs.table, "label", name=name)
    model = client.model(name)
    model.predict(inputs.batch)
    yield from _with_new_rows(model, inputs)
    yield "cleaned table", model.cleaned
    labels = {each["row"]: each["label"] for each in inputs.decisions(_queue(model.rows()))}
    yield "decide", partial(model.review, relabel=labels)
    yield "retrain", model.retrain


def _shell(service, inputs):
    def run(*arguments):
        done = subprocess.run([CHOWLINE, *arguments], cwd=inputs.folder, env=environment(), capture_output=True)
        if done.returncode not in (0, 4):  # 4 is for a batch that fails its screening
            raise RuntimeError(done.stderr.decode())

    predict = partial(run, "predict", "table.chowline", "-o", "out.csv", "--force")
    yield "train", partial(run, "train", "table.csv", "--target", "label", "--force")
    yield "predict", partial(predict, "batch.csv")
    yield "label sets", partial(predict, "batch.csv", "--interval", "0.9")
    yield "explain", partial(predict, "explained.csv", "--explain")
    yield "evaluate", partial(run, "evaluate", "table.chowline", "batch.csv")
    yield "screen", partial(run, "screen", "table.chowline", "batch.csv")
    yield "audit", partial(run, "audit", "table.csv", "--target", "label", "--force")
    yield "retrain", partial(run, "retrain", inputs.name, "--url", service.url)


def _library(inputs):
    fits = []
    yield "train", lambda: fits.append(fit_default(inputs.table))
    yield from _with_new_rows(fits[0].model, inputs)
    yield "retrain", partial(fit_default, inputs.table, decisions=inputs.decisions(_queue(fits[0].report)))


def _with_new_rows(model, inputs):
    yield "predict", partial(model.predict, inputs.batch)
    yield "label sets", partial(model.predict, inputs.batch, interval=0.9)
    yield "explain", partial(model.explain, inputs.explained)
    yield "evaluate", partial(model.evaluate, inputs.batch)
    yield "screen", partial(model.screen, inputs.batch)


def _queue(report):
    return report.sort("review_rank", nulls_last=True)["row"].to_list()
