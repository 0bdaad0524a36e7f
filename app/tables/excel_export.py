"""The export as an XLSX workbook, which Excel opens with every cell as it was meant."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from app.errors import TooLarge
from app.tables import kinds
from app.tables.column_names import EXPORT_COLUMNS
from app.tables.conventions import parts_of
from app.tables.export_formats import Finals, file_rows, with_finals
from app.tables.numerals import read_number
from app.tables.table import Block, Table, numbered_by_file

# These are Excel's own limits. It counts a cell's length in units of UTF-16.
MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
LONGEST_CELL = 32_767

_LONG_CELLS = "Long cells"
_CUT_MARK = f' [cut here; the whole text is on the sheet "{_LONG_CELLS}"]'
# A whole number with a leading zero or over 15 digits is a code, which Excel would damage.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:[.,]([0-9]{1,20}))?([eE][-+]?[0-9]{1,2})?")


def check_fits_excel(table: Table, added: int = len(EXPORT_COLUMNS)) -> None:
    rows, columns = table.rows + 1, len(table.file_columns) + added
    for count, most, noun in ((rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")):
        if count > most:
            raise TooLarge(
                f"The workbook would have {count:,} {noun}, and Excel opens at most {most:,}. "
                "Download the CSV file instead."
            )


def write_xlsx(path: Path, table: Table, blocks: Iterable[Block], finals: Finals) -> None:
    """Holds one block in memory at a time, and keeps its working files beside `path`."""
    import xlsxwriter  # The server starts without it.

    own, added = table.file_columns, [kind for _, kind in finals.columns]
    check_fits_excel(table, len(added))
    is_numeric = [
        kinds.content_kind(table.columns[at], table.profiles[at]) == "numeric" for at in own
    ]
    commas = [set(part.decimal_comma) for part in parts_of(table)]
    options = {"constant_memory": True, "use_zip64": True, "tmpdir": str(path.parent)}
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
        sheet = _Sheet(book, finals.after([table.headers[at] for at in own]))
        row, ends = 1, with_finals(finals, finals.joined, list(finals.source_names), "")
        for number, block in numbered_by_file(blocks, table.parts):
            for cells, end in zip(file_rows(table, block)[0], ends(block), strict=True):
                for column, cell in enumerate(cells):
                    if is_numeric[column]:
                        sheet.write_number(row, column, cell, own[column] in commas[number])
                    else:
                        sheet.write_text(row, column, cell)
                for column, (kind, cell) in enumerate(zip(added, end, strict=True), len(own)):
                    sheet.write_added(row, column, cell, kind)
                row += 1


class _Sheet:
    def __init__(self, book: Any, names: list[str]) -> None:
        self.book, self.names = book, names
        self.rows = book.add_worksheet("Labeled rows")
        self.long_cells: Any = None
        self.long_count = 0
        # Without this format, editing a cell such as =A1 or 00123 would make Excel convert it.
        self.text = book.add_format({"num_format": "@"})
        self.decimals = {n: book.add_format({"num_format": "0." + "0" * n}) for n in range(2, 21)}
        self.rows.freeze_panes(1, 0)
        self.rows.set_column(0, len(names) - 1, 18)
        bold = book.add_format({"bold": True, "num_format": "@"})
        for column, name in enumerate(names):
            self.write_text(0, column, name, bold)

    def write_added(self, row: int, column: int, cell: str, kind: str) -> None:
        if kind == "truth":
            self.rows.write_boolean(row, column, cell == "true")
        elif kind == "number":
            self.write_number(row, column, cell, decimal_comma=False)
        else:
            self.write_text(row, column, cell)

    def write_number(self, row: int, column: int, cell: str, decimal_comma: bool) -> None:
        """A plain number becomes a number, and any other cell stays text."""
        if not (found := _NUMBER.fullmatch(cell)):
            self.write_text(row, column, cell)
            return
        is_plain = not decimal_comma and "," not in cell
        value = float(cell) if is_plain else read_number(cell, decimal_comma)
        decimals = found[1] or ""
        # 1.50 keeps its last zero on the screen. In 1,500 the mark may have set off thousands.
        is_padded = (
            decimals.endswith("0") and not found[2] and value == float(cell.replace(",", "."))
        )
        style = self.decimals.get(len(decimals)) if is_padded else None
        self.rows.write_number(row, column, value, style)

    def write_text(self, row: int, column: int, cell: str, style: Any = None) -> None:
        if len(cell) > LONGEST_CELL // 2 and len(cell.encode("utf-16-le")) > 2 * LONGEST_CELL:
            self._keep_whole(row, column, cell)
            cell = _start(cell, LONGEST_CELL - len(_CUT_MARK)) + _CUT_MARK
        if cell:
            # Some versions of Excel show a long cell in the text format as ####.
            self.rows.write_string(
                row, column, cell, style or (self.text if len(cell) < 256 else None)
            )

    def _keep_whole(self, row: int, column: int, cell: str) -> None:
        if self.long_cells is None:
            self.long_cells = self.book.add_worksheet(_LONG_CELLS)
            self.long_cells.write_row(0, 0, ["Row", "Column", "Text, continued to the right"])
        self.long_count += 1
        if self.long_count >= MOST_ROWS:
            raise TooLarge("Too many cells are too long for Excel. Download the CSV file instead.")
        self.long_cells.write_number(self.long_count, 0, row + 1)
        self.long_cells.write_string(self.long_count, 1, _start(self.names[column], 255))
        at = 2
        while piece := _start(cell, LONGEST_CELL):
            self.long_cells.write_string(self.long_count, at, piece)
            cell, at = cell[len(piece) :], at + 1


def _start(text: str, units: int) -> str:
    """As much of the text as fits in so many units of UTF-16, with no character cut in two."""
    return text[:units].encode("utf-16-le")[: 2 * units].decode("utf-16-le", errors="ignore")
