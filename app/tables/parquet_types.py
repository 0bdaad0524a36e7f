"""The type that each of a table's columns gets in Parquet.

Cells are stored as text. A column gets another type only if that holds every one of its cells.
"""

import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

from app.tables import kinds
from app.tables.export_formats import file_rows
from app.tables.numerals import read_number
from app.tables.table import LITERAL, STRING, Block, Table

# A number with a leading zero is a code.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,19})(?:[.,][0-9]{1,30})?(?:[eE][-+]?[0-9]{1,3})?|-?inf")
_SAFE_LENGTH = 16  # A double holds any 15 digits.
_TYPED_FORMATS = ("json", "jsonl", "parquet", "xlsx", "xls", "ods")
# What a cell can be. A long whole number would lose its last digits among fractions.
_TEXT, _TRUTH, _WHOLE, _LONG, _FRACTION, _LIST = (
    "text",
    "truth",
    "whole",
    "long",
    "fraction",
    "list",
)
_SCALARS = (
    ({_WHOLE, _LONG}, pa.int64()),
    ({_WHOLE, _FRACTION}, pa.float64()),
    ({_TRUTH}, pa.bool_()),
)


def column_types(table: Table, blocks: Iterable[Block]) -> list[Any]:
    """For the file's own columns. It may read all of the blocks."""
    own = table.file_columns
    columns = [
        _Column(kinds.content_kind(table.columns[at], table.profiles[at]) == "numeric")
        for at in own
    ]
    for block in blocks:
        if is_one_matrix(table, block):
            return [pa.from_numpy_dtype(block.matrix().dtype)] * len(own)
        for column, typed in zip(columns, typed_columns(table, block), strict=True):
            column.see(*typed)
    return [column.type(table.format in _TYPED_FORMATS) for column in columns]


def is_one_matrix(table: Table, block: Block) -> bool:
    """Whether the block is of an array that is the whole table, and so has the columns' type."""
    return block.is_matrix and len(table.parts) == 1 and block.matrix().itemsize <= 8


def typed_columns(table: Table, block: Block) -> Iterable[tuple[Sequence[str], Sequence[str]]]:
    """The cells of each of the file's own columns, with their type letters."""
    rows, types = file_rows(table, block)
    strings = STRING * len(table.file_columns)
    letters = [row or strings for row in types or [""] * len(rows)]
    return zip(zip(*rows, strict=True), zip(*letters, strict=True), strict=True)


def values_of(cells: Sequence[str], letters: Sequence[str], kind: Any, comma: bool) -> list[Any]:
    """The cells as values of their column's type."""
    if pa.types.is_string(kind):
        pairs = zip(cells, letters, strict=True)
        return [cell if letter in (STRING, LITERAL) else None for cell, letter in pairs]
    if pa.types.is_floating(kind):
        pairs = zip(cells, letters, strict=True)
        return [_fraction(cell, comma and it == STRING) if cell else None for cell, it in pairs]
    read = int if pa.types.is_integer(kind) else json.loads
    return [read(cell) if cell else None for cell in cells]


def _fraction(cell: str, comma: bool) -> float:
    is_plain = cell.endswith("inf") or not (comma or "," in cell)
    return float(cell) if is_plain else read_number(cell, comma)


class _Column:
    def __init__(self, is_numeric: bool) -> None:
        self.is_numeric, self.has_literals = is_numeric, False
        self.found: set[str] = set()
        self.items: set[str] = set()  # what its lists hold

    def see(self, cells: Sequence[str], letters: Sequence[str]) -> None:
        if _TEXT in self.found:
            return
        for cell, letter in set(zip(cells, letters, strict=True)):
            if letter == LITERAL:
                self.has_literals = True
                self.found.add(self._literal(cell))
            elif cell:
                self.found.add(_number(cell) if self.is_numeric else _TEXT)

    def _literal(self, cell: str) -> str:
        if not cell.startswith("["):
            return _TRUTH if cell in ("true", "false") else _number(cell)
        for item in json.loads(cell, parse_int=_Spelled, parse_float=_Spelled):
            if isinstance(item, list | dict):
                return _TEXT
            if isinstance(item, _Spelled):
                if (kind := _number(item)) == _TEXT:
                    return _TEXT
                self.items.add(kind)
            elif item is not None:
                self.items.add(_TEXT if isinstance(item, str) else _TRUTH)
        return _LIST

    def type(self, is_typed_file: bool) -> Any:
        """Where a file has types of its own, a column of strings was meant to be one."""
        if self.found == {_LIST}:
            item = pa.string() if self.items <= {_TEXT} else _scalar(self.items)
            return pa.string() if item is None else pa.list_(item)
        if not self.found or (is_typed_file and not self.has_literals):
            return pa.string()
        return _scalar(self.found) or pa.string()


class _Spelled(str):
    """A number in a list, as it was written."""

    __slots__ = ()


def _scalar(found: set[str]) -> Any:
    return next((kind for held, kind in _SCALARS if found <= held), None)


def _number(cell: str) -> str:
    if not _NUMBER.fullmatch(cell):
        return _TEXT
    if cell.lstrip("-").isdigit():
        size = abs(int(cell))
        return _WHOLE if size <= 2**53 else _LONG if size < 2**63 else _TEXT
    if len(cell) <= _SAFE_LENGTH and "e" not in cell.lower():
        return _FRACTION
    # More digits are fine where they spell a double, as those of numpy's savetxt do.
    value = float(cell := cell.replace(",", "."))
    if repr(value) == cell:
        return _FRACTION
    exact = Decimal(cell)
    digits = len(exact.normalize().as_tuple().digits)
    is_held = exact in (Decimal(repr(value)), Decimal(f"{value:.{digits - 1}e}"))
    return _FRACTION if is_held else _TEXT
