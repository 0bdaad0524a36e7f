"""Rows between a header and the data: a survey's questions, units, or a Markdown rule."""

import re
from collections.abc import Sequence

from app.tables import numerals
from app.tables.cell_looks import filled, is_value
from app.tables.column_names import is_usual_name
from app.tables.source import Record, Source
from app.tables.wording import listed

_UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|[%‰°$€£¥]|°\s?[CFK]|(?i:(?:[ymd]{2,4}[-./ ]){2})\w+"
    r"|(?:in )?(?:[kMGcmµμn]?(?:m|g|l|s|W|Wh|V|A|Hz|Pa|J|N|B|mol)|t|h|K|L|mL|mi|ft|in|lbs?|oz|min"
    r"|sec|bar|psi|rpm|ppm|mmHg|bpm|kcal|pcs|deg|mph|EUR|USD|GBP|CHF|years?|yrs?|months?|days?"
    r"|hours?|count|units?)[²³23]?(?:/\w{1,4})?"
)
_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
_SURVEY_MONKEY = ("Response", "Open-Ended Response")


def is_unit(cell: str) -> bool:
    return _UNIT.fullmatch(cell.strip()) is not None


def without_extra_headers(source: Source, data: list[Record]) -> list[Record]:
    """The first rows of data, without those that only continue the header."""
    rows = [cells for _, cells, _ in data[:50]]
    if count := _certain_headers(rows):
        places = " and ".join(f"{number:,}" for number, _, _ in data[:count])
        unit = source.unit + "s" * (count > 1)
        source.warnings.append(
            f"Left out {unit} {places} ({listed(filled(rows[0]), 3)}) as more of the header."
        )
        return data[count:]
    if len(rows) < 3:
        return data
    words = _words_over_values(rows)
    cells = [cell.strip() for cell in filled(rows[0])]
    # A dash is the unit of a column that has none.
    is_odd = set(cells) == {"-"} or all(map(is_usual_name, rows[0]))
    if not words and not (is_odd and rows[0] not in rows[1:]):
        return data
    seen = f"{source.place(data[0][0])} ({listed(filled(rows[0]), 3)})"
    is_units = any(map(is_unit, words)) and all(
        is_unit(cell) or numerals.is_gap(cell) or len(cell) <= 6 for cell in cells
    )
    if is_units and source.options.header_row is None:
        source.doubt_header(
            f"{seen} was left out as a row of units. "
            f"If it is data, set header_row to {source.detected['header_row']}."
        )
        return data[1:]
    source.doubt_header(
        f"{seen} looks like a header, and was kept as a row. "
        f"If it is the header, set header_row to {data[0][0]}. If it describes the columns, "
        "remove it."
    )
    return data


def _certain_headers(rows: Sequence[Sequence[str]]) -> int:
    """How many rows are beyond doubt the header lines of Qualtrics, SurveyMonkey or Markdown."""
    for at, row in enumerate(rows[:2]):
        # Someone may have added a column of their own to the export.
        if 2 * sum(map(bool, map(_IMPORT_ID.match, row))) > len(filled(row)):
            return at + 1
    first = filled(rows[0]) if rows else []
    is_survey = len(first) > 1 and first[:2] == ["Start Date", "End Date"]
    is_survey |= bool(first) and not rows[0][0] and "Open-Ended Response" in first
    is_survey |= bool(first) and not any(rows[0][:2]) and first[0] in _SURVEY_MONKEY
    is_rule = len(first) > 1 and all(re.fullmatch(r"\s*:?-{3,}:?\s*", cell) for cell in first)
    return int(is_survey or is_rule)


def _words_over_values(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first row's words in columns of numbers or dates, unless it has such a value itself."""
    if any(map(is_value, rows[0][:60])):
        return []
    words = []
    for at, cell in enumerate(rows[0][:60]):
        if cell.strip() and not numerals.is_gap(cell):
            column = filled([row[at] for row in rows[1:] if at < len(row)])
            present = [other for other in column if not numerals.is_gap(other)]
            if (
                len(present) > 1
                and sum(map(is_value, present)) > 0.9 * len(present)
                and cell not in column
            ):
                words.append(cell.strip())
    return words
