"""Single-row predictions while the same API parses a large upload and scores large batches."""

import time
from concurrent.futures import ThreadPoolExecutor

import orjson

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure
from benchmarks.speed.load import load_during
from tests.harness import Service

UPLOAD_BYTES = 500_000_000
BATCH_ROWS = 200_000
ROUNDS = 3


def measure(setting):
    batch = tables.numbers(setting.scaled(BATCH_ROWS))
    one, bulk, upload = (setting.directory / name for name in ("one.json", "bulk.json", "upload.csv"))
    one.write_bytes(orjson.dumps(_as_matrix(batch.drop("label").head(1))))
    bulk.write_bytes(orjson.dumps(_as_matrix(batch.drop("label"))))
    row_bytes = len(tables.as_csv(batch)) / len(batch)
    tables.numbers(round(setting.scaled(UPLOAD_BYTES) / row_bytes), seed=1).write_csv(upload)

    with Service(setting.directory / "chowline") as service:
        path = f"/models/{service.train(service.upload(tables.as_csv(batch.head(5000))))}/predict"

        def post(route, file):
            with file.open("rb") as content:
                service.http.post(route, content=content).raise_for_status()

        def upload_and_score():
            with ThreadPoolExecutor(1) as pool:
                uploading = pool.submit(post, "/datasets", upload)
                while not uploading.done():
                    post(path, bulk)
                uploading.result()

        post(path, one)
        rounds = [
            [load_during(work, service.url + path, one, 1) for work in (upload_and_score, lambda: time.sleep(3))]
            for _ in range(setting.scaled(ROUNDS))
        ]
    what = f"{upload.stat().st_size / 1e6:.0f} MB upload and {len(batch):,}-row batches"
    for number, (busy, idle) in enumerate(rounds, 1):
        yield Figure(f"p99, {what}, round {number}", busy.p99_ms, idle.p99_ms, "ms", "idle")
    slowest = (max(load.worst_ms for load in loads) for loads in zip(*rounds, strict=True))
    yield Figure("slowest single prediction", *slowest, "ms", "idle")


def _as_matrix(frame):
    return {"columns": frame.columns, "data": frame.rows()}
