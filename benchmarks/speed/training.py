"""The default fit beside CatBoost's, in this process and on one thread."""

from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, cpu_seconds, in_turns
from benchmarks.speed.fits import error_rates, fit_catboost, fit_default


def measure(setting):
    fit_default(tables.mixed(100))  # so that no fit pays for imports
    with threadpool_limits(1):
        for rows in (1000, setting.scaled(100_000, least=2000)):
            yield from _compare(tables.mixed(rows), setting.scaled(3))


def _compare(frame, rounds):
    fitted = {}

    def timed(fit):
        return cpu_seconds(lambda: fitted.update({fit: fit(frame)}))

    times = in_turns(rounds, partial(timed, fit_default), partial(timed, fit_catboost))
    yield Figure(f"{len(frame):,} rows: fit", *times, "CPU s", "CatBoost")
    errors = error_rates(fitted[fit_default].model, fitted[fit_catboost])
    yield Figure(f"{len(frame):,} rows: test error", *errors, "%", "CatBoost")
