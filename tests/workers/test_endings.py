from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

from chowline_workers.storage.jobs import Outcome
from chowline_workers.storage.models import FILES


class CrashError(Exception):
    pass


def succeed(catalog, job, model_id):
    return catalog.jobs.end(job.id, Outcome(status="succeeded", model_id=model_id))


def models_with_files(catalog):
    return {name.partition("/")[0] for name in catalog.store.names(FILES)}


def test_rival_tries_at_one_job_leave_one_model(catalog, new_job, new_draft):
    job = new_job()
    drafts = [new_draft(job) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        won = list(pool.map(lambda model_id: succeed(catalog, job, model_id), drafts))
    assert won.count(True) == 1
    assert [(model.id, model.version) for model in catalog.models.page(10, 0).items] == [(drafts[won.index(True)], 1)]
    assert models_with_files(catalog) == {drafts[won.index(True)]}


def test_jobs_that_end_together_get_a_version_each(catalog, new_job, new_draft):
    drafts = [(job := new_job(), new_draft(job)) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda pair: succeed(catalog, *pair), drafts))
    assert [model.version for model in catalog.models.page(10, 0, "shared").items] == [6, 5, 4, 3, 2, 1]


def test_a_late_success_does_not_undo_a_cancellation_or_a_deletion(catalog, new_job, new_draft):
    job = new_job()
    assert catalog.jobs.end(job.id, Outcome(status="cancelled"))
    assert not succeed(catalog, job, new_draft(job))
    assert catalog.jobs.outcomes.get(job.id).status == "cancelled"
    catalog.jobs.delete(job.id)
    assert not succeed(catalog, job, new_draft(job))
    assert (catalog.models.page(10, 0).total, models_with_files(catalog)) == (0, set())


def test_a_crash_before_any_write_of_an_ending_is_made_good(catalog, new_job, new_draft, monkeypatch):
    def crashing(operation, steps, fatal):
        def step(*arguments):
            if next(steps) >= fatal:
                raise CrashError
            return operation(*arguments)

        return step

    for fatal in count():
        job, steps = new_job(), count()
        model_id = new_draft(job)
        with monkeypatch.context() as patch, suppress(CrashError):
            for name in ("create", "write", "delete"):
                patch.setattr(catalog.store, name, crashing(getattr(catalog.store, name), steps, fatal))
            succeed(catalog, job, model_id)
        if not catalog.jobs.is_open(job.id):
            break
        # What the next worker to get the job does.
        if not catalog.jobs.settle(job.id):
            succeed(catalog, job, new_draft(job))
        newest = catalog.models.resolve("shared")
        assert (newest.id, newest.version) == (catalog.jobs.outcomes.get(job.id).model_id, fatal + 1)
        assert models_with_files(catalog) == set(catalog.models.records.names())
        assert catalog.jobs.open_ids() == []
    assert fatal >= 6


def test_a_success_waits_for_a_verdict_unless_nobody_could_give_one(catalog, new_job, new_draft):
    job = new_job()
    catalog.gates.remember("shared", "ds_2")
    assert succeed(catalog, job, model_id := new_draft(job))
    assert (catalog.jobs.open_ids(), catalog.models.ids()) == ([job.id], [])
    catalog.store.write(catalog.jobs.records.key(job.id), b"")
    assert catalog.jobs.settle(job.id)
    assert not catalog.models.resolve(model_id).gate.passed
