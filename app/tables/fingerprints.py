"""A short hash of each row, which stays the same if Excel or pandas saves the file again."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from hashlib import sha256
from zlib import crc32

from app.tables.formulas import unguarded

# pandas reads these as missing, and writes them back as empty cells.
_MISSING = {"na", "n/a", "#n/a", "#n/a n/a", "#na", "<na>", "nan", "-nan", "null", "none"}
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]{1,3})?")
_DATE = re.compile(
    r"(?:([0-9]{4})[-./])?([0-9]{1,2})[-./]([0-9]{1,2})(?(1)|[-./]([0-9]{2}|[0-9]{4}))"
    r"(?:[ t]([0-9]{1,2}):([0-9]{2})(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?([ap])m)?)?"
)
# Programs change the last digits of a long fraction. With more digits than these, some cell of a
# large file would then be rounded the other way.
_DIGITS = 7


@lru_cache(maxsize=2**12)
def plain(cell: str) -> str:
    """The cell without what saving may change: white space, and how a value is spelled."""
    text = " ".join(unicodedata.normalize("NFC", unguarded(cell)).split())
    lower = text.lower()
    if lower in _MISSING:
        return ""
    if len(lower) < 100 and _NUMBER.fullmatch(lower):
        number = Decimal(lower.replace(",", "."))
        return str(int(number)) if number == int(number) else format(float(number), f".{_DIGITS}g")
    if date := _DATE.fullmatch(lower):
        year_first, one, other, year_last, hour, minute, half = date.groups()
        hours = int(hour or 0) if half is None else int(hour) % 12 + 12 * (half == "p")
        low, high = sorted((int(one), int(other)))  # Either may be the month.
        return f"{(year_first or year_last)[-2:]}-{low}-{high} {hours}:{int(minute or 0)}"
    return lower if lower in ("true", "false") else text


class Fingerprints:
    """Collects those of a file's rows. The columns' sums only tell where two files differ."""

    def __init__(self, columns: int) -> None:
        self.rows: list[str] = []
        self.column_sums = [0] * columns

    def add(self, rows: Iterable[Sequence[str]]) -> None:
        cells = [[plain(cell).encode(errors="replace") for cell in row] for row in rows]
        self.rows += [sha256(b"\n".join(row)).hexdigest()[:16] for row in cells]
        for at, column in enumerate(zip(*cells, strict=True)):
            self.column_sums[at] += sum(map(crc32, column))
