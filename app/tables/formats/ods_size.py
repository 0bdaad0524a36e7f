"""Measures an ODS file before calamine opens it. A few bytes can repeat a cell without end."""

import zipfile
from xml.parsers import expat

from app.errors import Invalid
from app.tables.formats.xlsx_survey import CELL_BYTES
from app.tables.source import Source


class _Extent:
    """Follows the cells of every sheet, and checks the area up to the furthest filled one."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.rows = self.columns = self.widest = self.area = self.earlier_sheets = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.earlier_sheets += self.area
            self.rows = self.widest = self.area = 0
        elif tag == "table:table-row":
            self.rows += abs(int(attributes.get("table:number-rows-repeated", 1)))
            self.columns = 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self.columns += abs(int(attributes.get("table:number-columns-repeated", 1)))
            if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                self.widest = max(self.widest, self.columns)
                self.area = self.rows * self.widest
                self.source.check_unpacked(CELL_BYTES * (self.earlier_sheets + self.area))


def check_ods_size(source: Source, archive: zipfile.ZipFile) -> None:
    parser = expat.ParserCreate()
    parser.StartElementHandler = _Extent(source).start
    try:
        with archive.open("content.xml") as file:
            parser.ParseFile(file)
    except (expat.ExpatError, KeyError, ValueError):
        raise Invalid("The ODS file is damaged. Save it again, as ODS, XLSX or CSV.") from None
