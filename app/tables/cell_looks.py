"""What a cell looks like, for telling headers and titles from data."""

from collections.abc import Sequence

from app.tables import dates, numerals


def is_value(cell: str) -> bool:
    """Whether the cell is a number or a date."""
    return numerals.readings(cell) != (None, None) or dates.readings(cell) != (None, None)


def is_sentence(cell: str) -> bool:
    return len(cell.split()) >= 4 or (len(cell) > 12 and cell.rstrip()[-1:] in ".!?。！？")


def filled(row: Sequence[str]) -> list[str]:
    return list(filter(str.strip, row))
