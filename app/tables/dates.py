"""Dates in their usual spellings, as days since 1970.

dateutil reads the calendar date. A pattern first decides whether a cell is a date at all, because
dateutil also accepts "3" and "May". The pattern reads the time of day as well, because a column of
timestamps has few different dates, and dateutil needs twenty times as long for a whole cell.
"""

import math
import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from dateutil.parser import parser, parserinfo

from app.tables import numerals
from app.tables.locales import month_numbers
from app.tables.table import Clue

_DAY = 86_400
_EPOCH = datetime(1970, 1, 1)
# Spreadsheets count days from the end of 1899. These are the years 1954 to 2091.
SERIAL_LOW, SERIAL_HIGH = 20_000, 70_000
_SERIAL_EPOCH = 25_569

_MONTH = r"[^\W\d_]{3,12}\.?"
_ORDINAL = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},?\s)?"
_DATE = re.compile(
    rf"{_WEEKDAY}(?P<date>\d{{4}}[-/.年]\s?\d\d?[-/.月]\s?\d\d?日?|\d{{4}}-\d\d"
    r"|\d\d?[-/]\d\d?[-/](?:\d\d){1,2}|\d\d?\.\s?\d\d?\.\s?\d{4}|\d\d\.\d\d\.\d\d"
    rf"|(?:{_ORDINAL}[-/\s]?{_MONTH}|{_MONTH}[-/\s]{_ORDINAL}),?[-/\s]?(?:\d\d){{1,2}}"
    rf"|{_MONTH}\s\d{{4}})"
    r"(?:(?:T|,?\s+(?:at\s)?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"\s?(?P<half>[ap]\.?m\.?)?\s?(?:Z|UTC|[A-Z]{2,3}T)?"
    r"(?:(?P<zone>[-+]\d\d?):?(?P<zone_minute>\d\d)?)?)?",
    re.IGNORECASE,
)
# Python reads the commonest spelling several times as fast.
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d)?")
# Unix tools and Twitter put the year last: Wed Oct 10 20:19:24 +0000 2018.
_YEAR_LAST = re.compile(r"(\w{3} \w{3}) +(\d\d?) (\d\d:\d\d:\d\d(?: \S{3,5})?) (\d{4})")


class _Calendar(parserinfo):
    def month(self, name: str) -> int | None:
        return super().month(name) or (month_numbers().get(name) if name.isalpha() else None)

    def weekday(self, name: str) -> None:
        return None

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Two digits mean 1969 to 2068. dateutil's own rule would move with the current year."""
        return year if century_specified or year > 99 else year + (1900 if year > 68 else 2000)


_PARSER = parser(_Calendar())


def _days(parts: list[str], day_first: bool, **expected: int) -> float | None:
    """dateutil tries other orders if the given one fails, so the result is held to `expected`."""
    try:
        date = _PARSER.parse(" ".join(parts), default=_EPOCH, dayfirst=day_first)
    except (ValueError, OverflowError):
        return None
    is_as_asked = all(getattr(date, field) == value for field, value in expected.items())
    return float((date - _EPOCH).days) if is_as_asked else None


@lru_cache(maxsize=2**15)
def _calendar_readings(date: str) -> tuple[float | None, float | None]:
    parts = re.findall(r"\d+|[^\W\d_]{3,}", re.sub(r"(?<=\d)(?:st|nd|rd|th)", " ", date.lower()))
    numbers = [int(part) for part in parts if part.isdecimal()]
    if words := [part for part in parts if not part.isdecimal()]:
        if _PARSER.info.month(words[0]) is None:
            return None, None
        day = numbers[0] if len(numbers) > 1 else 1
        days = _days(parts, parts[0].isdecimal(), day=day)
    elif len(parts[0]) == 4:
        days = _days(parts, False, year=numbers[0], month=numbers[1])
    else:
        return (
            _days(parts, True, day=numbers[0], month=numbers[1]),
            _days(parts, False, month=numbers[0], day=numbers[1]),
        )
    return days, days


def readings(cell: str) -> tuple[float | None, float | None]:
    """The cell's value if the day comes first, and if the month does."""
    if len(cell := cell.strip()) > 60:
        return None, None
    if _ISO.fullmatch(cell):
        with suppress(ValueError):
            days = (datetime.fromisoformat(cell) - _EPOCH).total_seconds() / _DAY
            return days, days
    found = _DATE.fullmatch(cell)
    if not found and (moved := _YEAR_LAST.fullmatch(cell)):
        found = _DATE.fullmatch(moved.expand(r"\1 \2 \4 \3"))
    if not found:
        return None, None
    hours = int(found["hour"] or 0)
    if found["half"]:
        hours = hours % 12 + (12 if found["half"][0] in "pP" else 0)
    minutes = hours * 60 + int(found["minute"] or 0)
    if zone := found["zone"]:
        minutes -= int(zone) * 60 + int(zone[0] + (found["zone_minute"] or "0"))
    time = (minutes * 60 + int(found["second"] or 0)) / _DAY
    day, month = _calendar_readings(found["date"])
    return None if day is None else day + time, None if month is None else month + time


def date_clue(day: float | None, month: float | None) -> Clue | None:
    """What a cell with these readings tells of the order of day and month."""
    if day == month:
        return None
    return "month" if day is None else "day" if month is None else "open_order"


def read_date(cell: str, day_first: bool) -> float:
    """The cell's value, or NaN. `day_first` decides only where both readings are possible."""
    day, month = readings(cell)
    if day is None and month is None:
        serial = numerals.read_number(cell.replace(",", "."), decimal_comma=False)
        return serial - _SERIAL_EPOCH if SERIAL_LOW <= serial <= SERIAL_HIGH else math.nan
    first, second = (day, month) if day_first else (month, day)
    return first if first is not None else second if second is not None else math.nan
