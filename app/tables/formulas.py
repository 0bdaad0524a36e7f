"""The guard against cells that a spreadsheet would run."""

import re
from collections.abc import Iterable

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_AFTER_NUL = re.compile(f"\0(?:{_FORMULA.pattern})")
_PLAIN_NUMBER = re.compile(r" *[-+][.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?%? *")


def is_formula(cell: str) -> bool:
    return _FORMULA.match(cell) is not None and not _PLAIN_NUMBER.fullmatch(cell)


def may_have_formula(cells: Iterable[str]) -> bool:
    """A quick look at many cells. If it says no, none of them is a formula."""
    return _AFTER_NUL.search("\0".join(["", *cells])) is not None


def guarded(cell: str) -> str:
    return "'" + cell if is_formula(cell) else cell


def unguarded(cell: str) -> str:
    """The cell as it was before a CSV export guarded it."""
    return cell[1:] if cell.startswith("'") and is_formula(cell[1:]) else cell
