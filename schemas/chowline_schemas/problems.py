"""The body of an error answer."""

from pydantic import BaseModel, Field


class ProblemDetails(BaseModel):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Content"])
    status: int = Field(examples=[422])
    detail: str = Field(description="The cause, with the row and column where there is one.")
