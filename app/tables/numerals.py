"""Numbers as people write them: 1.5, 1,5, 1 234,50 €, (12), 7%, and words for "no value".

Babel knows the currencies. Its parser is not used: when strict it refuses 1.234,50 and 1 234,5, and
otherwise it reads 1,2,3 as 123.
"""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import filterfalse

import numpy as np

from app.arrays import Floats
from app.tables.locales import currency_signs
from app.tables.table import Clue

GAP_WORDS = frozenset(
    {"na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "unknown", "<na>", "\\n"}
    | {"?", "-", "--", "–", "—", ".", "inf", "-inf", "infinity", "-infinity"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)

# Set aside first, so that they do not keep a column of plain numbers from the quick path.
USUAL_GAPS = frozenset({"NA", "N/A", "NaN", "nan", "null", "NULL", "None", "?"})

# Whether these few characters are a currency's sign is looked up only for a cell that has them.
_UNIT = r"[^-−–+().,\d\s]{1,4}"
_DRESSED = re.compile(
    rf"(?P<before>[-−–+(]?)(?:(?P<prefix>{_UNIT})\s?)?(?P<sign>[-−]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’\s]{0,60}[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?:\s?(?P<suffix>{_UNIT}))?(?P<after>[-)]?)"
)


def _digits(decimal: str, grouping: str) -> re.Pattern[str]:
    # Groups of two are the Indian way: 12,34,567.
    grouped = (
        rf"[1-9]\d{{0,2}}(?:[{grouping}'’\s]\d\d\d)+|[1-9]\d?(?:{grouping}\d\d)+{grouping}\d\d\d"
    )
    return re.compile(rf"(?P<whole>\d*|{grouped})(?:{decimal}(?P<fraction>\d*))?")


_WITH_POINT, _WITH_COMMA = _digits(r"\.", ","), _digits(",", r"\.")
_LONGEST_NUMBER = 100
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_COULD_BE_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}\.\d{3}(?:[eE].*)?\s*")
_NOT_DIGITS = re.compile(r"\D")
_PLAIN_BYTES = b"0123456789.eE+- "


def is_gap(cell: str) -> bool:
    return len(cell) < 30 and cell.strip().lower() in GAP_WORDS


def readings(cell: str) -> tuple[float | None, float | None]:
    """The cell's value if the decimal mark is a point, and if it is a comma."""
    if len(cell) > _LONGEST_NUMBER:
        return None, None
    dressed = _DRESSED.fullmatch((cell if cell.isascii() else cell.translate(_FULL_WIDTH)).strip())
    if not dressed or (dressed["before"] == "(") != (dressed["after"] == ")"):
        return None, None
    for unit in dressed.group("prefix", "suffix"):
        if unit and unit != "%" and unit not in currency_signs():
            return None, None
    sign = "-" if dressed["before"].strip("+") or dressed["sign"] or dressed["after"] else ""

    def read(pattern: re.Pattern[str]) -> float | None:
        if not (parts := pattern.fullmatch(dressed["digits"])):
            return None
        whole = _NOT_DIGITS.sub("", parts["whole"])
        value = float(f"{sign}{whole}.{parts['fraction'] or 0}{dressed['exponent'] or ''}")
        return value if math.isfinite(value) else None

    return read(_WITH_POINT), read(_WITH_COMMA)


def number_clue(cell: str, point: float | None, comma: float | None) -> Clue | None:
    """What a cell with these readings tells of the decimal mark."""
    if point == comma:
        return None
    if point is None or comma is None:
        return "comma" if point is None else "point"
    return "open_comma" if "," in cell else "open_point"


def plain_clues(cells: Iterable[str]) -> dict[Clue, str]:
    """What plain numbers tell of the decimal mark."""
    dotted = [cell for cell in cells if "." in cell]
    sure = next(filterfalse(_COULD_BE_THOUSANDS.fullmatch, dotted), None)
    return {"point": sure} if sure else {"open_point": dotted[0]} if dotted else {}


def plain_numbers(cells: Sequence[str]) -> Floats | None:
    """The cells' values if all are written as a program would; many times quicker than the rest."""
    if "".join(cells).encode().translate(None, _PLAIN_BYTES):
        return None
    try:
        values = np.array(cells, dtype=np.float64)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def read_number(cell: str, decimal_comma: bool) -> float:
    """The cell's value, or NaN. `decimal_comma` decides only where both readings are possible."""
    point, comma = readings(cell)
    first, second = (comma, point) if decimal_comma else (point, comma)
    return first if first is not None else second if second is not None else math.nan
