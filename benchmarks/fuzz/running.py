"""Inputs are read in a child process, so that an abort or a hang ends only that."""

import faulthandler
import multiprocessing
import os
import resource
import signal
import warnings
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from random import Random

from benchmarks.fuzz.readers import READERS
from chowline import InputError

HANG_SECONDS = 5  # of CPU time for one input
IDLE_SECONDS = 120  # on the clock, for a hang that takes no CPU time
MOST_MEMORY = 2**32
MOST_FAULTS = 10  # for one reader


@dataclass(frozen=True)
class Inputs:
    """Each follows from its number, so that it can be made again after it has killed a process."""

    reader: str
    seed: int
    samples: list[bytes]

    def __getitem__(self, run: int) -> bytes:
        rng = Random(f"{self.reader} {self.seed} {run}")
        return READERS[self.reader].mutate(rng.choice(self.samples), rng)


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    return sum(os.times()[:4])


def read_until_fault(inputs: Inputs, runs: "Synchronized[int]", seconds: float) -> None:
    """The work of a child process. `runs` counts the inputs that were begun."""
    faulthandler.enable()
    for alarm in (signal.SIGPROF, signal.SIGALRM):
        faulthandler.register(alarm, chain=True)  # the signal ends the process, even within native code
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    warnings.simplefilter("error")
    end = cpu_seconds() + seconds
    while cpu_seconds() < end:
        runs.value += 1
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        signal.alarm(IDLE_SECONDS)
        with suppress(InputError):
            READERS[inputs.reader].read(inputs[runs.value])
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.alarm(0)


def fuzz(reader: str, seconds: float, seed: int, folder: Path) -> int:
    """The number of faults."""
    inputs = Inputs(reader, seed, READERS[reader].samples())
    context = multiprocessing.get_context("spawn")
    runs, faults, start = context.Value("q", 0), 0, cpu_seconds()
    while (left := start + seconds - cpu_seconds()) > 0 and faults < MOST_FAULTS:
        child = context.Process(target=read_until_fault, args=(inputs, runs, left))
        child.start()
        child.join()
        if child.exitcode:
            faults += 1
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"{reader}-{seed}-{runs.value}"
            path.write_bytes(inputs[runs.value])
            kind = {1: "crash", -signal.SIGPROF: "hang", -signal.SIGALRM: "hang"}.get(child.exitcode, "abort")
            print(f"{reader}: {kind} on {path}", flush=True)
    print(f"{reader}: {runs.value:,} runs in {cpu_seconds() - start:.0f} CPU seconds, {faults} faults", flush=True)
    return faults
