"""Statements about a table's faults, each of which a person can judge in one go."""

from typing import Literal

from pydantic import BaseModel, Field

from chowline_schemas.rules import Rules

FindingKind = Literal[
    "broken_cell",
    "missing_code",
    "wrong_unit",
    "swapped_columns",
    "stuck_value",
    "unlikely_cell",
    "misspelt_level",
    "bad_source",
    "copies",
    "conflicting_copies",
    "backdoor",
    "leak",
    "wrong_label",
    "planted_group",
    "disputed_group",
    "outlier",
    "broken_rule",
]
Treatment = Literal["repaired", "set_aside", "disputed", "noted"]


class Series(BaseModel):
    """Some points of a plot."""

    name: str
    suspect: bool = Field(description="Whether these are the finding's own rows.")
    x: list[float] | list[str]
    y: list[float]


class Plot(BaseModel):
    """A small picture of the evidence."""

    kind: Literal["histogram", "bars", "scatter"] = Field(
        description="A histogram's `x` holds the edges of its bins, which every series shares. Bars have named `x`."
    )
    x_axis: str
    y_axis: str
    log_x: bool = False
    series: list[Series]


class ClassCount(BaseModel):
    """How much of one class a finding covers."""

    label: str
    rows: int
    share: float = Field(description="Of the class's rows.")


class Finding(BaseModel):
    """One statement about the table."""

    id: str = Field(description="The same fault has the same id in later versions and tables.")
    kind: FindingKind
    text: str = Field(description="What was found, and in how many rows.")
    rows: int = Field(description="How many rows it covers.")
    columns: list[str]
    treatment: Treatment = Field(
        description="`repaired` rows were learned from with the repair, `set_aside` rows were not, and `disputed` and "
        "`noted` rows were learned from as they are."
    )
    action: str = Field(description="What was done, in words.")
    evidence: str = Field(description="Why it is believed, in words.")
    repairable: bool = Field(description="Whether a review can decide `repair`.")
    rules: Rules = Field(default=[], description="What would treat later rows alike. `repair` states them.")
    by_class: list[ClassCount] | None = Field(description="Null for regression.")
    plot: Plot | None = None
