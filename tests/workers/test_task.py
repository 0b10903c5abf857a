import tempfile
from multiprocessing import Pipe

from polars.exceptions import PanicException
from threadpoolctl import threadpool_limits

from chowline_workers import task
from chowline_workers.assignment import Assignment


def test_a_panic_in_polars_ends_the_job_with_its_cause(catalog, new_job, tmp_path, monkeypatch):
    def panic(*_):
        raise PanicException("index out of bounds")

    monkeypatch.setattr(task, "_train", panic)
    monkeypatch.setattr(tempfile, "tempdir", tempfile.tempdir)  # the task sets this and the threads, for its process
    ours, theirs = Pipe()
    with ours, theirs, threadpool_limits():
        ours.send(Assignment(catalog, new_job(), "mdl_1", tmp_path, threads=1))
        task.serve(theirs)
        result = ours.recv()
    assert "PanicException: index out of bounds" in result.error
    assert result.trace.endswith("PanicException")
