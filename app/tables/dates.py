"""Dates in their usual spellings, as days since 1970."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from app.tables.table import Clue

_DAY = 86_400
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_ORDINAL = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},?\s)?"
    r"(?P<date>\d{4}[-/.年]\s?\d\d?[-/.月]\s?\d\d?日?|\d{4}-\d\d"
    r"|\d\d?[-/]\d\d?[-/](?:\d\d){1,2}|\d\d?\.\s?\d\d?\.\s?\d{4}|\d\d\.\d\d\.\d\d"
    rf"|(?:{_ORDINAL}[-/\s]?{_MONTH}|{_MONTH}[-/\s]{_ORDINAL}),?[-/\s]?(?:\d\d){{1,2}}"
    rf"|{_MONTH}\s\d{{4}})"
    r"(?:(?:T|,?\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"\s?(?P<half>[ap]m)?\s?(?:Z|UTC|GMT)?(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?",
    re.IGNORECASE,
)
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_UNAMBIGUOUS = ("%Y %m %d", "%Y %m", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%b %Y")


def _days(text: str, formats: tuple[str, ...]) -> float | None:
    for candidate in formats:
        with suppress(ValueError):
            return datetime.strptime(text, candidate).replace(tzinfo=UTC).timestamp() / _DAY
    return None


@lru_cache(maxsize=2**15)
def _calendar_readings(date: str) -> tuple[float | None, float | None]:
    parts = re.findall(rf"\d+|{_MONTH}", date.lower())
    text = " ".join(part if part.isdigit() else part[:3] for part in parts)
    if (days := _days(text, _UNAMBIGUOUS)) is not None:
        return days, days
    return _days(text, _DAY_FIRST), _days(text, _MONTH_FIRST)


def readings(cell: str) -> tuple[float | None, float | None]:
    """The cell's value if the day comes first, and if the month does."""
    if not (found := _DATE.fullmatch(cell.strip())):
        return None, None
    hours = int(found["hour"] or 0)
    if found["half"]:
        hours = hours % 12 + (12 if found["half"].lower() == "pm" else 0)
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
    first, second = (day, month) if day_first else (month, day)
    return first if first is not None else second if second is not None else math.nan
