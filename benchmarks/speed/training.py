"""The default fit beside CatBoost's, in this process. It is timed by the clock, so leave the machine idle."""

import os
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.quality import tools
from benchmarks.quality.tables import honest_cases
from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, seconds
from benchmarks.speed.fits import error_rates, fit_catboost, fit_default
from chowline import RobustClassifier, audit

PUBLIC_ROWS = 10_000


def measure(setting):
    fit_default(tables.mixed(100))  # so that no fit pays for imports
    cases = list(honest_cases(setting.scaled(PUBLIC_ROWS, least=200)))
    for threads in sorted({1, os.cpu_count()}):
        with threadpool_limits(threads):
            yield _on_public_tables(cases, threads)
            for rows in (1000, setting.scaled(100_000, least=2000)):
                yield from _on_a_drawn_table(tables.mixed(rows), threads)
            yield _linear(setting.scaled(500_000, least=2000), threads)
    yield from _on_a_drawn_table(tables.mixed(setting.scaled(1_000_000, least=3000), 30), os.cpu_count())
    with threadpool_limits(1):
        wide = tables.as_parquet(tables.mixed(setting.scaled(100_000, least=2000), 30).drop("label"))
        yield Figure("100,000 rows × 30: an audit with no target", seconds(partial(audit, wide)), 3, "s", "the aim")


def _linear(rows, threads):
    from cleanlab.classification import CleanLearning
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 100))
    y = ((x @ rng.normal(size=100) > 0) ^ (rng.random(rows) < 0.1)).astype(int)
    peer = CleanLearning(LogisticRegression(max_iter=300), find_label_issues_kwargs={"n_jobs": 1})
    fits = RobustClassifier(hypothesis="linear"), peer
    times = (seconds(partial(each.fit, x, y)) for each in fits)
    return Figure(f"{rows:,} rows × 100, threads={threads}: a linear fit", *times, "s", "cleanlab")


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
