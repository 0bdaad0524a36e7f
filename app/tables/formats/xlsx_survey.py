"""Looks through an XLSX file's XML for what calamine would not give back.

calamine is several times as fast as openpyxl. But it reads an error such as #N/A and a formula with
no saved result as empty cells, rounds long whole numbers, knows no number formats, and makes room
for every cell between a sheet's corners.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass

from app.tables.source import Source

CELL_BYTES = 32  # what a cell takes in memory, even an empty one
# Parsed XML takes several times its size in memory and time.
_XML_COST = 4
_MOST_CELLS_HELD = 2**24

_FORMULA = re.compile(
    rb"<(?:\w+:)?c( [^>]*)?><(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)(?:<(?:\w+:)?v>([^<]*))?"
)
_ERROR_OR_ISO_DATE = (b' t="e"', b' t="d"')
# These are numbers that a float would not give back as they are spelled.
_LONG_NUMBER = re.compile(rb"v>-?(?:\d{16,}|[\d.]+[eE]\+?\d+|\d+\.0+)<")
_COLUMN = re.compile(rb'c r="([A-Z]+)')
_ROW = re.compile(rb' r="[A-Z]*(\d{4,})"')
# Excel's built-in formats of dates, without and with the hour.
_DATE_FORMATS = dict.fromkeys(range(14, 18), "d") | {22: "d h"}


@dataclass
class Survey:
    is_computed: bool = True  # whether every formula has its result
    needs_openpyxl: bool = False
    dates_have_times: bool = False  # whether every format of a date shows the hour


def survey_of(source: Source, archive: zipfile.ZipFile) -> Survey:
    """Also refuses a workbook that neither library could hold."""
    parts = [entry for entry in archive.infolist() if "/media/" not in entry.filename]
    source.check_unpacked(_XML_COST * sum(entry.file_size for entry in parts))
    survey = Survey()
    styled_number = _styles(archive, survey)
    results: set[bytes] = set()
    rows, columns, size = 1_000, {b"A"}, 0
    for piece in _sheet_pieces(archive):
        if b"row" not in piece and piece.count(b"<c") > source.limits.max_columns:
            raise source.limits.refusal("max_columns", "A row of the workbook has too many cells")
        size += len(piece)
        rows = max(rows, *map(int, {b"0", *_ROW.findall(piece)}))
        columns.update(_COLUMN.findall(piece))
        if b"<f" in piece or b":f" in piece:
            found = _FORMULA.findall(piece)
            # Only a text can be an empty result.
            results |= {b"text" if b't="str"' in kind else value[:2] for kind, value in found}
        survey.needs_openpyxl = survey.needs_openpyxl or bool(
            any(mark in piece for mark in _ERROR_OR_ISO_DATE)
            or _LONG_NUMBER.search(piece)
            or (styled_number and styled_number.search(piece))
        )
    _judge_formulas(source, archive, survey, results)
    widest = max(columns, key=lambda letters: (len(letters), letters))
    area = rows * sum((letter - 64) * 26**at for at, letter in enumerate(reversed(widest[:4])))
    survey.needs_openpyxl |= not survey.is_computed or area > min(_MOST_CELLS_HELD, 2**20 + size)
    return survey


def _judge_formulas(
    source: Source, archive: zipfile.ZipFile, survey: Survey, results: set[bytes]
) -> None:
    """Programs write a formula with no result, or with 0 and a request to compute it on opening."""
    is_stale = b"0" in results and re.search(
        rb'fullCalcOnLoad="(?:1|true)"', archive.read("xl/workbook.xml")
    )
    survey.is_computed = b"" not in results and not (is_stale and results <= {b"0", b"text"})
    cure = "To get their results, open it in a spreadsheet program and save it."
    if not survey.is_computed:
        source.warnings.append(
            f"The workbook has formulas without results, so formulas were read as text. {cure}"
        )
    elif is_stale:
        source.warnings.append(
            f"Some formulas in the workbook may never have been computed, and read as 0. {cure}"
        )


def _styles(archive: zipfile.ZipFile, survey: Survey) -> re.Pattern[bytes] | None:
    """A pattern for the whole numbers whose format matters: 00123, or midnight on some date."""
    if "xl/styles.xml" not in archive.namelist():
        return None
    xml = archive.read("xl/styles.xml").decode(errors="replace")
    codes = dict(_DATE_FORMATS)
    for tag in re.findall(r"numFmt [^>]*", xml):
        number, code = re.search(r'numFmtId="(\d{1,9})"', tag), re.search(r'Code="([^"]*)"', tag)
        if number and code:
            codes[int(number[1])] = code[1].lower()
    styles = re.findall(r"[<:]xf\b([^>]*)", xml.partition("cellXfs")[2].partition("cellXfs")[0])
    numbers = (re.search(r'numFmtId="(\d{1,9})"', style) for style in styles)
    used = [codes.get(int(number[1]), "") if number else "" for number in numbers]
    dates = [at for at, code in enumerate(used) if re.search("[dy]|mmm", code)]
    timed = [at for at in dates if "h" in used[at]]
    survey.dates_have_times = bool(dates) and timed == dates
    special = [at for at, code in enumerate(used) if re.fullmatch("00+", code)]
    special += [] if survey.dates_have_times else timed
    pattern = (
        rf' s="(?:{"|".join(map(str, special))})"[^>]*>(?:<f[^<]*(?:</f>)?)?<(?:\w+:)?v>-?\d+<'
    )
    return re.compile(pattern.encode()) if special else None


def _sheet_pieces(archive: zipfile.ZipFile) -> Iterator[bytes]:
    """The sheets' XML in pieces. Each ends with a whole row, unless a row is too long for that."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as file:
                rest = b""
                while piece := file.read(2**20):
                    whole, end, rest = (rest + piece).rpartition(b"row>")
                    if not end:
                        whole, end, rest = rest.rpartition(b"c>")
                    if not end:
                        whole, rest = rest, b""
                    yield whole + end
                yield rest
