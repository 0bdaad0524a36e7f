"""A file being read: what every reader is given, and where it notes what it finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from app.errors import Invalid
from app.limits import Limits
from app.tables.table import Block, Picture, ReadOptions
from app.tables.wording import counted

# A row's place in the file (counted from 1), its cells, and their type letters ("" for strings).
Record: TypeAlias = tuple[int, list[str], str]


@dataclass
class Source:
    path: Path
    upload_bytes: int
    options: ReadOptions
    limits: Limits
    keep: Callable[[Block | Picture], None]
    expected: list[str]  # the pool's columns, if the file is to join one or to be labeled by one

    format: str = ""
    unit: str = "line"  # what a record's place counts
    headers: list[str] = field(default_factory=list)  # may grow while records are read
    detected: dict[str, str | int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    blank_rows: int = 0
    has_images: bool = False
    picture_columns: set[int] = field(default_factory=set)  # as in `Table`, by the file's columns
    gray_range: tuple[float, float] | None = None  # the pool's, or else set by the first deep image
    class_names: dict[int, list[str]] = field(default_factory=dict)  # by the file's own columns

    def place(self, number: int) -> str:
        return f"{self.unit.capitalize()} {number:,}"

    def refuse_options(self, *names: str) -> None:
        """An option that cannot take effect is refused, never ignored."""
        for name in names:
            if getattr(self.options, name) is not None:
                raise Invalid(f"The option {name} does not apply to {self.format}. Leave it out.")

    def check_rows(self, count: int) -> None:
        if count > self.limits.max_rows:
            raise self.limits.refusal("max_rows", "The file has too many rows")

    def check_columns(self, count: int) -> None:
        if count > self.limits.max_columns:
            raise self.limits.refusal("max_columns", f"The file has {counted(count, 'column')}")

    def check_unpacked(self, size: int) -> None:
        self.limits.check_unpacked(size, self.upload_bytes)

    def skip_blank_row(self) -> None:
        self.blank_rows += 1
        self.check_rows(self.blank_rows)

    def doubt_header(self, warning: str) -> None:
        self.detected["header_in_doubt"] = 1
        self.warnings.append(warning)

    def warn_once(self, topic: str, warning: str) -> None:
        """Warns of the first case, and counts them all under `topic` in what was detected."""
        if topic not in self.detected:
            self.warnings.append(warning)
        self.detected[topic] = int(self.detected.get(topic, 0)) + 1
