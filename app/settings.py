"""The server's settings. Each is read from a `FEWLABEL_*` variable."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.geometry.inputs import (
    IMAGE_MODEL,
    MULTILINGUAL_MODEL,
    SECOND_TEXT_MODEL,
    TEXT_MODEL,
    Offered,
)
from app.limits import Limits


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="FEWLABEL_", env_ignore_empty=True)

    data_dir: Path = Path("fewlabel-data")
    database_url: str | None = None
    admin_token: SecretStr | None = None
    root_path: str = ""
    text_model: str = TEXT_MODEL
    second_text_model: str = SECOND_TEXT_MODEL
    multilingual_model: str = MULTILINGUAL_MODEL
    image_model: str = IMAGE_MODEL
    image_side: int | None = Field(None, ge=56, le=518)
    extra_views: Literal["auto", "all", "none"] = "auto"
    dask_scheduler: str | None = None
    lease_seconds: PositiveFloat = 300
    idle_seconds: PositiveFloat = 600
    resident_pools: PositiveInt = 8
    preparation_workers: PositiveInt = 2
    max_json_bytes: PositiveInt = 8 * 2**20
    max_requests_per_second: PositiveInt = 1_000
    max_failed_logins_per_minute: PositiveInt = 10
    log_format: Literal["text", "json"] = "text"
    log_requests: bool = False

    @field_validator("root_path")
    @classmethod
    def _one_leading_slash(cls, path: str) -> str:
        return f"/{path.strip('/')}".rstrip("/")

    @property
    def database(self) -> str | Path:
        return self.database_url or self.data_dir.resolve() / "fewlabel.db"

    @property
    def offered(self) -> Offered:
        return Offered(**self.model_dump(include=set(vars(Offered()))))

    @property
    def limits(self) -> Limits:
        """The limits on files alone, to hand to code that should see no secret."""
        return Limits(**self.model_dump(include=set(Limits.model_fields)))
