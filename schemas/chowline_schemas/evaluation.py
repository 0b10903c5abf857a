"""How well a model does on labelled rows, alone and beside another version."""

from typing import Literal

from pydantic import BaseModel, Field

from chowline_schemas.tables import Label


class MetricDefinition(BaseModel):
    """The words for one metric, which every interface uses."""

    title: str
    meaning: str
    best: Literal["low", "high", "one"]
    percent: bool = Field(default=False, description="Whether it is written as a percentage.")


METRICS = {
    "error": MetricDefinition(
        title="Error", meaning="The share of rows given a wrong class.", best="low", percent=True
    ),
    "balanced_error": MetricDefinition(
        title="Balanced error", meaning="The error if every class were equally common.", best="low", percent=True
    ),
    "log_loss": MetricDefinition(
        title="Log loss", meaning="Minus the mean log of the probability given to the right class.", best="low"
    ),
    "auc": MetricDefinition(
        title="AUC", meaning="The chance that a row of a class is ranked above a row outside it.", best="high"
    ),
    "average_precision": MetricDefinition(
        title="Average precision", meaning="Precision, averaged over every level of recall.", best="high"
    ),
    "rmse": MetricDefinition(title="RMSE", meaning="The root of the mean squared error.", best="low"),
    "mae": MetricDefinition(title="MAE", meaning="The mean absolute error.", best="low"),
    "r2": MetricDefinition(title="R²", meaning="The share of the target's variance that is explained.", best="high"),
    "total_ratio": MetricDefinition(
        title="Ratio of totals", meaning="The sum of the predictions over the sum of the labels.", best="one"
    ),
}

LossMetric = Literal["log_loss", "rmse", "mae"]
LOSS_METRICS: dict[str, LossMetric] = {"class": "log_loss", "mean": "rmse", "median": "mae"}  # by what is predicted


class ClassFigures(BaseModel):
    """How well one class is found."""

    label: Label
    rows: int
    precision: float | None = Field(description="Of the rows given this class, the share that have it; null if none.")
    recall: float | None = Field(description="Of the rows that have this class, the share given it; null if none.")
    average_precision: float | None = Field(default=None, description="Of this class against the rest.")


class CalibrationPoint(BaseModel):
    """Rows with similar predictions."""

    predicted: float = Field(
        description="Their mean prediction: the value, the positive one of two classes' probability, or that of the "
        "predicted one of many."
    )
    observed: float = Field(description="Their mean label, or how often that class was the right one.")
    rows: int


class ThresholdPoint(BaseModel):
    """The result of predicting one class wherever its probability is at least `threshold`."""

    threshold: float
    precision: float
    recall: float


class Evaluation(BaseModel):
    """A model's figures on some labelled rows."""

    rows: int = Field(description="How many rows have a label.")
    metrics: dict[str, float] = Field(
        description="For classes, `error`, `balanced_error`, `log_loss`, `auc` and `average_precision`. For numbers, "
        "`rmse`, `mae`, `r2` and `total_ratio`. One that the rows do not define is left out."
    )
    by_class: list[ClassFigures] | None = Field(default=None, description="In the order of the model's `classes`.")
    confusion: list[list[int]] | None = Field(
        default=None, description="Counts of rows, by label and then by prediction. Null past 50 classes."
    )
    calibration: list[CalibrationPoint] = []
    positive_class: Label | None = Field(
        default=None,
        description="The class that `average_precision` and `precision_recall` are about. If null, it is the second "
        "of two; of more, `average_precision` is the mean.",
    )
    precision_recall: list[ThresholdPoint] | None = Field(default=None, description="For that class, by threshold.")
    other_precision_recall: list[ThresholdPoint] | None = Field(
        default=None, description="The same for the other of two classes, by a threshold on its own probability."
    )
    threshold: float | None = Field(
        default=None, description="The positive class's, at which errors were counted; null if none is recorded."
    )
    weighted: bool | None = Field(default=None, description="Whether rows counted unequally; null if not recorded.")
    warnings: list[str] = []


class PairedTest(BaseModel):
    """Two versions' losses on the same rows."""

    verdict: Literal["better", "worse", "same"] = Field(description="`same` where the difference may be noise.")
    text: str = Field(description="The verdict and its grounds, in words.")
    metric: LossMetric = Field(description="The loss that this version minimises.")
    p_value: float = Field(description="The chance of so large a difference, either way, between equal versions.")
    this: Evaluation
    other: Evaluation


class VersionComparison(BaseModel):
    """One version beside another."""

    changes: list[str] = Field(description="What differs in this version, in words.")
    dataset_id: str | None = Field(description="The table on which both were scored.")
    test: PairedTest | None = Field(description="Null where there is no test table.")
