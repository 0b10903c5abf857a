"""One job on a real worker, with its time and memory."""

import io
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tests.harness import until

LOOK_SECONDS = 0.05


@dataclass(frozen=True)
class Run:
    model_id: str
    seconds: float
    peak_bytes: int  # of the process that fits, plus that of the worker which watches it


def upload(service, frame):
    frame.write_parquet(file := io.BytesIO(), compression="lz4")
    return service.upload(file.getvalue())


def run_job(service, dataset_id, **spec):
    """The service must have one worker."""
    started = time.perf_counter()
    job_id = service.submit(dataset_id, **spec)
    horse, peak = until(lambda: service.events("job.started", job_id=job_id), "the job to start")[0]["pid"], 0
    while reading := _peak_bytes(horse):
        peak = reading
        time.sleep(LOOK_SECONDS)
    job = service.wait(job_id)
    if job["status"] != "succeeded":
        raise RuntimeError(f"The job {spec} ended as {job['status']}: {job['error']}")
    return Run(job["model_id"], time.perf_counter() - started, peak + _peak_bytes(service.child("worker").pid))


def _peak_bytes(pid):
    """The most that the process has ever held, as Linux counts it; 0 once it has ended."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * 1024
    return 0
