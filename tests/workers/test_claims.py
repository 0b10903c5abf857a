"""Real processes that take memory on request."""

import pytest

from chowline_workers.budget import MIB
from chowline_workers.claims import Claim
from chowline_workers.horse import Horse, HorseDiedError
from tests.harness import until

ROOM = 300 * MIB
HUNGRY = """
def serve(pipe):
    held = []
    while True:
        held.append(b"x" * pipe.recv())
        pipe.send("taken")
"""


@pytest.fixture
def horses(tmp_path_factory, monkeypatch):
    modules = tmp_path_factory.mktemp("modules")
    (modules / "hungry.py").write_text(HUNGRY)
    monkeypatch.syspath_prepend(modules)
    started = [Horse("hungry") for _ in range(2)]
    yield started
    for horse in started:
        horse.kill()


def take(horse, size):
    horse.send(size)
    return horse.receive(None)


def test_work_waits_for_room_and_a_dead_owner_frees_it(horses, tmp_path):
    older, younger = (Claim(tmp_path, 200 * MIB, ROOM, ROOM) for _ in horses)
    with older.on(horses[0]) as first:
        with younger.on(horses[1]) as second:
            assert (first, second) == (True, False)
        horses[0].kill()
        with younger.on(horses[1]) as second:
            assert second
    assert list(tmp_path.iterdir()) == []


def test_the_younger_gives_way_when_the_older_grows(horses, tmp_path):
    older, younger = (Claim(tmp_path, MIB, ROOM, ROOM) for _ in horses)
    with older.on(horses[0]), younger.on(horses[1]):
        take(horses[1], 100 * MIB)
        take(horses[0], 180 * MIB)
        until(lambda: not horses[1].is_alive(), "the younger to give way")
        assert take(horses[0], MIB) == "taken"
    assert (younger.gave_way, younger.too_large, older.gave_way) == (True, False, False)
    assert younger.expected > 200 * MIB


def test_work_that_does_not_fit_alone_is_stopped(horses, tmp_path):
    claim = Claim(tmp_path, MIB, ROOM, ROOM)
    with claim.on(horses[0]):
        horses[0].send(ROOM)
        with pytest.raises(HorseDiedError):
            [horses[0].receive(60) for _ in range(2)]
    assert (claim.too_large, claim.gave_way) == (True, False)
