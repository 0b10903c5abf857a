"""The default fit beside CatBoost's, in this process. It is timed by the clock, so leave the machine idle."""

import os
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.quality import tools
from benchmarks.quality.tables import honest_cases
from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, seconds
from benchmarks.speed.fits import error_rates, fit_catboost, fit_default

PUBLIC_ROWS = 10_000


def measure(setting):
    fit_default(tables.mixed(100))  # so that no fit pays for imports
    cases = list(honest_cases(setting.scaled(PUBLIC_ROWS, least=200)))
    for threads in sorted({1, os.cpu_count()}):
        with threadpool_limits(threads):
            yield _on_public_tables(cases, threads)
            for rows in (1000, setting.scaled(100_000, least=2000)):
                yield from _on_a_drawn_table(tables.mixed(rows), threads)
    yield from _on_a_drawn_table(tables.mixed(setting.scaled(1_000_000, least=3000), 30), os.cpu_count())


def _on_public_tables(cases, threads):
    fits = tools.chowline, partial(tools.catboost, threads=threads)
    by_case = [[seconds(partial(fit, case)) for fit in fits] for case in cases]
    totals = map(sum, zip(*by_case, strict=True))
    return Figure(f"{len(cases)} public tables, threads={threads}: fit and test", *totals, "s", "CatBoost")


def _on_a_drawn_table(frame, threads):
    fitted, what = [], f"{len(frame):,} rows, threads={threads}"
    fits = fit_default, partial(fit_catboost, threads=threads)
    times = [seconds(lambda fit=fit: fitted.append(fit(frame))) for fit in fits]
    yield Figure(f"{what}: fit", *times, "s", "CatBoost")
    yield Figure(f"{what}: test error", *error_rates(fitted[0].model, fitted[1]), "%", "CatBoost")
