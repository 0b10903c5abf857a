"""Named keys, and what each may do."""

import re
from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field, field_validator

from chowline_schemas.jobs import ModelName

Role = Literal["predict", "review", "train", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)

KEY_NAME = r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}"


class Caller(BaseModel):
    """Who makes a request."""

    name: str
    role: Role = Field(
        description="Each includes the one before. `predict` also screens; `review` reads rows, findings and reports, "
        "and decides; `train` uploads, trains, pins and downloads models; `admin` deletes, and manages keys."
    )
    models: Annotated[list[ModelName], Field(min_length=1, max_length=1000)] | None = Field(
        default=None, description="The only model names that it may use. Unset, all of them."
    )

    def has_role(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


# Brackets keep these apart from any key's name.
SERVICE_KEY = Caller(name="(service key)", role="admin")
LOCAL = Caller(name="(local)", role="admin")


class KeyRequest(Caller, extra="forbid"):
    """A key to make."""

    name: str = Field(
        json_schema_extra={"pattern": f"^{KEY_NAME}$"},  # checked below, to refuse it in words
        description="Who or what will hold it: up to 64 letters, digits, `_`, `.`, `@` and `-`.",
        examples=["shop"],
    )

    @field_validator("name")
    @classmethod
    def _fits_a_header(cls, name: str) -> str:
        if not re.fullmatch(KEY_NAME, name):
            raise ValueError("use up to 64 letters, digits, `_`, `.`, `@` and `-`, and start with a letter or a digit")
        return name


class Key(Caller):
    """A key, without its secret."""

    by: str = Field(description="The name of the key that made it.")
    created_at: datetime


class NewKey(Key):
    """A key that has just been made."""

    key: str = Field(description="The secret to send as a bearer token. It is never shown again.")
