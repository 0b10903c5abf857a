"""A person's review of a model's rows and findings."""

from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from chowline_schemas.findings import Finding, FindingKind
from chowline_schemas.omitted import Omitted
from chowline_schemas.pages import Page
from chowline_schemas.report import ReportRow
from chowline_schemas.rules import Rules
from chowline_schemas.tables import Label

Cell: TypeAlias = Label | None


class Seen(BaseModel):
    """A finding as it stood when a person decided on it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: FindingKind
    text: str
    columns: list[str]
    rules: Rules = []
    rows: list[NonNegativeInt] = Field(description="Its rows, unless the decision states or rejects a rule.")
    repairs: dict[str, list[Cell]] = Field(default={}, description="For `repair`: by column, a cell for each row.")

    @model_validator(mode="after")
    def _repairs_fit_the_rows(self) -> Self:
        if any(len(cells) != len(self.rows) for cells in self.repairs.values()):
            raise ValueError("`repairs` needs one cell for each of `rows`")
        return self


class Decision(BaseModel):
    """What a person says of one row, of some of its cells, or of one finding."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    row: int | None = Field(default=None, ge=0, description="The data row, counted from 0.")
    finding: Omitted[str] = Field(default=None, description="A finding's id, in place of `row`.")
    action: Literal["trust", "drop", "relabel", "correct", "repair"] = Field(
        description="`trust` keeps a row, or a finding's rows, as they are, and `drop` leaves them out. `relabel` "
        "gives a row a new label, `correct` gives it new cells, and `repair` makes a finding's repair."
    )
    label: Label | None = Field(default=None, description="The new label, for `relabel`.")
    cells: Omitted[dict[str, Cell]] = Field(
        default=None, min_length=1, description="The new cells by column, for `correct`; null makes a cell blank."
    )
    rules: Omitted[Rules] = Field(
        default=None,
        description="For `repair`, the rules to state in place of the finding's own, as with other limits.",
    )
    seen: Omitted[Seen] = Field(
        default=None,
        description="What the finding held. The service keeps its own: it ignores any that is sent, and lists none.",
    )
    by: Omitted[str] = Field(default=None, description="The name of the key that made it, which the service fills in.")

    @model_validator(mode="after")
    def _fields_fit_the_action(self) -> Self:
        if (self.row is None) == (self.finding is None):
            raise ValueError("a decision names either a `row` or a `finding`")
        if self.action in (("repair",) if self.finding is None else ("relabel", "correct")):
            raise ValueError(f"`{self.action}` is for a `{'finding' if self.finding is None else 'row'}`")
        if (self.action == "relabel") != (self.label is not None):
            raise ValueError("`relabel` needs a `label`, and the other actions take none")
        if (self.action == "correct") != (self.cells is not None):
            raise ValueError("`correct` needs `cells`, and the other actions take none")
        if self.rules is not None and self.action != "repair":
            raise ValueError("only `repair` takes `rules`")
        return self


class ListedDecision(Decision):
    """A decision as the service listed it."""

    dataset_id: Omitted[str] = Field(default=None, description="Only an unmatched one has this.")


class RowPart(BaseModel):
    """One of the decisions on a row."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    row: NonNegativeInt
    column: str | None = Field(default=None, description="A corrected cell's column; unset, the row's verdict.")


class ReviewChange(BaseModel):
    """Decisions to add to a review, or to take back."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"decisions": [{"row": 7, "action": "relabel", "label": "no"}], "undo": [3]}]},
    )

    decisions: list[Decision] = Field(
        default=[], description="Each replaces any earlier verdict on its row or finding, or correction of its cells."
    )
    undo: list[NonNegativeInt | str | RowPart] = Field(
        default=[], description="What to take back first: all on a row, by its number; a finding, by its id; or a part."
    )
    withdraw: list[ListedDecision] = Field(
        default=[],
        exclude_if=lambda decisions: not decisions,
        description="Decisions to take back first, as they were listed, matched or not. If someone has replaced one "
        "since, the whole change is refused with 409.",
    )
    overwrite: bool = Field(default=True, description="If false, whatever is already decided is left as it is.")


class DecisionPage(Page[Decision]):
    """The decisions that apply to a model's table."""

    unmatched: int = Field(default=0, description="How many more the name has, which match no row of this table.")


class UnmatchedDecision(Decision):
    """A decision that is kept for other tables, since this one lacks its row, its column or its target."""

    dataset_id: str = Field(description="The table in which it was made, and whose rows `row` counts.")


class ReviewStatus(BaseModel):
    """A name's review, seen from one of its versions."""

    decisions: int = Field(description="How many apply to this version's table.")
    rows: int = Field(description="How many of its rows have one.")
    pending: int = Field(
        description="How many decisions and rules were made, changed or taken back since this version was trained."
    )
    unmatched: int = Field(description="How many more match no row of this table.")
    damaged: list[str] = Field(description="The review's files that cannot be read, whose decisions do not count.")
    revision: str = Field(description="Differs after each change by anyone.")


class ReviewedRow(ReportRow):
    """One row of the report, with what a reviewer needs."""

    decision: Decision | None = Field(default=None, description="The review's verdict on it, or else its correction.")
    corrections: dict[str, Cell] = Field(default={}, description="The review's new cells, by column.")
    finding_decisions: list[Decision] = Field(default=[], description="The review's verdicts on findings that hold it.")
    cells: dict[str, Any] | None = Field(default=None, description="The row as uploaded, if `cells=true` was sent.")


class ReviewedFinding(Finding):
    """One finding, with what a reviewer said of it."""

    decision: Decision | None = Field(default=None, description="The review's verdict on it so far.")


class Retraining(BaseModel):
    """The table for a name's next version."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, json_schema_extra={"examples": [{"dataset_id": "ds_0194f3c2a7b1e5d08c4f7a21"}]}
    )

    dataset_id: str | None = Field(default=None, description="Another table; unset, this version's own.")
    append: bool = Field(default=False, description="Whether to train on this version's rows followed by that table's.")
    rules: Rules = Field(default=[], description="Rules to add to the name's, as a job's are.")
    only_if_current: bool = Field(
        default=False,
        description="Whether to refuse with 409 if the name's newest version, or an open job, has a table that this "
        "retrain would leave out.",
    )

    @model_validator(mode="after")
    def _append_names_a_table(self) -> Self:
        if self.append and self.dataset_id is None:
            raise ValueError("`append` needs a `dataset_id`")
        return self
