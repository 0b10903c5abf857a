"""Fit times beside cleanlab's, in this process, with 10% of the labels flipped."""

import warnings
from functools import partial

from cleanlab.classification import CleanLearning
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from benchmarks.speed import tables
from benchmarks.speed.figures import Figure, in_turns, seconds
from chowline import RobustClassifier, TrainingWarning

SMALL_TABLES = ((600, 30, 2), (2000, 10, 2), (4000, 50, 2), (2000, 60, 10))  # rows, columns, classes
TEST_ROWS = 200_000


class Cleanlab:
    def __init__(self, model, standardise):
        self._learner = CleanLearning(model, seed=0, find_label_issues_kwargs={"n_jobs": 1})
        self._standardise = standardise

    def fit(self, x, y):
        self._encode = StandardScaler().fit(x).transform if self._standardise else lambda x: x
        self._learner.fit(self._encode(x), y)

    def predict(self, x):
        return self._learner.predict(self._encode(x))


def _logistic():
    return Cleanlab(LogisticRegression(max_iter=300), standardise=True)


def _boosting():
    return Cleanlab(HistGradientBoostingClassifier(early_stopping=True, random_state=0), standardise=False)


PEERS = {"linear": ("cleanlab, logistic", _logistic), "auto": ("cleanlab, boosting", _boosting)}


def measure(setting):
    warnings.simplefilter("ignore", TrainingWarning)
    for hypothesis in PEERS:  # neither side is to pay for its imports
        list(_compare(hypothesis, 300, 5, 2, rounds=1, most_time=1))
    large, few = setting.scaled(500_000), setting.scaled(5)
    for shape in SMALL_TABLES:
        yield from _compare("linear", *shape, rounds=few, most_time=1)
    yield from _compare("linear", large, 100, 2, rounds=setting.scaled(3), most_time=0.5, most_error=1)
    for columns in (20, 100):
        yield from _compare("auto", 4000, columns, 2, rounds=setting.scaled(3), most_time=0.5)
    yield from _compare("auto", large, 100, 2, rounds=1, most_time=0.5)


def _compare(hypothesis, rows, columns, classes, *, rounds, most_time, most_error=None):
    draw = partial(tables.draw, columns=columns, classes=classes, curved=hypothesis == "auto")
    (x, y), (test_x, test_y) = draw(rows), draw(min(TEST_ROWS, 10 * rows), flipped=0, seed=1)
    peer, make_peer = PEERS[hypothesis]
    fitted = {}

    def fit(name, make):
        fitted[name] = make()
        return seconds(partial(fitted[name].fit, x, y))

    times = in_turns(
        rounds, partial(fit, "ours", partial(RobustClassifier, hypothesis=hypothesis)), partial(fit, "peer", make_peer)
    )
    what = f"{hypothesis}, {rows:,} x {columns}, {classes} classes"
    yield Figure(f"{what}: fit", *times, "s", peer, at_most=most_time)
    errors = (100 * (model.predict(test_x) != test_y).mean() for model in fitted.values())
    yield Figure(f"{what}: test error", *errors, "%", peer, at_most=most_error)
