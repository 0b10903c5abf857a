"""What a filter reports about its own work."""

from pydantic import BaseModel, Field


class FilterRound(BaseModel):
    """One round of the spectral filter."""

    eigenvalue: float = Field(description="The largest excess variance over what clean data should have.")
    threshold: float | None = Field(description="Rows scoring above this were removed; null if the filter stopped.")
    removed: int = Field(description="How many rows the round removed.")


class ChowReport(BaseModel):
    """Robust estimates of E[y·m(x)], with the second class as +1."""

    monomials: list[str] = Field(description="Plain monomials, the constant first.")
    values: list[float]
