"""What is known about a table's cells, as plain data that a person can read, write and keep in a repository."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, RootModel, TypeAdapter, model_validator

from chowline_schemas.omitted import Omitted
from chowline_schemas.tables import Label

MOST_RULES = 10_000

Status: TypeAlias = Literal["stated", "applied", "offered"]
Action: TypeAlias = Literal["blank", "set_aside"]
End: TypeAlias = int | FiniteFloat | str  # a number, or a date such as 2024-01-31
Values: TypeAlias = Annotated[list[Label], Field(min_length=1)]
Pair: TypeAlias = Annotated[list[str], Field(min_length=2, max_length=2)]
Span: TypeAlias = Annotated[list[FiniteFloat], Field(min_length=2, max_length=2)]


class _Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: str
    status: Status = Field(
        default="stated",
        description="`stated` by a person, or found and `applied`, or found and only `offered`. Of the rules that a "
        "request holds, only the stated ones count.",
    )
    by: Omitted[str] = Field(
        default=None, description="The name of the key that stated it, which the service fills in."
    )

    @property
    def names(self) -> list[str]:
        """The columns that it reads."""
        given = vars(self)
        return [*given.get("columns", ()), *filter(None, map(given.get, ("column", "total")))]

    @property
    def content(self) -> dict[str, Any]:
        """What it says, whoever said it."""
        return self.model_dump(exclude={"status", "by"})

    def with_status(self, status: Status) -> Self:
        return self.model_copy(update={"status": status})

    @model_validator(mode="after")
    def _columns_differ(self) -> Self:
        if len(set(self.names)) < len(self.names):
            raise ValueError("a rule names each of its columns once")
        return self


class Missing(_Rule):
    """These values are blanks."""

    kind: Literal["missing"] = "missing"
    column: str
    values: Values


class Range(_Rule):
    """Any number or date outside these ends is made blank."""

    kind: Literal["range"] = "range"
    column: str
    min: Omitted[End] = None
    max: Omitted[End] = None

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("a `range` needs a `min` or a `max`")
        return self


class Allowed(_Rule):
    """Any other value is made blank."""

    kind: Literal["allowed"] = "allowed"
    column: str
    values: Values


class Map(_Rule):
    """Each of these values is read as the one that it is paired with."""

    kind: Literal["map"] = "map"
    column: str
    values: dict[Label, Label] = Field(min_length=1)


class Scale(_Rule):
    """Numbers from `min` to `max` are in another unit, and are multiplied by `factor`."""

    kind: Literal["scale"] = "scale"
    column: str
    factor: FiniteFloat
    min: Omitted[FiniteFloat] = None
    max: Omitted[FiniteFloat] = None
    decimals: Omitted[Annotated[int, Field(ge=0, le=15)]] = Field(default=None, description="To round the result to.")

    @model_validator(mode="after")
    def _keeps_something(self) -> Self:
        if not self.factor:
            raise ValueError("`factor` cannot be 0")
        return self


class Swap(_Rule):
    """Where the first column's number is within `first` and the other's within `second`, the two change places."""

    kind: Literal["swap"] = "swap"
    columns: Pair
    first: Span
    second: Span


class Order(_Rule):
    """These numbers or dates do not decrease."""

    kind: Literal["order"] = "order"
    columns: list[str] = Field(min_length=2)
    action: Omitted[Action] = Field(default=None, description="Unset, a row that breaks the rule is only named.")


class Sum(_Rule):
    """These numbers add up to `total`."""

    kind: Literal["sum"] = "sum"
    columns: list[str] = Field(min_length=1)
    total: str
    tolerance: Omitted[Annotated[FiniteFloat, Field(ge=0)]] = Field(default=None, description="For rounded numbers.")
    action: Omitted[Action] = Field(default=None, description="Unset, a row that breaks the rule is only named.")


class Determines(_Rule):
    """One value of the first column goes with one of the second. The pairs are those that most training rows have."""

    kind: Literal["determines"] = "determines"
    columns: Pair


class Trigger(_Rule):
    """A row that has all of these values and words was planted. It is set aside, and flagged in screening."""

    kind: Literal["trigger"] = "trigger"
    values: dict[str, Label] = Field(default={}, exclude_if=lambda values: not values)
    words: dict[str, str] = Field(default={}, exclude_if=lambda words: not words)

    @property
    def names(self) -> list[str]:
        return [*self.values, *self.words]

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not self.names:
            raise ValueError("a `trigger` needs `values` or `words`")
        return self


Check: TypeAlias = Missing | Range | Allowed | Map | Scale | Swap | Order | Sum | Determines | Trigger


class Keep(_Rule):
    """No detector may change this column; or the cells that would break `rule`, which a person has rejected."""

    kind: Literal["keep"] = "keep"
    column: Omitted[str] = None
    rule: Omitted[Annotated[Check, Field(discriminator="kind")]] = None

    @property
    def names(self) -> list[str]:
        return self.rule.names if self.rule else super().names

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.column is None) == (self.rule is None):
            raise ValueError("a `keep` names either a `column` or a `rule`")
        return self


Rule: TypeAlias = Annotated[Check | Keep, Field(discriminator="kind")]
Rules: TypeAlias = Annotated[list[Rule], Field(max_length=MOST_RULES)]

RULES: TypeAdapter[list[Rule]] = TypeAdapter(Rules)


class RuleList(RootModel[Rules]):
    """A list of rules. It may also be sent as `{"rules": [...]}`."""

    root: Annotated[Rules, BeforeValidator(lambda body: body.get("rules", body) if isinstance(body, dict) else body)]
