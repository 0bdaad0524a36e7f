"""Limits on users' input. Each is a setting: `max_rows` is `FEWLABEL_MAX_ROWS`."""

from pydantic import BaseModel, Field, PositiveInt

from app.errors import TooLarge

GIB = 2**30
# Up to this size a file may unpack at any ratio: small, regular files pack very well.
HARMLESS_BYTES = 2**27


class Limits(BaseModel):
    max_upload_bytes: PositiveInt = 4 * GIB
    max_unpacked_bytes: PositiveInt = 16 * GIB
    max_unpack_ratio: PositiveInt = 200
    max_rows: PositiveInt = 10_000_000
    max_columns: PositiveInt = 20_000
    max_cell_characters: PositiveInt = 1_000_000
    max_row_characters: PositiveInt = 32_000_000
    max_labels: PositiveInt = 5_000
    max_json_depth: int = Field(default=64, ge=1, le=150)  # deeper would pass Python's own limit
    max_image_pixels: PositiveInt = 120_000_000

    def refusal(self, limit: str, what: str) -> TooLarge:
        """The error for input past a limit: `refusal("max_rows", "The file has too many rows")`."""
        return TooLarge(
            f"{what}: the limit is {getattr(self, limit):,}. "
            f"Send less, or raise FEWLABEL_{limit.upper()} on the server."
        )

    def check_unpacked(self, unpacked_bytes: int, upload_bytes: int) -> None:
        if unpacked_bytes > self.max_unpacked_bytes:
            raise self.refusal("max_unpacked_bytes", "The file unpacks to too many bytes")
        if unpacked_bytes > max(HARMLESS_BYTES, self.max_unpack_ratio * upload_bytes):
            raise self.refusal("max_unpack_ratio", "The file unpacks to too many times its size")
