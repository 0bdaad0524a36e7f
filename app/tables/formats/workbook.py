"""Workbooks (XLSX, XLS and ODS): which sheet holds the table, and where on it."""

import re
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from app.errors import Invalid
from app.tables import header
from app.tables.formats.typed_cells import typed_cells
from app.tables.formats.xlsx_survey import CELL_BYTES, Survey
from app.tables.source import Record, Source
from app.tables.table import NULL
from app.tables.wording import listed, quoted

# openpyxl warns of the styles and extensions that it drops. Only cells are read here.
warnings.filterwarnings("ignore", module="openpyxl")

_NOTE_ROWS = 15
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")
# What the two libraries raise on a damaged workbook. XML errors are SyntaxErrors.
_DAMAGE = (SyntaxError, LookupError, ValueError, TypeError, AttributeError, OverflowError, OSError)


@dataclass(frozen=True)
class _Sheet:
    title: str
    is_visible: bool
    rows: Callable[[], Generator[list[object], None, None]]  # from the sheet's first row on


def read_workbook(source: Source, format: str, survey: Survey | None = None) -> Iterator[Record]:
    """calamine reads a workbook, unless the survey of an XLSX file found what it would lose."""
    source.format, source.unit = format, "row"
    source.refuse_options("encoding", "delimiter")
    survey = survey or Survey()
    opened = _openpyxl_sheets if survey.needs_openpyxl else _calamine_sheets
    with source.path.open("rb") as file, _reporting_damage(), opened(file, survey) as sheets:
        if sheet := _choose_sheet(source, sheets):
            with closing(_filled_rows(source, sheet)) as records:
                yield from _table(source, records)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise Invalid("The workbook has a password. Save it again without one.") from None
    except BaseException as error:
        # A panic in calamine's Rust code has a class that cannot be imported.
        if isinstance(error, (CalamineError, *_DAMAGE)) or "Panic" in type(error).__name__:
            raise Invalid(
                "The file is a damaged workbook, one with a password, or another kind of office "
                "document. Save it again, as XLSX or CSV."
            ) from None
        raise


@contextmanager
def _calamine_sheets(file: BinaryIO, survey: Survey) -> Iterator[list[_Sheet]]:
    def shown(value: object) -> object:
        if type(value) is float and value.is_integer() and abs(value) < 1e16:
            return int(value)
        if type(value) is date and survey.dates_have_times:
            return datetime.combine(value, time())
        return None if value == "" else value

    loaded: dict[str, Any] = {}

    def rows(name: str) -> Generator[list[object], None, None]:
        if name not in loaded:
            loaded.clear()  # calamine holds a whole sheet in memory, so only one is kept.
            loaded[name] = book.get_sheet_by_name(name)
        if start := loaded[name].start:
            margin = [None] * start[1]
            yield from ([*margin, *map(shown, row)] for row in loaded[name].iter_rows())

    with CalamineWorkbook.from_filelike(file) as book:
        yield [
            _Sheet(sheet.name, sheet.visible == SheetVisibleEnum.Visible, partial(rows, sheet.name))
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        ]


@contextmanager
def _openpyxl_sheets(file: BinaryIO, survey: Survey) -> Iterator[list[_Sheet]]:
    import openpyxl  # It is slow to import, and most workbooks do not need it.

    def rows(sheet: Any) -> Generator[list[object], None, None]:
        sheet.reset_dimensions()  # The stated size is often wrong, and would cut rows off.
        with closing(sheet.iter_rows()) as every_row:
            yield from (list(map(_shown, row)) for row in every_row)

    options = {"read_only": True, "data_only": survey.is_computed, "keep_links": False}
    with closing(openpyxl.load_workbook(file, **options)) as book:
        yield [
            _Sheet(sheet.title, sheet.sheet_state == "visible", partial(rows, sheet))
            for sheet in book.worksheets
        ]


def _shown(cell: Any) -> object:
    """The value as the spreadsheet shows it, where that says more: 00123, or a date alone."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
    if (
        isinstance(value, datetime)
        and value.time() == time()
        and "h" not in cell.number_format.lower()
    ):
        return value.date()
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return getattr(value, "text", value)  # An array formula holds its text.


def _choose_sheet(source: Source, sheets: Iterable[_Sheet]) -> _Sheet | None:
    """The first visible sheet, passing over a few lines of notes before a larger table."""
    filled = []
    for sheet in sorted(sheets, key=lambda sheet: not sheet.is_visible):
        with closing(_filled_rows(source, sheet)) as rows:
            if widths := [sum(map(bool, cells)) for _, cells, _ in islice(rows, _NOTE_ROWS * 4)]:
                filled.append((sheet, widths))
    source.blank_rows = 0
    if not filled:
        return None
    largest = max(sum(widths) * sheet.is_visible for sheet, widths in filled)
    chosen = next(
        sheet
        for sheet, widths in filled
        if len(widths) > _NOTE_ROWS or sum(widths) >= min(largest / 3, 1.5 * len(widths))
    )
    source.detected["sheet"] = chosen.title
    if others := [sheet.title for sheet, _ in filled if sheet is not chosen]:
        source.warnings.append(
            f"Read only the sheet {quoted(chosen.title)}, and left out {listed(others)}. "
            "To use another, save it as a file of its own."
        )
    return chosen


def _filled_rows(source: Source, sheet: _Sheet) -> Generator[Record, None, None]:
    slots = blank_run = 0
    with closing(sheet.rows()) as rows:
        for number, row in enumerate(rows, 1):
            source.check_rows(number - header.SAMPLE_ROWS)
            source.check_columns(len(row))
            # One far cell makes a long row out of a few bytes.
            slots += len(row)
            source.check_unpacked(CELL_BYTES * slots)
            cells, letters = typed_cells(row, source, number)
            while cells and not cells[-1]:
                cells.pop()
            if len(cells) > 1 or "".join(cells).strip():
                # Empty rows after the last one are only formatting, and are not counted.
                source.blank_rows += blank_run
                blank_run = 0
                yield number, cells, letters[: len(cells)]
            else:
                blank_run += 1


def _table(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    sample = header.sample_of(source, records)
    # A table may start further right than column A.
    margin = min(next(at for at, cell in enumerate(cells) if cell) for _, cells, _ in sample)
    width = max(len(cells) for _, cells, _ in sample)

    def trimmed(record: Record) -> Record:
        number, cells, letters = record
        if any(cells[:margin]):
            raise Invalid(
                f"Row {number:,} has a cell to the left of the table. Move or remove that cell."
            )
        padding = max(0, width - len(cells))
        return number, cells[margin:] + [""] * padding, letters[margin:] + NULL * padding

    data = header.take_header(source, list(map(trimmed, sample)))
    for record in chain(data, map(trimmed, records)):
        source.headers += [""] * (len(record[1]) - len(source.headers))
        yield record
