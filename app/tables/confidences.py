"""A model's confidence in its labels, which a file gives from 0 to 1 or as a percentage."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from app.arrays import Bools, Floats
from app.errors import Invalid
from app.tables.conventions import parts_of
from app.tables.known_labels import listed_labels
from app.tables.numerals import is_gap, plain_numbers, readings
from app.tables.predicted_labels import example_of
from app.tables.table import Block, Table
from app.tables.wording import quoted

# Sums of floats end a little above 1.
_ONE = 1.0001
# Numbers that never pass this are likelier marks out of 5, 10 or 20, or logits, than percentages.
_HIGHEST_MARK = 20
_NO_NUMBER = -1.0

CURE = "Write each confidence from 0 to 1, as in 0.87, or as a percentage, as in 87%."


@dataclass(frozen=True)
class Confidences:
    values: Floats  # from 0 to 1, and NaN for a gap
    unread: int = 0  # how many of the gaps are cells that do not fit their file's scale
    example: str | None = None  # the first such cell


def column_confidences(
    blocks: Callable[[], Iterable[Block]], table: Table, column: int
) -> Confidences:
    """Each of the table's files has its own scale. One whose cells mostly fit none is refused."""
    numbers, has_sign = np.concatenate([_numbers(block.column(column)) for block in blocks()], 1)
    values = np.empty(table.rows, np.float32)
    unread = ~np.isnan(numbers)
    starts = [part.start for part in parts_of(table)]
    for file in map(slice, starts, [*starts[1:], table.rows]):
        filled = unread[file].sum()
        values[file] = _shares(numbers[file], has_sign[file] == 1)
        unread[file] &= np.isnan(values[file])
        if 2 * unread[file].sum() > filled:
            row = file.start + int(unread[file].argmax())
            raise Invalid(
                f"The column {quoted(table.columns[column])} does not hold confidences: data row "
                f"{row + 1:,} has {quoted(_cell(blocks(), row, column))}. {CURE}"
            )
    if not unread.any():
        return Confidences(values)
    first = _cell(blocks(), int(unread.argmax()), column)
    return Confidences(values, int(unread.sum()), example_of(first))


def _shares(numbers: Floats, has_sign: Bools) -> Floats:
    """One file's numbers from 0 to 1, and NaN for those that do not fit the scale of most."""
    small, large = (numbers > 0) & (numbers <= _ONE), (numbers > _ONE) & (numbers <= 100 * _ONE)
    bare = ~has_sign
    are_percentages = (large & bare).sum() > (small & bare).sum() and (
        numbers[large].max() > _HIGHEST_MARK
    )
    # Among percentages, a bare 0.9 could be meant either way.
    fits = (numbers == 0) | np.where(bare, large if are_percentages else small, small | large)
    shares = np.where(bare & (not are_percentages), numbers, numbers / 100)
    return np.where(fits, np.minimum(shares, 1), np.nan)


def _numbers(cells: Sequence[str]) -> Floats:
    """Two lines: each cell's number, and whether it has a percent sign."""
    if (plain := plain_numbers(cells)) is not None:
        return np.stack([plain, np.zeros(len(cells))])
    known = {cell: (_number(cell), "%" in cell or "％" in cell) for cell in set(cells)}
    return np.array([known[cell] for cell in cells], np.float64).T


def _number(cell: str) -> float:
    items = listed_labels(cell) or [""]
    if len(items) > 1:
        return _NO_NUMBER
    if not items[0].strip() or is_gap(items[0]):
        return math.nan
    # No confidence has thousands, so the mark in 87,500 sets off decimals.
    return min((each for each in readings(items[0]) if each is not None), default=_NO_NUMBER)


def _cell(blocks: Iterable[Block], row: int, column: int) -> str:
    for block in blocks:
        if row < block.count:
            return block.column(column)[row]
        row -= block.count
    raise IndexError(row)
