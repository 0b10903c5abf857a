"""Cross-validating several hypotheses, of which a slow one gives up once it cannot come near those before it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.problem import Progress
from chowline.core.threads import in_background
from chowline.hypotheses.path import Hypothesis, Step
from chowline.hypotheses.registry import HYPOTHESES
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss
from chowline.selection.cross_validation import Validated, cross_validate
from chowline.selection.splits import SplitPlan
from chowline_schemas.learning import LearningSpec

# In a smaller table, threads only wait for each other. In a larger one, each hypothesis fills the cores alone.
OVERLAPPED_CELLS = range(10_000, 1_000_000)


def race(
    names: Sequence[str],
    sample: Sample,
    plan: SplitPlan,
    loss: Loss,
    spec: LearningSpec,
    error_of: Callable[[Floats], float],
    progress: Progress,
) -> dict[str, Validated]:
    """`error_of` takes out-of-fold scores. The results are those of running in order, on any number of threads."""
    errors, stopped = {name: Future[float]() for name in names}, Event()

    def run(name: str) -> Validated:
        rivals = [errors[earlier] for earlier in names[: names.index(name)]]
        try:
            validated = cross_validate(_until(stopped, HYPOTHESES[name]), sample, plan, loss, spec, rivals)
            errors[name].set_result(error_of(validated.scores))
            return validated
        finally:
            _abandon(errors[name])

    # Trees grow outside the interpreter, so they can have the other cores while the rest take turns in it.
    early = ["trees"] if "trees" in names[1:] and sample.x.dense.size * sample.outputs in OVERLAPPED_CELLS else []
    with in_background(run, early) as started:
        try:
            tried = {}
            for done, name in enumerate(names):
                progress(done / len(names), f"Fitting the {name} model")
                if name not in started:
                    tried[name] = run(name)
            return {name: started[name].result() if name in started else tried[name] for name in names}
        finally:
            stopped.set()
            for name in errors.keys() - started.keys():
                _abandon(errors[name])


def _until(stopped: Event, hypothesis: Hypothesis) -> Hypothesis:
    """A failure or an interrupt must not wait for a whole search in the background."""

    def path(*given: Any) -> Iterator[Step]:
        for step in hypothesis.path(*given):
            if stopped.is_set():
                raise CancelledError
            yield step

    return replace(hypothesis, path=path)


def _abandon(error: Future[float]) -> None:
    """No hypothesis may wait for one that has failed, or will never run."""
    if not error.done():
        error.set_result(-np.inf)
