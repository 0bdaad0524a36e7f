"""The server's settings. Each is read from a `FEWLABEL_*` variable."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.geometry.inputs import (
    IMAGE_MODEL,
    MULTILINGUAL_MODEL,
    SECOND_TEXT_MODEL,
    TEXT_MODEL,
    Offered,
)
from app.limits import Limits

_VISIBLE = re.compile(r"[!-~]+")


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(
        env_prefix="FEWLABEL_", env_ignore_empty=True, hide_input_in_errors=True
    )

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
    llm_url: SecretStr | None = None  # It may have a password in it.
    llm_model: str | None = None
    llm_key: SecretStr | None = None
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

    @field_validator("llm_url")
    @classmethod
    def _web_address(cls, given: SecretStr | None) -> SecretStr | None:
        if given is None:
            return None
        url = given.get_secret_value().strip()
        with suppress(ValueError):  # Its text would quote the address.
            parts = urlsplit(url)
            is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            if is_whole and _VISIBLE.fullmatch(url):
                return SecretStr(url)
        raise ValueError("it must be an address such as http://localhost:8080/v1")

    @field_validator("llm_key")
    @classmethod
    def _fit_for_a_header(cls, given: SecretStr | None, known: ValidationInfo) -> SecretStr | None:
        if given is None:
            return None
        if not _VISIBLE.fullmatch(key := given.get_secret_value().strip()):
            raise ValueError("it must be one word of ASCII characters")
        if (url := known.data.get("llm_url")) and "@" in urlsplit(url.get_secret_value()).netloc:
            raise ValueError("FEWLABEL_LLM_URL has a login in it, so leave out one of the two")
        return SecretStr(key)

    @property
    def database(self) -> str | Path:
        return self.database_url or self.data_dir.resolve() / "fewlabel.db"

    @property
    def scratch(self) -> Path:
        """The folder for temporary files. It is emptied at each start."""
        return self.data_dir / "fewlabel-scratch"

    @property
    def offered(self) -> Offered:
        return Offered(**self.model_dump(include=set(vars(Offered()))))

    @property
    def limits(self) -> Limits:
        """The limits on files alone, to hand to code that should see no secret."""
        return Limits(**self.model_dump(include=set(Limits.model_fields)))
