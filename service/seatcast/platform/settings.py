"""What an operator can set, each as an environment variable that starts with `SEATCAST_`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

MEGABYTE = 2**20


def _comma_separated(value: Any) -> Any:
    return (
        [part.strip().rstrip("/") for part in value.split(",") if part.strip()]
        if isinstance(value, str)
        else value
    )


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SEATCAST_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("seatcast-data")
    database_url: SecretStr | None = None
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    root_path: Annotated[
        str, Field(pattern=r"^(/[\w.~-]+)*$"), BeforeValidator(lambda path: path.rstrip("/"))
    ] = ""
    cors_origins: Annotated[list[str], NoDecode, BeforeValidator(_comma_separated)] = []
    languages_dir: Path | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    max_json_bytes: int = Field(default=8 * MEGABYTE, gt=0)
    max_upload_bytes: int = Field(default=256 * MEGABYTE, gt=0)
    max_queued_jobs: int = Field(default=1000, gt=0)
    max_job_seconds: float = Field(default=3600, gt=0)
    reads_per_second: float = Field(default=5000, gt=0)
    writes_per_second: float = Field(default=100, gt=0)

    quick_jobs: int = Field(default=2, gt=0)
    long_jobs: int = Field(default=1, gt=0)
    warm_kernels: bool = True
    drain_seconds: float = Field(default=25, ge=0)
    worker_timeout_seconds: float = Field(default=10, ge=3)

    @property
    def languages(self) -> Path:
        """Where the operator's own catalogues are."""
        return self.languages_dir or self.data_dir / "languages"

    @property
    def kernel_cache(self) -> Path:
        return self.data_dir / "kernels"
