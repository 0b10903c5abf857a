"""What to learn: each setting, its default and its meaning."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

Task = Literal["classification", "regression"]
HypothesisName = Literal["auto", "linear", "polynomial", "intersection", "trees", "network"]
LossName = Literal["auto", "logistic", "squared", "huber"]
Threat = Literal["accidents", "adversary"]
Labels = Literal["outcomes", "annotations"]
Distribution = Literal["unknown", "gaussian", "hypercube", "log_concave"]


class LearningSpec(BaseModel):
    """The settings that a job and the estimators have in common."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    hypothesis: HypothesisName = Field(
        default="auto", description="The kind of model. `auto` blends the kinds that validate best on unflagged rows."
    )
    degree: int = Field(default=2, ge=1, le=6, description="The degree of a `polynomial`.")
    halfspaces: int = Field(default=2, ge=1, le=8, description="How many halfspaces an `intersection` has.")
    loss: LossName = Field(
        default="auto",
        description="`logistic` for classes; `squared` (predicts the mean) or `huber` (near the median) for numbers. "
        "For numbers, `auto` predicts the mean.",
    )
    huber_threshold: FiniteFloat = Field(
        default=1.345, gt=0, description="Where the Huber loss turns linear, in robust deviations of the residuals."
    )
    distribution: Distribution = Field(
        default="unknown",
        description="The law of the clean features, if known. It has mean 0 and identity covariance unless `mean` "
        "and `covariance` are given.",
    )
    mean: list[FiniteFloat] | None = Field(default=None, description="The stated distribution's mean, by column.")
    covariance: list[list[FiniteFloat]] | None = Field(
        default=None, description="The stated distribution's covariance matrix."
    )
    moments: list[list[FiniteFloat]] | None = Field(
        default=None,
        description="For a `polynomial` under `log_concave`: E[m(x)·m(x)ᵀ], where m lists the monomials up to "
        "`degree` (1, x0, x1, x0^2, x0*x1, x1^2, ...). It takes the place of `mean` and `covariance`.",
    )
    filter: bool = Field(
        default=True,
        description="`false` flags no row, though far values stay bounded. With a stated `hypothesis`, it is the "
        "textbook fit of every value as it is.",
    )
    threat: Threat = Field(
        default="accidents",
        description="What becomes of a group of ordinary rows that agree with each other and contradict the rest. "
        "`accidents` keeps it, and reports it as disputed; `adversary` sets it aside.",
    )
    labels: Labels = Field(
        default="outcomes",
        description="`outcomes` are what happened, which can honestly surprise. `annotations` are someone's judgement "
        "of a question with one right answer, so a label that the other rows clearly contradict is wrong.",
    )
    noise_rate: float | None = Field(
        default=None, ge=0, lt=0.5, description="An upper bound on the corrupted share: no more rows are flagged."
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="The same data, settings and seed give the same model.")

    @property
    def is_textbook(self) -> bool:
        """Whether the fit is the one that any library would give: no filter, no penalty, and reference levels."""
        return not self.filter and (self.hypothesis != "auto" or self.distribution != "unknown")

    @property
    def sets_groups_aside(self) -> bool:
        """A rigid hypothesis says what the truth looks like, so a group that contradicts it cannot be true."""
        return self.threat == "adversary" or self.hypothesis in ("linear", "polynomial", "intersection")

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.distribution == "unknown":
            if self.mean is not None or self.covariance is not None:
                raise ValueError("`mean` and `covariance` describe a stated `distribution`, but it is `unknown`")
        elif self.hypothesis in ("trees", "network"):
            raise ValueError(f"a stated `distribution` cannot be used with the `{self.hypothesis}` hypothesis")
        if self.moments is not None:
            if self.distribution != "log_concave":
                raise ValueError("`moments` is only for the `log_concave` distribution")
            if self.mean is not None or self.covariance is not None:
                raise ValueError("`moments` already holds the mean and the covariance; leave those two out")
        if self.loss in ("squared", "huber") and (self.hypothesis == "intersection" or self.distribution != "unknown"):
            raise ValueError(f"`{self.loss}` loss is for regression; an intersection or a stated distribution is not")
        return self
