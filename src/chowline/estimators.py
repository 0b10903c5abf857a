"""Chowline's training as scikit-learn estimators."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from inspect import cleandoc
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from chowline.core.checking import checked
from chowline.core.matrix import Floats
from chowline.core.review import Review
from chowline.encoding.plan import choose_features, column_types
from chowline.encoding.rows.array import ArrayRows
from chowline.encoding.rows.base import Rows, TrainingRows
from chowline.encoding.rows.frame import FrameRows
from chowline.encoding.rows.inputs import from_frame, from_matrix, place_names
from chowline.encoding.target import Target, read_classes, read_values
from chowline.errors import InputError
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.scaled import in_user_units
from chowline.learning.stating import state
from chowline.learning.table_fit import fit_table
from chowline.model import Model
from chowline.prediction.pipeline import probabilities_of
from chowline.prediction.unusual import PredictionWarning
from chowline.reporting.row_evidence import EVIDENCE
from chowline.reporting.row_report import build_report
from chowline.tables.cells.column import Cells
from chowline.tables.series import frame_from, series_of, sheet_from, sheet_of
from chowline.tables.table import Table, standing_warnings
from chowline_schemas.findings import Finding
from chowline_schemas.learning import Distribution, HypothesisName, Labels, LearningSpec, LossName, Threat
from chowline_schemas.rules import Rule
from chowline_schemas.summary import ModelSummary
from chowline_schemas.tables import ColumnType, Label, TableInfo
from chowline_schemas.training import TrainingSpec

_DEFAULTS = LearningSpec()
_TARGET = "target"


class TrainingWarning(UserWarning):
    """Something that a job would list in its model's `warnings`."""


class _RobustEstimator(BaseEstimator):  # type: ignore[misc]
    """
    Args:
        hypothesis: The kind of model: `linear`, `polynomial`, `intersection`, `trees` or `network`. `auto` blends the
            kinds that validate best.
        degree: The degree of a `polynomial`.
        halfspaces: How many halfspaces an `intersection` has.
        loss: `logistic` for classes. For numbers, `squared` and `auto` predict the mean, and `huber` nearly the median.
        huber_threshold: Where the Huber loss turns linear, in robust deviations of the residuals.
        distribution: For two classes, the law of the clean features: `gaussian`, `hypercube`, `log_concave` or
            `unknown`. Stating one runs the algorithms of Diakonikolas, Kane and Stewart (2018).
        mean: (columns,) The stated distribution's mean; by default 0.
        covariance: (columns, columns) Its covariance; by default the identity.
        moments: For a `polynomial` under `log_concave`, E[m(x)·m(x)ᵀ] over the monomials, in place of those two.
        filter: False flags no row, though far values stay bounded. With a stated `hypothesis`, it is the textbook fit.
        threat: What becomes of a group of rows that agree with each other and contradict the rest: `accidents` keeps
            it as disputed, and `adversary` sets it aside.
        labels: `outcomes` can honestly surprise. `annotations` have one right answer, so one that the other rows
            contradict is flagged.
        noise_rate: An upper bound on the corrupted share, under 0.5. No more rows are flagged.
        seed: The same data, settings and seed give the same model.
        ignore: Columns to leave out. An array's are named `x0`, `x1` and so on.
        column_types: Types in place of the detected ones, as in `{"zip": "category"}`.
        time_column: A date or number column: later rows are held out. It is still a feature.
        group_column: Rows that share a value here are held out together. It is not a feature.
        weight_column: How much each row counts, from 0 up. It is not a feature.
        class_weight: For classes, `balanced` or a map from label to weight.
        positive_class: The class that recall and average precision are about; by default the second of two.
        rules: What is known about the cells, as in `[{"kind": "range", "column": "age", "max": 120}]`.
        text_model: A sentence encoder's folder or hub name, with which text is also read for its meaning.

    Attributes:
        findings_: What is wrong with the training table, the most consequential first.
        rules_: The stated rules, and then the found ones.
        suspicion_: (rows,) About the chance that each training row is wrong.
        flagged_: (rows,) Whether it was repaired or set aside.
        report_: A polars frame of the training rows with their reasons, the most suspect first.
        summary_: What was fitted and why, with held-out metrics.
        model_: The `Model`, which also explains, screens and cleans.
        coef_, intercept_: A linear model's weights, in the columns' own units. `encoded_names_` names them. If every
            column is a number, the weights of missing-cell indicators are only in `summary_.coefficients`.
        feature_importances_: (columns,) Each column's share, for any hypothesis.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        """Put the shared arguments in the public estimators' `help`."""
        super().__init_subclass__(**options)
        if cls.__module__ == __name__:
            cls.__doc__ = f"{cleandoc(cls.__doc__ or '')}\n\n{cleandoc(_RobustEstimator.__doc__ or '')}"

    def __init__(
        self,
        *,
        hypothesis: HypothesisName = _DEFAULTS.hypothesis,
        degree: int = _DEFAULTS.degree,
        halfspaces: int = _DEFAULTS.halfspaces,
        loss: LossName = _DEFAULTS.loss,
        huber_threshold: float = _DEFAULTS.huber_threshold,
        distribution: Distribution = _DEFAULTS.distribution,
        mean: ArrayLike | None = _DEFAULTS.mean,
        covariance: ArrayLike | None = _DEFAULTS.covariance,
        moments: ArrayLike | None = _DEFAULTS.moments,
        filter: bool = _DEFAULTS.filter,
        threat: Threat = _DEFAULTS.threat,
        labels: Labels = _DEFAULTS.labels,
        noise_rate: float | None = _DEFAULTS.noise_rate,
        seed: int = _DEFAULTS.seed,
        ignore: Sequence[str] | None = None,
        column_types: dict[str, ColumnType] | None = None,
        time_column: str | None = None,
        group_column: str | None = None,
        weight_column: str | None = None,
        class_weight: Literal["balanced"] | dict[Label, float] | None = None,
        positive_class: Label | None = None,
        rules: Sequence[Rule | Mapping[str, Any]] | None = None,
        text_model: Path | str | None = None,
    ) -> None:
        self.hypothesis = hypothesis
        self.degree = degree
        self.halfspaces = halfspaces
        self.loss = loss
        self.huber_threshold = huber_threshold
        self.distribution = distribution
        self.mean = mean
        self.covariance = covariance
        self.moments = moments
        self.filter = filter
        self.threat = threat
        self.labels = labels
        self.noise_rate = noise_rate
        self.seed = seed
        self.ignore = ignore
        self.column_types = column_types
        self.time_column = time_column
        self.group_column = group_column
        self.weight_column = weight_column
        self.class_weight = class_weight
        self.positive_class = positive_class
        self.rules = rules
        self.text_model = text_model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _read_target(self, y: NDArray[Any], name: str) -> tuple[Target, NDArray[Any] | None]:
        """Also each class as the user's own object."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Audit the rows, and learn from what is kept.

        Args:
            X: (rows, columns) An array, a sparse matrix, or a pandas or polars frame. NaN is a missing cell.
            y: (rows,) The labels. A row with a missing one is left out.
            sample_weight: (rows,) How much each row counts. Only the ratios matter.
        """
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        name = y.name if isinstance(getattr(y, "name", None), str) and y.name else _TARGET
        rows, info = _training_rows(X)
        while name in rows.names and name not in (self.ignore or ()):  # a series keeps the name of what it came from
            name += "_"
        y = _labels(y)
        if len(y) != len(rows):
            raise InputError(f"X has {len(rows):,} rows, but y has {len(y):,}.")
        if len(y) == 1:
            raise InputError("Training needs two rows or more, but there is only one sample.")
        target, classes = self._read_target(y, name)
        given = {key: value for key, value in self.get_params().items() if value is not None}
        spec = checked(TrainingSpec, {"target": name, **given, **_named_classes(given, target, classes)})
        features, notes = choose_features(info.columns, info.rows, spec)
        stated = state(rows, column_types(info, spec), spec, Review())
        fit, x = fit_table(stated, features, target, spec, sample_weight=sample_weight)
        model = Model.of(fit, stated.rows, x, standing_warnings(info, spec) + notes)

        # Nothing is kept before this, so a fit that fails leaves the last one whole.
        self._fit, self._model, self._names, self._by_name = fit, model, rows.names, _is_named(X)
        if classes is not None:
            self.classes_ = classes
        self.n_features_in_ = rows.width
        self.__dict__.pop("feature_names_in_", None)
        if self._by_name and all(isinstance(label, str) for label in X.columns):
            self.feature_names_in_ = np.array(rows.names, object)
        self.suspicion_, self.flagged_ = self._fit.suspicion, self._fit.flagged
        for message in self._model.summary.warnings:
            warnings.warn(message, TrainingWarning, stacklevel=2)
        return self

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        scored = self._model.pipeline.score(self._rows(X))
        for message in scored.warnings:
            warnings.warn(message, PredictionWarning, stacklevel=3)
        return scored.scores.astype(float)

    def _rows(self, X: Any) -> Rows:
        """Without the columns that `fit` saw and left out, which are no news to the caller."""
        used = self._model.pipeline.encoder.columns
        if self._by_name and hasattr(X, "columns") and (_is_named(X) or set(map(str, X.columns)) >= set(used)):
            ruled = (name for each in self._model.pipeline.cleaning.acting for name in each.rule.names)
            unused = {*self._names, self._model.summary.target}.difference(used, ruled)
            return from_frame(frame_from(X).drop(unused, strict=False))
        if _is_named(X) and set(X.columns) == set(range(len(X.columns))):
            X = X[sorted(X.columns)]
        array = _checked_array(X)
        if array.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {array.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if len(used) < len(self._names):
            array = array[:, self._places()]
        return from_matrix(array, used)

    def _places(self) -> NDArray[np.intp]:
        """Where in X each column that the model uses is."""
        place = {name: at for at, name in enumerate(self._names)}
        return np.array([place[name] for name in self._model.pipeline.encoder.columns], np.intp)

    @property
    def report_(self) -> pl.DataFrame:
        """Every training row with its suspicion and reason, most suspect first."""
        check_is_fitted(self)
        return build_report(self._fit).drop(EVIDENCE)

    @property
    def summary_(self) -> ModelSummary:
        return self.model_.summary

    @property
    def findings_(self) -> list[Finding]:
        """What is wrong with the training table, the most consequential first."""
        return self.model_.findings()

    @property
    def rules_(self) -> list[Rule]:
        """The stated rules, and then those that were found. `model_.clean` applies them to any rows."""
        return self.model_.rules()

    @property
    def model_(self) -> Model:
        """The same model that a job would store."""
        check_is_fitted(self)
        return self._model

    def save(self, path: Path | str) -> None:
        """Write a model file, which `chowline.load_model` opens."""
        self.model_.save(path)

    @property
    def encoded_names_(self) -> list[str]:
        """What each entry of `coef_` weighs.

        If every column of X is numbers or booleans, these are its columns, as scikit-learn's selectors expect.
        Otherwise they are the encoded columns, with indicators for categories and missing cells.
        """
        check_is_fitted(self)
        if self._is_numeric():
            return list(self._names)
        return [self._fit.pipeline.encoder.layout.labels[at] for at in self._column_order()]

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the change in the model's scores when columns are shuffled."""
        insights = self.model_.insights
        shares = {} if insights is None else insights.importance
        return np.array([shares.get(name, 0.0) for name in self._names])

    def _is_numeric(self) -> bool:
        return all(column.type in ("number", "boolean") for column in self._model.summary.columns)

    def _column_order(self) -> NDArray[np.intp]:
        """The encoded columns in the order of those in X."""
        return np.argsort(self._fit.pipeline.encoder.layout.sources, kind="stable")

    def _linear(self) -> Linear:
        check_is_fitted(self)
        linear = in_user_units(self._fit.pipeline.predictor)
        if linear is None:
            raise AttributeError("Only a model that is linear in the columns has `coef_` and `intercept_`.")
        if not self._is_numeric():
            return Linear(linear.weights[self._column_order()], linear.bias)
        # A column's value comes before its missing indicator, and one that was left out weighs nothing.
        sources, firsts = np.unique(self._fit.pipeline.encoder.layout.sources, return_index=True)
        weights = np.zeros((len(self._names), linear.weights.shape[1]))
        weights[self._places()[sources]] = linear.weights[firsts]
        return Linear(weights, linear.bias)


class RobustClassifier(ClassifierMixin, _RobustEstimator):  # type: ignore[misc]
    """A classifier that finds corrupted rows, and repairs them or sets them aside.

    >>> x = np.random.default_rng(0).normal(size=(300, 2))
    >>> y = np.where(x.sum(axis=1) > 0, "yes", "no")
    >>> x[7, 1] = 9999
    >>> estimator = RobustClassifier(hypothesis="linear").fit(x, y)
    >>> estimator.predict([[1, 1]]).tolist(), bool(estimator.flagged_[7])
    (['yes'], True)
    """

    def _read_target(self, y: NDArray[Any], name: str) -> tuple[Target, NDArray[Any]]:
        if y.dtype.kind == "f" and not (np.nan_to_num(y) % 1 == 0).all():
            raise InputError("Unknown label type: continuous. Use RobustRegressor for a quantity.")
        cells = ArrayRows(y[:, None], None).cells(0) if y.dtype.kind in "biuf" else Cells.of(series_of(list(y)))
        target = read_classes(cells, name, numeric=False, new={}, dropped=[])
        if y.dtype.kind in "biuf":
            return target, np.array(target.classes, y.dtype)
        target, labels = _with_given_labels(target, cells, y)
        # Gaps make an array of objects, which scikit-learn's metrics refuse unless they are text.
        are_plain = all(isinstance(label, int | float | np.bool_ | np.number) for label in labels)
        return target, np.array(labels.tolist()) if are_plain else labels

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows that have a label."""
        predicted, labels, weights = _labelled(self.predict(X), y, sample_weight)
        return float(np.average(predicted == labels, weights=weights))

    def decision_function(self, X: Any) -> Floats:
        """The second class's log-odds, or with more classes a logit for each."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes), in the order of `classes_`."""
        return probabilities_of(self._scores(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row of `X`. A frame's columns are matched by name."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @property
    def coef_(self) -> Floats:
        return self._linear().weights.T

    @property
    def intercept_(self) -> Floats:
        return self._linear().bias


class RobustRegressor(RegressorMixin, _RobustEstimator):  # type: ignore[misc]
    """A regressor that finds corrupted rows, and repairs them or sets them aside.

    >>> x = np.random.default_rng(0).normal(size=(300, 2))
    >>> y = x @ [3, 2]
    >>> y[7] = 9999
    >>> round(float(RobustRegressor(hypothesis="linear").fit(x, y).coef_[0]), 1)
    3.0
    """

    def _read_target(self, y: NDArray[Any], name: str) -> tuple[Target, None]:
        return read_values(ArrayRows(y.astype(float)[:, None], None), 0, name, new={}, dropped=[]), None

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R² on the rows that have a target."""
        predicted, values, weights = _labelled(self.predict(X), y, sample_weight)
        return float(r2_score(values.astype(float), predicted, sample_weight=weights))

    def predict(self, X: Any) -> Floats:
        """A value for each row of `X`. A frame's columns are matched by name."""
        return self._scores(X)[:, 0]

    @property
    def coef_(self) -> Floats:
        return self._linear().weights[:, 0]

    @property
    def intercept_(self) -> float:
        return float(self._linear().bias[0])


def _is_named(X: Any) -> bool:
    """A frame made from an array has the labels 0, 1, 2 and so on, which are places and not names."""
    return hasattr(X, "columns") and list(X.columns) != list(range(len(X.columns)))


def _labels(y: Any) -> NDArray[Any]:
    labels: NDArray[Any] = column_or_1d(np.asarray(y), warn=True)
    if labels.dtype == object and hasattr(y, "isna"):  # pandas has several objects for a missing value
        return np.where(np.ravel(y.isna()), np.array(None), labels)
    return labels


def _labelled(predicted: NDArray[Any], y: Any, weights: ArrayLike | None) -> tuple[NDArray[Any], NDArray[Any], Floats]:
    """The predictions, labels and weights of the rows whose label is not missing."""
    labels = _labels(y)
    check_consistent_length(predicted, labels, weights)
    if not (known := (labels == labels) & (labels != np.array(None))).any():
        raise InputError("No row has a label, so there is nothing to score.")
    weights = np.ones(len(labels)) if weights is None else np.asarray(weights, float)
    return predicted[known], labels[known], weights[known]


def _named_classes(given: Mapping[str, Any], target: Target, classes: NDArray[Any] | None) -> dict[str, Any]:
    """The settings that name classes. As in scikit-learn, any equal object names one, such as 1 for `True`."""
    own: dict[Any, Label] = {} if classes is None else dict(zip(classes, target.classes or (), strict=True))
    settings: dict[str, Any] = {}
    if isinstance(weights := given.get("class_weight"), Mapping):
        settings["class_weight"] = {own.get(label, label): weight for label, weight in weights.items()}
    if isinstance(label := given.get("positive_class"), Hashable):
        settings["positive_class"] = own.get(label, label)
    return settings


def _with_given_labels(target: Target, cells: Cells, y: NDArray[Any]) -> tuple[Target, NDArray[Any]]:
    """Each class's commonest label as the object that it was, such as an interval, with the classes in their order."""
    assert target.classes is not None
    rows_alike = cells.by_row(cells.counts())
    labels = y[[np.where(target.y == number, rows_alike, 0).argmax() for number in range(len(target.classes))]]
    try:
        order = np.argsort(labels)
    except TypeError:  # labels of several types have no order of their own
        return target, labels
    numbers = np.append(np.argsort(order), np.nan)[np.nan_to_num(target.y, nan=-1).astype(int)]
    return replace(target, y=numbers, written=numbers, classes=tuple(target.classes[at] for at in order)), labels[order]


def _checked_array(X: Any) -> Any:
    if hasattr(X, "columns"):
        X = frame_from(X).to_numpy()
    elif isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, object)  # numpy would turn the numbers among the text into text
    array = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    return sparse.csr_array(array) if sparse.issparse(array) else array


def _training_rows(X: Any) -> tuple[TrainingRows, TableInfo]:
    if _is_named(X):
        sheet = sheet_from(X)
    else:
        array = _checked_array(X)
        names = place_names(array.shape[1])
        if array.dtype.kind in "biuf":
            rows = ArrayRows(array, names)
            return rows, TableInfo(rows=len(rows), columns=rows.describe())
        sheet = sheet_of(names, [series_of(list(column)) for column in array.T])
    if sheet.frame.is_empty():
        raise InputError("X has no rows or no columns.")
    table = Table.of(sheet)
    return FrameRows(table.cells, table.info.rows, table.info.decimal), table.info
