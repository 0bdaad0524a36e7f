"""Zip files: a workbook, or else images."""

import zipfile
import zlib
from collections.abc import Iterator

from app.errors import Invalid
from app.tables.formats.image_zip import read_images
from app.tables.formats.ods_size import check_ods_size
from app.tables.formats.workbook import read_workbook
from app.tables.formats.xlsx_survey import survey_of
from app.tables.source import Record, Source
from app.tables.wording import quoted

_ODS = b"application/vnd.oasis.opendocument.spreadsheet"
_ENCRYPTED = 0x1
# Python unpacks the other methods with no bound on what a single read yields.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def read_archive(source: Source) -> Iterator[Record]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            _check_entries(source, archive.infolist())
            names = set(archive.namelist())
            in_any_folder = {name.replace("\\", "/").rpartition("/")[2] for name in names}
            if {"[Content_Types].xml", "xl/workbook.xml"} <= names:
                yield from read_workbook(source, "xlsx", survey_of(source, archive))
            elif "mimetype" in names and archive.read("mimetype").startswith(_ODS):
                check_ods_size(source, archive)
                yield from read_workbook(source, "ods")
            elif "[Content_Types].xml" in names or "mimetype" in names:
                raise Invalid(
                    "The file is an office document other than XLSX or ODS. Save it as XLSX or CSV."
                )
            elif {"manifest.json", "pool.json", "log.records"} <= in_any_folder:
                raise Invalid(
                    "The file is the archive of a whole pool. Choose Import an archive on the "
                    "Pools page, or send it to POST /archives."
                )
            elif {"model.json", "card.txt"} <= in_any_folder:
                raise Invalid(
                    "The file is a pool's model, and has no rows. To label a file with it, run "
                    "fewlabel predict."
                )
            else:
                yield from read_images(source, archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError):
        raise Invalid("The zip or XLSX file is damaged or cut short. Save it again.") from None


def _check_entries(source: Source, entries: list[zipfile.ZipInfo]) -> None:
    """An entry never yields more than its stated size, so a bomb shows before it is unpacked."""
    source.check_unpacked(sum(entry.file_size for entry in entries))
    for entry in entries:
        if entry.header_offset < 0:
            raise zipfile.BadZipFile
        if entry.flag_bits & _ENCRYPTED:
            raise Invalid("The zip file has a password. Pack it again without one.")
        if entry.compress_type not in _METHODS:
            raise Invalid(
                f"{quoted(entry.filename)} is packed by a method that cannot be read. "
                "Pack the zip file again with the standard method, deflate."
            )
