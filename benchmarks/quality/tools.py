"""Each tool's predictions for a case's test rows, and its suspicion of the training rows."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.quality.tables import Case
from chowline import RobustClassifier, RobustRegressor

Answer = tuple[np.ndarray, np.ndarray | None]


def _predictions(model, x: pd.DataFrame, case: Case) -> np.ndarray:
    return model.predict(x) if case.is_regression else model.predict_proba(x)


def chowline(case: Case, **settings: str | int) -> Answer:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = (RobustRegressor if case.is_regression else RobustClassifier)(**settings).fit(case.x, case.y)
        return _predictions(model, case.test_x, case), model.suspicion_


def catboost(case: Case, threads: int = 1) -> Answer:
    model, filled = fit_catboost(case, threads)
    return _predictions(model, filled(case.test_x), case), None


def fit_catboost(case: Case, threads: int = 1):
    """Its defaults, stopped early on a fifth of the rows. Also gives what fills in the blank levels that it refuses."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    levels = list(case.x.select_dtypes(exclude="number"))
    x = (filled := partial(pd.DataFrame.fillna, value=dict.fromkeys(levels, "")))(case.x)
    kind, split = CatBoostRegressor if case.is_regression else CatBoostClassifier, len(x) // 5
    model = kind(
        cat_features=levels, early_stopping_rounds=40, thread_count=threads, silent=True, allow_writing_files=False
    )
    model.fit(x[split:], case.y[split:], eval_set=(x[:split], case.y[:split]))
    return model, filled


def cleanlab(case: Case) -> Answer:
    """Its scores of out-of-fold predictions by boosting, which is then fitted without the rows that it flags."""
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores
    from cleanlab.regression import rank

    both = pd.get_dummies(pd.concat([case.x, case.test_x]), dtype=float)
    x, test_x, folds = both[: len(case.y)], both[len(case.y) :], KFold(5, shuffle=True, random_state=0)
    if case.is_regression:
        model = HistGradientBoostingRegressor(early_stopping=True, random_state=0)
        quality = rank.get_label_quality_scores(case.y, cross_val_predict(model, x, case.y, cv=folds))
        flagged = quality < 0.05 * np.median(quality)  # as its Datalab does
    else:
        model = HistGradientBoostingClassifier(early_stopping=True, random_state=0)
        shares = cross_val_predict(model, x, case.y, cv=folds, method="predict_proba")
        quality, flagged = get_label_quality_scores(case.y, shares), find_label_issues(case.y, shares, n_jobs=1)
    return _predictions(model.fit(x[~flagged], case.y[~flagged]), test_x, case), 1 - quality
