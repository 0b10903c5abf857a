"""How the service is set up. Each field is read from the variable `CHOWLINE_` + its name in capitals."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ByteSize, Field, PlainValidator, SecretStr, TypeAdapter, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from chowline_schemas.tables import TableLimits

_NUMBER = r"\s*([0-9]*\.?[0-9]+)\s*"


@dataclass(frozen=True)
class Share:
    """Of the machine's memory, or of its container's."""

    percent: float


def _size(given: Any) -> ByteSize:
    # pydantic alone reads as much as it understands, so that `80%` is 80 bytes and `1,5GB` is 1.
    if not re.fullmatch(_NUMBER + r"([kmgt]i?b|b)?\s*", str(given), re.IGNORECASE):
        raise ValueError("give a size such as `500MB` or `2GiB`")
    if (size := TypeAdapter(ByteSize).validate_python(given)) < 1:
        raise ValueError("give a size of more than 0")
    return size


def _memory(given: Any) -> ByteSize | Share:
    if isinstance(given, Share):
        return given
    if not (share := re.fullmatch(_NUMBER + "%", str(given))):
        return _size(given)
    if not 0 < float(share[1]) <= 100:
        raise ValueError("give a share of more than 0% and at most 100%")
    return Share(float(share[1]))


Size = Annotated[ByteSize, PlainValidator(_size)]
Memory = Annotated[ByteSize | Share, PlainValidator(_memory)]


class Settings(BaseSettings):
    """Sizes take a unit, as in `500MB` or `2GiB`. Memory may also be a share, as in `80%`."""

    model_config = SettingsConfigDict(
        env_prefix="CHOWLINE_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    host: str = Field(default="127.0.0.1", description="The address to listen on. Any but loopback needs a key.")
    port: int = Field(default=8000, ge=0, le=65535, description="The port to listen on; 0 takes a free one.")
    api_key: SecretStr | None = Field(default=None, description="The key that clients send as a bearer token.")
    root_path: str = Field(
        default="", pattern=r"^(/[A-Za-z0-9_.~-]+)*/?$", description="The sub-path under which a proxy shows the API."
    )
    data_dir: Path = Field(default=Path("chowline-data"), description="Holds temporary files and the default store.")
    store_url: str | None = Field(default=None, description="`s3://bucket/prefix`, to keep the store there instead.")
    redis_url: SecretStr | None = Field(default=None, description="The queue's server. Unset, `serve` embeds one.")
    workers: int | None = Field(default=None, ge=0, description="How many workers `serve` starts: one a core, up to 4.")
    api_processes: int = Field(default=1, ge=1, description="How many processes `serve` answers requests with.")
    threads: int | None = Field(default=None, ge=1, description="Threads a job. Unset, running jobs share the cores.")

    memory: Annotated[Memory, NoDecode] = Field(default=Share(90), description="What the command may use in all.")
    work_memory: Size | None = Field(
        default=None, description="The part for tables and fits. Unset, all that the processes themselves leave."
    )
    max_upload_bytes: Size = Field(default=ByteSize(10 * 2**30), description="The largest uploaded file.")
    max_rows: int = TableLimits.model_fields["max_rows"]  # type: ignore[assignment]
    max_columns: int = TableLimits.model_fields["max_columns"]  # type: ignore[assignment]
    max_unpacked_bytes: Size = Field(default=ByteSize(64 * 2**30), description="The most that a file may unpack to.")
    max_predict_bytes: Size = Field(default=ByteSize(2 * 2**30), description="The largest prediction request.")
    max_predict_rows: int = Field(default=10_000_000, ge=1, description="The most rows in a prediction request.")
    max_request_bytes: Size = Field(default=ByteSize(16 * 2**20), description="The largest of any other request.")
    max_open_jobs: int = Field(default=10_000, ge=1, description="The most jobs queued or running at once.")
    max_job_seconds: float = Field(default=6 * 3600, gt=0, description="The longest that a job may run.")
    max_job_memory: Annotated[Memory | None, NoDecode] = Field(
        default=None, description="The most memory that a job may hold. Unset, as much as the budget allows."
    )
    max_attempts: int = Field(default=5, ge=1, description="How often a job may be cut off before it fails.")
    lease_seconds: float = Field(default=10, ge=1, description="How long a worker may be silent and keep its job.")

    text_models: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(), description="The hub names and folders that a job's `text_model` may be, with commas between them."
    )

    log_level: Literal["debug", "info", "warning", "error"] = Field(default="info", description="The least to log.")
    heartbeat_file: Path | None = Field(default=None, description="A file that a worker touches while it is alive.")

    @field_validator("port", mode="before")
    @classmethod
    def _not_a_service_link(cls, port: Any) -> Any:
        """A Kubernetes Service named `chowline` puts `CHOWLINE_PORT=tcp://...` into every pod."""
        return cls.model_fields["port"].default if str(port).startswith("tcp://") else port

    @field_validator("text_models", mode="before")
    @classmethod
    def _split(cls, names: Any) -> Any:
        return [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else names

    @property
    def upload_limits(self) -> TableLimits:
        return TableLimits(
            max_rows=self.max_rows, max_columns=self.max_columns, max_unpacked_bytes=self.max_unpacked_bytes
        )

    @property
    def predict_limits(self) -> TableLimits:
        return self.upload_limits.model_copy(update={"max_rows": self.max_predict_rows})
