"""Work on a real service, with its time and memory. The service must have one worker."""

import re
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.speed import tables
from tests.harness import small_table

LOOK_SECONDS = 0.2


def upload(service, frame):
    return service.upload(tables.as_parquet(frame))


def warm_up(service):
    """After this, the worker and the upload's helper have done their imports."""
    service.train(service.upload(small_table()))


def finish(service, job):
    """The id of the job's model, however long it takes."""
    while job["status"] in ("queued", "running"):
        job = service.wait(job["id"])
    if job["status"] != "succeeded":
        raise RuntimeError(f"A job did not succeed: {job}")
    return job["model_id"]


def train_default(service, dataset_id, **spec):
    return finish(service, service.call("POST", "/jobs", json={"dataset_id": dataset_id, "target": "label", **spec}))


@contextmanager
def watching_memory(head):
    """Gives a list, which in the end holds the peak megabytes of each process that descends from `head`."""
    peaks, result, done = {}, [], threading.Event()

    def watch():
        while not done.is_set():
            for process in head.children(recursive=True):
                peaks[process.pid] = max(peaks.get(process.pid, 0), _peak_megabytes(process.pid))
            time.sleep(LOOK_SECONDS)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield result
    finally:
        done.set()
        watcher.join()
        result += peaks.values()


def _peak_megabytes(pid):
    """The most that the process has ever held, as Linux counts it; 0 once it has ended."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * 1024 / 1e6
    return 0
