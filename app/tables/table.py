"""What is kept of a file: its rows in blocks, its pictures, and a description of its columns."""

import io
import json
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, NonNegativeInt, field_validator

from app.arrays import Array

BLOCK_ROWS = 256
BLOCK_BYTES = 2**16
ANY_TABLE = "auto"

# What a cell of a typed file was, so that JSON Lines can give it back: one letter a cell.
STRING, LITERAL, NULL, ABSENT = "s", "l", "n", "-"

compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Block:
    """Consecutive rows, as stored.

    The payload of kind "text" is the JSON `{"rows": [[cell, ...], ...], "types": [letters, ...]}`,
    where `types` is empty if every cell is a string. That of kind "matrix" is a 2-d `.npy`.
    """

    kind: str
    count: int
    payload: bytes

    @classmethod
    def of_text(cls, rows: list[list[str]], types: list[str]) -> "Block":
        content = {"rows": rows, "types": types if any(types) else []}
        return cls("text", len(rows), compact_json(content).encode())

    @classmethod
    def of_matrix(cls, matrix: Array) -> "Block":
        buffer = io.BytesIO()
        np.save(buffer, np.ascontiguousarray(matrix), allow_pickle=False)
        return cls("matrix", len(matrix), buffer.getvalue())

    @property
    def is_matrix(self) -> bool:
        return self.kind == "matrix"

    def matrix(self) -> Array:
        matrix: Array = np.load(io.BytesIO(self.payload), allow_pickle=False)
        return matrix

    def rows(self, width: int) -> list[list[str]]:
        """The cells as text, padded to `width`, since later rows may have brought new columns."""
        return self.typed_rows(width)[0]

    def typed_rows(self, width: int) -> tuple[list[list[str]], list[str]]:
        """The rows, and their cells' type letters unless all are strings."""
        if self.is_matrix:
            rows = numbers_as_text(self.matrix())
            types = [LITERAL * len(rows[0])] * self.count
        else:
            content = json.loads(self.payload)
            rows, types = content["rows"], content["types"]
        return [row if len(row) == width else _fitted(row, width) for row in rows], types

    def row(self, index: int, width: int) -> list[str]:
        if self.is_matrix:
            return _fitted(numbers_as_text(self.matrix()[index : index + 1])[0], width)
        return _fitted(json.loads(self.payload)["rows"][index], width)

    def column(self, index: int) -> list[str]:
        if self.is_matrix:
            return ["".join(row) for row in numbers_as_text(self.matrix()[:, index : index + 1])]
        return [row[index] for row in self.rows(index + 1)]

    def matching(self, needle: str, width: int) -> list[int]:
        """The rows with a cell that contains `needle`, whatever its case and Unicode form."""
        needle = _folded(needle)
        if self.is_matrix:
            possible = not needle.strip("0123456789.e+-")
        else:
            possible = compact_json(needle)[1:-1] in _folded(self.payload.decode())
        if not possible:
            return []
        rows = enumerate(self.rows(width))
        return [index for index, row in rows if any(needle in _folded(cell) for cell in row)]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


def numbers_as_text(matrix: Array) -> list[list[str]]:
    """The shortest text that gives each number back at the matrix's own precision."""
    rows: list[list[str]] = matrix.astype(np.dtypes.StringDType()).tolist()
    return rows


def _fitted(row: list[str], width: int) -> list[str]:
    return row[:width] + [""] * (width - len(row))


@dataclass(frozen=True)
class Picture:
    """A JPEG, PNG or WebP file, upright. `row` counts from 0 in the uploaded file."""

    row: int
    media_type: str
    data: bytes


class ReadOptions(BaseModel):
    """Overrides of what would be detected. `header_row` counts from 1, and 0 means no header."""

    encoding: str | None = None
    delimiter: str | None = None
    header_row: NonNegativeInt | None = None
    image_table: str | None = None  # A table's path in a zip of images, or ANY_TABLE.

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            b"\xff".decode(name or "utf-8", errors="ignore")
        except (LookupError, ValueError):
            raise ValueError("use the name of a text encoding, such as utf-8 or cp1252") from None
        return name or None

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        if not given:
            return None
        named = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
        delimiter = named.get(given.lower(), given)
        if len(delimiter) != 1 or delimiter in '"\r\n\0':
            raise ValueError("use one character other than a quote, such as ; or the word tab")
        return delimiter


# Which of two readings a spelling allows. "1.5" and "1,5" settle the decimal mark, and "1,500"
# does not; "13/01/2024" and "01/13/2024" settle the order, and "01/02/2024" does not.
Clue = Literal["point", "comma", "open_point", "open_comma", "day", "month", "open_order"]


class Profile(BaseModel):
    """Counts over one column's cells, from which its kind is inferred."""

    filled: int = 0  # cells that are not blank
    gaps: int = 0  # of those, spellings of "no value", such as NA
    numbers: int = 0
    dates: int = 0
    serials: int = 0  # of the numbers, those that a spreadsheet could mean as dates
    codes: int = 0  # single tokens with a digit, such as A-17, 00123 or a UUID
    characters: int = 0
    spaces: int = 0
    fractional: bool = False
    low: float | None = None
    high: float | None = None
    # Counting stops at many values: there are `distinct` in the first `sampled` filled cells.
    distinct: int = 0
    sampled: int = 0
    common: list[str] = []
    gap_words: list[str] = []
    odd: str | None = None  # the first cell that is no number, date or gap
    clues: dict[Clue, str] = {}  # the first cell that gave each clue


class Part(BaseModel):
    """The conventions of one of a table's files. Columns are given by position."""

    start: int = 0  # the file's first row in the table
    decimal_comma: list[int] = []
    day_first: list[int] = []
    doubts: dict[int, str] = {}  # warnings about cells that have two readings
    class_names: dict[int, list[str]] = {}  # what 0, 1, 2 and so on stand for


def numbered_by_file(blocks: Iterable[Block], parts: Sequence[Part]) -> Iterator[tuple[int, Block]]:
    """Each of a table's blocks, with the number of the file that it came from."""
    starts, row = [part.start for part in parts[1:]], 0
    for block in blocks:
        yield bisect_right(starts, row), block
        row += block.count


class NestedField(BaseModel):
    """Describes a column that copies one field out of another column's JSON cells."""

    parent: int
    is_list: bool = False  # whether its path leads through a list, so that it has several values


class Table(BaseModel):
    """All that is known of a file, or of a pool's files together, besides the rows."""

    format: str
    columns: list[str]  # unique, unpadded and never empty
    headers: list[str]  # the same, as the file spelled them
    rows: int
    has_images: bool = False
    # If the images came with other columns, these are the ones that only name the images' files.
    picture_columns: list[int] = []
    detected: dict[str, str | int] = {}
    warnings: list[str] = []
    profiles: list[Profile]
    parts: list[Part] = []
    # The first release copied out no fields, so its pools go on without them.
    has_fields: bool = False
    fields: dict[int, NestedField] = {}
    gray_range: tuple[float, float] | None = None  # black and white in images of over 8 bits

    @property
    def has_only_images(self) -> bool:
        """Whether the pictures are all that can be learned from."""
        return self.has_images and not self.picture_columns

    @property
    def file_columns(self) -> list[int]:
        """The columns that the files themselves have, which are those of an export."""
        return [at for at in range(len(self.columns)) if at not in self.fields]
