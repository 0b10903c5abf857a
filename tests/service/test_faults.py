from benchmarks.faults import VICTIMS, fault_run


def test_every_job_ends_once_whatever_is_killed(tmp_path):
    tally = fault_run(tmp_path, jobs=21, kills=len(VICTIMS), seed=0, lease_seconds=1)
    assert set(tally.kills) == set(VICTIMS)
    assert tally.perfect, tally
    assert tally.succeeded == 21
