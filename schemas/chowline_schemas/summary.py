"""What a model says about itself."""

from typing import Literal

from pydantic import BaseModel, Field

from chowline_schemas.chow import ChowReport, FilterRound
from chowline_schemas.evaluation import LOSS_METRICS, Evaluation, LossMetric
from chowline_schemas.learning import Task
from chowline_schemas.report import ReasonKind, ReviewGain
from chowline_schemas.tables import ColumnInfo, Label, TargetName


class Comparison(BaseModel):
    """Two fits measured on the same held-out rows, by the metrics of an `Evaluation`."""

    rows: int
    robust: dict[str, float] = Field(description="This model's figures.")
    plain: dict[str, float] = Field(description="The figures of the same kind of fit with no filter.")


class Metrics(BaseModel):
    """Figures from rows that the measured fit did not see."""

    all_rows: Comparison = Field(description="Includes flagged rows, so corrupted labels count against both fits.")
    trusted_rows: Comparison = Field(description="Leaves out flagged rows, which flatters the fit that chose them.")
    held_out: Evaluation | None = Field(default=None, description="This model in full, on the rows not flagged.")
    text: str | None = Field(default=None, description="How it compares with the plain fit on those rows, in words.")
    test: Evaluation | None = Field(default=None, description="On the test table, if the model's name has one.")


class ModelSummary(BaseModel):
    """A model's description, without its parameters."""

    target: TargetName
    task: Task | Literal["audit"] = Field(description="An `audit` has no target, and predicts nothing.")
    hypothesis: str = Field(description="What was fitted: a hypothesis's name, or `blend`.")
    loss: str
    predicts: Literal["class", "mean", "median"]
    choice: str = Field(description="What was chosen and why.")
    classes: list[Label] | None = Field(description="The labels as written; null for regression.")
    columns: list[ColumnInfo] = Field(description="The columns that a prediction needs, in order.")
    rows: int = Field(description="How many rows the table has.")
    flagged: int
    reasons: dict[ReasonKind, int] = Field(description="How many rows were flagged for each kind of reason.")
    corrupted_share: float = Field(description="The estimated share of corrupted rows among those trained on.")
    review: ReviewGain | None = Field(default=None, description="What checked rows taught; null if there are none.")
    metrics: Metrics | None = Field(description="Null where the rows are too few to hold any out.")
    rounds: list[FilterRound] = Field(description="The spectral filter's rounds, under a stated `distribution`.")
    chow: ChowReport | None = None
    coefficients: dict[str, float | list[float]] | None = Field(
        default=None,
        description="A linear model's weights in the columns' own units: on the value, on the second class's "
        "log-odds, or on each of many classes' logits.",
    )
    intercept: float | list[float] | None = None
    positive_class: Label | None = Field(
        default=None,
        description="The class that `threshold`, recall and average precision are about. If none was chosen, they are "
        "about the second of two.",
    )
    threshold: float | None = Field(
        default=None, description="If set, the least probability at which the positive class is predicted."
    )
    caution: str | None = Field(
        default=None, description="Set if the model is no better than a constant guess. It is also the first warning."
    )
    warnings: list[str]

    @property
    def loss_metric(self) -> LossMetric:
        """The metric that the model's loss minimises."""
        return LOSS_METRICS[self.predicts]

    @property
    def positive_place(self) -> int | None:
        """Where in `classes` the positive class is, whether chosen or the second of two."""
        classes = self.classes or []
        if self.positive_class is None:
            return 1 if len(classes) == 2 else None
        return classes.index(self.positive_class)


class Histogram(BaseModel):
    """How many unflagged (`trusted`) and flagged rows have a suspicion between each two edges."""

    edges: list[float]
    trusted: list[int]
    flagged: list[int]


class Point(BaseModel):
    """One row in the picture."""

    row: int
    x: float
    y: float
    flagged: bool
    kind: ReasonKind | None
    label: Label


class Picture(BaseModel):
    """A sample of rows on a plane. Flagged rows are over-sampled."""

    x_axis: str = Field(description="What the horizontal axis shows.")
    y_axis: str
    points: list[Point]


class Insights(BaseModel):
    """Material for charts."""

    suspicion: Histogram
    importance: dict[str, float] = Field(
        description="Each column's share of the change in the model's scores when columns are shuffled, largest first."
    )
    picture: Picture


class ModelIdentity(BaseModel):
    """Which version gave an answer."""

    id: str
    name: str
    version: int


class Predictions(BaseModel):
    """A model's answer for a batch of rows."""

    predictions: list[Label]
    classes: list[Label] | None = Field(description="Null for regression.")
    probabilities: list[list[float]] | None = Field(description="Rows × classes; null for regression.")
    warnings: list[str]
    model: ModelIdentity | None = None
    contributions: list[dict[str, float]] | None = Field(
        default=None,
        description="With `explain`: for each row, each column's part of the value, or of the predicted class's "
        "log-odds.",
    )
    baseline: list[float] | None = Field(default=None, description="With `explain`: what the parts are added to.")
    intervals: list[tuple[float, float]] | None = Field(
        default=None, description="With `interval`, for numbers: each row's low and high ends."
    )
    sets: list[list[Label]] | None = Field(
        default=None, description="With `interval`, for classes: each row's plausible labels, the likeliest first."
    )
