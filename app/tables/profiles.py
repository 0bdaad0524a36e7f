"""Gathers a column's profile from its cells, a batch at a time, in bounded memory."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from app.arrays import Floats
from app.tables import dates, numerals
from app.tables.formulas import is_formula
from app.tables.table import Profile

MANY_VALUES = 1_000
COMMON_VALUES = 12
_LONGEST_KEPT = 200

_CODE = re.compile(r"\s*(?=[!-~]*[0-9@/])[!-~]+\s*")
# Leading zeros, or more digits than a measurement has.
_NUMERIC_CODE = re.compile(r"0[0-9]{2,}|[0-9]{15,}")


class Profiler:
    def __init__(self) -> None:
        self.profile = Profile()
        self.formula: str | None = None  # the first cell that a spreadsheet would run
        self._values: Counter[str] = Counter()

    def add(self, cells: Sequence[str]) -> None:
        counts = Counter(cells)
        for blank in ("", *filter(str.isspace, counts)):
            counts.pop(blank, None)
        if not counts:
            return
        profile, text = self.profile, "".join(cells)
        profile.filled += counts.total()
        profile.characters += len(text)
        profile.spaces += text.count(" ")
        self._count_values(counts)
        for cell in counts.keys() & numerals.USUAL_GAPS:
            self._add_cell(cell, counts.pop(cell))
        if (values := numerals.plain_numbers(list(counts))) is not None:
            self._add_plain_numbers(counts, values, has_points="." in text)
        else:
            for cell, count in counts.items():
                self._add_cell(cell, count)

    def _count_values(self, counts: Counter[str]) -> None:
        profile = self.profile
        if profile.distinct > MANY_VALUES:
            return
        if max(map(len, counts)) > _LONGEST_KEPT:
            counts = Counter({_shortened(cell): count for cell, count in counts.items()})
        self._values.update(counts)
        profile.distinct, profile.sampled = len(self._values), profile.filled
        if profile.distinct > MANY_VALUES:
            self._keep_common_values()

    def _keep_common_values(self) -> None:
        common = self._values.most_common(COMMON_VALUES)
        self.profile.common = [cell[:_LONGEST_KEPT] for cell, _ in common]
        self._values.clear()

    def _add_plain_numbers(self, counts: Counter[str], values: Floats, has_points: bool) -> None:
        if not counts:
            return
        profile = self.profile
        profile.numbers += counts.total()
        profile.fractional |= bool((values != np.floor(values)).any())
        low, high = float(values.min()), float(values.max())
        _widen(profile, low, high)
        if low >= dates.SERIAL_LOW and high <= dates.SERIAL_HIGH:
            profile.serials += counts.total()
        if not has_points:
            profile.codes += sum(counts[cell] for cell in filter(_NUMERIC_CODE.fullmatch, counts))
        elif "point" not in profile.clues:
            profile.clues = numerals.plain_clues(counts) | profile.clues

    def _add_cell(self, cell: str, count: int) -> None:
        profile = self.profile
        if self.formula is None and is_formula(cell):
            self.formula = cell
        if numerals.is_gap(cell):
            profile.gaps += count
            profile.gap_words = sorted({*profile.gap_words, cell.strip()})[:COMMON_VALUES]
            return
        point, comma = numerals.readings(cell)
        if (value := comma if point is None else point) is not None:
            profile.numbers += count
            if dates.SERIAL_LOW <= value <= dates.SERIAL_HIGH:
                profile.serials += count
            if _NUMERIC_CODE.fullmatch(cell):
                profile.codes += count
            if not profile.fractional and not value.is_integer():
                profile.fractional = True
            _widen(profile, value, value)
            clue = numerals.number_clue(cell, point, comma)
        elif (days := dates.readings(cell)) != (None, None):
            profile.dates += count
            clue = dates.date_clue(*days)
        else:
            if len(cell) <= _LONGEST_KEPT and _CODE.fullmatch(cell):
                profile.codes += count
            if profile.odd is None:
                profile.odd = cell[:_LONGEST_KEPT]
            return
        if clue:
            profile.clues.setdefault(clue, cell.strip())

    def finish(self) -> Profile:
        if self._values:
            self._keep_common_values()
        return self.profile


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_KEPT else f"{cell[:_LONGEST_KEPT]}{hash(cell)}"


def _widen(profile: Profile, low: float, high: float) -> None:
    if profile.low is None or low < profile.low:
        profile.low = low
    if profile.high is None or high > profile.high:
        profile.high = high


def merged(first: Profile, second: Profile) -> Profile:
    """The profile of a column after an append. The larger part speaks for the distinct values."""
    result = max(first, second, key=lambda profile: profile.filled).model_copy()
    for count in ("filled", "gaps", "numbers", "dates", "serials", "codes", "characters", "spaces"):
        setattr(result, count, getattr(first, count) + getattr(second, count))
    for part in (first, second):
        if part.low is not None and part.high is not None:
            _widen(result, part.low, part.high)
    result.fractional = first.fractional or second.fractional
    result.common = list(dict.fromkeys(first.common + second.common))[:COMMON_VALUES]
    result.distinct = max(result.distinct, len(result.common))
    result.gap_words = sorted({*first.gap_words, *second.gap_words})[:COMMON_VALUES]
    result.odd = first.odd or second.odd
    result.clues = second.clues | first.clues
    return result
