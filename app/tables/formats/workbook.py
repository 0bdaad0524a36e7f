"""XLSX: one sheet, read a row at a time."""

import re
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import chain, islice
from typing import Any

import openpyxl

from app.errors import Invalid
from app.tables import header
from app.tables.formats.typed_cells import typed_cells
from app.tables.source import Record, Source
from app.tables.table import NULL
from app.tables.wording import listed, quoted

# openpyxl warns of the styles and extensions that it drops. Only cells are read here.
warnings.filterwarnings("ignore", module="openpyxl")

_UNCOMPUTED = re.compile(
    rb'<c (?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_NOTE_ROWS = 15
# Parsed XML takes several times its size in memory and time.
_XML_COST = 4
_CELL_BYTES = 32
_ZERO_PADDED = re.compile(r"0{2,}")
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")
# What openpyxl raises on a damaged workbook. XML errors are SyntaxErrors.
_DAMAGE = (SyntaxError, LookupError, ValueError, TypeError, AttributeError, OverflowError, OSError)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise Invalid("The workbook is damaged. Save it again, as XLSX or CSV.") from None


def read_workbook(source: Source, archive: zipfile.ZipFile) -> Iterator[Record]:
    source.format, source.unit = "xlsx", "row"
    source.refuse_options("encoding", "delimiter")
    is_computed = _inspect(source, archive)
    if not is_computed:
        source.warnings.append(
            "The workbook has formulas without results, so formulas were read as text. "
            "To get their results, open it in a spreadsheet program and save it."
        )
    with source.path.open("rb") as file, _reporting_damage():
        book = openpyxl.load_workbook(file, read_only=True, data_only=is_computed, keep_links=False)
        with closing(book):
            if sheet := _choose_sheet(source, book.worksheets):
                with closing(_filled_rows(source, sheet)) as records:
                    yield from _table(source, records)


def _sheet_pieces(archive: zipfile.ZipFile) -> Iterator[bytes]:
    """The sheets' XML in pieces that overlap by the length of the longest formula."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as file:
                tail = b""
                while piece := file.read(2**20):
                    yield tail + piece
                    tail = piece[-(2**13) :]


def _inspect(source: Source, archive: zipfile.ZipFile) -> bool:
    """Refuses what openpyxl could not hold, and tells whether every formula has its result.

    Programs write formulas without results, and those would be read as empty cells.
    """
    parts = [entry for entry in archive.infolist() if "/media/" not in entry.filename]
    source.check_unpacked(_XML_COST * sum(entry.file_size for entry in parts))
    is_computed = True
    for piece in _sheet_pieces(archive):
        if b"row" not in piece and piece.count(b"<c") > source.limits.max_columns:
            raise source.limits.refusal("max_columns", "A row of the workbook has too many cells")
        is_computed = is_computed and not (b"<f" in piece and _UNCOMPUTED.search(piece))
    return is_computed


def _choose_sheet(source: Source, sheets: list[Any]) -> Any:
    """The first visible sheet, passing over a few lines of notes before a larger table."""
    filled = []
    for sheet in sorted(sheets, key=lambda sheet: sheet.sheet_state != "visible"):
        sheet.reset_dimensions()  # the stated size is often wrong, and would cut rows off
        with closing(_filled_rows(source, sheet)) as rows:
            if widths := [sum(map(bool, cells)) for _, cells, _ in islice(rows, _NOTE_ROWS * 4)]:
                filled.append((sheet, widths))
    source.blank_rows = 0
    if not filled:
        return None
    largest = max(sum(widths) * (sheet.sheet_state == "visible") for sheet, widths in filled)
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


def _filled_rows(source: Source, sheet: Any) -> Generator[Record, None, None]:
    slots = blank_run = 0
    with closing(sheet.iter_rows()) as rows:
        for number, row in enumerate(rows, 1):
            source.check_rows(number - header.SAMPLE_ROWS)
            source.check_columns(len(row))
            # One far cell makes a long row out of a few bytes.
            slots += len(row)
            source.check_unpacked(_CELL_BYTES * slots)
            cells, letters = typed_cells(map(_shown, row), source, number)
            while cells and not cells[-1]:
                cells.pop()
            if len(cells) > 1 or "".join(cells).strip():
                # Empty rows after the last one are only formatting, and are not counted.
                source.blank_rows += blank_run
                blank_run = 0
                yield number, cells, letters[: len(cells)]
            else:
                blank_run += 1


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
    if type(value) is int and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return getattr(value, "text", value)  # an array formula holds its text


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
