"""Picks a file's reader: by its first bytes where they tell, and else by its name."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from app.errors import Invalid
from app.tables.formats import text
from app.tables.formats.delimited import read_delimited
from app.tables.formats.dialect import Dialect, sniff
from app.tables.formats.json_records import read_json
from app.tables.source import Record, Source

_FORMATS = "CSV, TSV, JSON, JSON Lines, one text a line, XLSX, Parquet, .npy, or a zip of images"
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP": "a single image",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b|.{257}ustar[\0 ]": (
        "an archive other than zip or plain gzip"
    ),
    rb"SQLite format 3\0": "a database",
    rb"ARROW1\0": "an Arrow file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"(?i:(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype html))": "an XML or HTML document",
    rb"\{\\rtf": "a rich text document",
}
_JSON_START = re.compile(r'[\s\ufeff]*(?:\[\s*)?\{\s*"(?:[^"\\]|\\.)*"\s*:')


def records_of(source: Source, filename: str) -> Iterator[Record]:
    with source.path.open("rb") as file:
        head = file.read(512)
    if not head:
        raise Invalid("The file is empty. Send one with the rows to label.")
    for magic, what in _UNREAD.items():
        if re.match(magic, head, re.DOTALL):
            raise Invalid(f"The file is {what}, which cannot be read. Send {_FORMATS}.")
    suffix = PurePath(filename.lower().removesuffix(".gz")).suffix
    # Each of these readers needs a library that is slow to import.
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        from app.tables.formats.archive import read_archive

        return read_archive(source)
    if head.startswith(b"PAR1") and b"\0" in head:
        from app.tables.formats.parquet import read_parquet

        return read_parquet(source)
    if suffix in (".xlsx", ".zip", ".parquet", ".npy"):
        raise Invalid(
            f"The file's name ends in {suffix}, but its content is something else or damaged. "
            "Save it again, or give it the right ending."
        )
    return _text_records(source, suffix, head)


def _text_records(source: Source, suffix: str, head: bytes) -> Iterator[Record]:
    text.settle_encoding(source)
    options = source.options
    start = head.decode(str(source.detected["encoding"]), errors="ignore")
    if suffix in (".json", ".jsonl", ".ndjson") or (
        _JSON_START.match(start) and not options.delimiter
    ):
        if one_a_line := suffix in (".jsonl", ".ndjson"):
            text.check_line_count(source)
        return read_json(source, one_a_line)
    text.check_line_count(source, quotes_join_lines=True)
    dialect = sniff(source)
    if suffix not in (".txt", ".text") or dialect.is_evident:
        return read_delimited(source, dialect)
    if options.header_row:
        return read_delimited(
            source, dialect if dialect.delimiter else Dialect(None, has_quotes=False)
        )
    return text.read_lines(source)
