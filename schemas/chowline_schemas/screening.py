"""What a model's detectors say of new rows."""

from pydantic import BaseModel, Field

from chowline_schemas.findings import Finding
from chowline_schemas.report import ReasonKind

DEFAULT_TOLERANCE = 0.03  # a little above the 2% that an honest table may have flagged


class ScreenedRow(BaseModel):
    """The verdict on one new row."""

    row: int = Field(description="The data row, counted from 0.")
    suspicion: float = Field(description="From 0 to 1; higher means more likely to be corrupted.")
    flagged: bool
    kind: ReasonKind | None = Field(description="The kind of reason; null unless the row is flagged.")
    reason: str | None = Field(description="The reason in words, for a row that is flagged or in a finding.")
    columns: list[str] = Field(description="The columns whose cells are at fault.")


class Drift(BaseModel):
    """A column that is no longer what it was in training."""

    column: str
    text: str


class ScreeningVerdict(BaseModel):
    """The verdict on a batch as a whole."""

    passed: bool = Field(
        description="False if a column is refused or has drifted, or more than `tolerance` of the rows are flagged."
    )
    text: str = Field(description="The verdict and its grounds, in words.")
    rows: int
    flagged: int
    refused: list[str] = Field(
        default=[],
        description="The columns for which a prediction would be refused: missing, or with unreadable cells.",
    )
    drift: list[Drift] = Field(description="Only the columns that have shifted, the furthest first.")
    findings: list[Finding] = Field(description="The faults among these rows, the most consequential first.")
    warnings: list[str]


class ScreenedBatch(ScreeningVerdict):
    """The verdict on a batch, and on each of its rows."""

    items: list[ScreenedRow] = Field(
        description="One a row, in order, or those that `show`, `offset` and `limit` ask for."
    )
