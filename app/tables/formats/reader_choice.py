"""Picks a file's reader: by its content where that tells, and else by its name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from app.errors import Invalid
from app.tables.formats import text, unread_formats
from app.tables.formats.delimited import read_delimited
from app.tables.formats.dialect import sniff
from app.tables.formats.json_records import TWITTER_PREFIX, read_json
from app.tables.formats.ris import is_ris, read_ris
from app.tables.source import Record, Source

_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"(?:[^"\\]|\\.)*"\s*:')


def records_of(source: Source, filename: str) -> Iterator[Record]:
    with source.path.open("rb") as file:
        head = file.read(2**13)
    if not head:
        raise Invalid("The file is empty. Send one with the rows to label.")
    unread_formats.refuse_by_first_bytes(head)
    suffix = PurePath(filename.lower().removesuffix(".gz")).suffix
    # Each of these readers needs a library that is slow to import.
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        from app.tables.formats.archive import read_archive

        return read_archive(source)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        from app.tables.formats.workbook import read_workbook

        return read_workbook(source, "xls")
    if head.startswith(b"PAR1") and b"\0" in head:
        from app.tables.formats.parquet import read_parquet

        return read_parquet(source)
    if suffix in (".xlsx", ".ods", ".zip", ".parquet", ".npy"):
        raise Invalid(
            f"The file's name ends in {suffix}, but its content is something else or damaged. "
            "Save it again, or give it the right ending."
        )
    return _text_records(source, suffix, head)


def _text_records(source: Source, suffix: str, head: bytes) -> Iterator[Record]:
    text.settle_encoding(source)
    options = source.options
    start = head.decode(str(source.detected["encoding"]), errors="ignore")
    start = re.sub(r"\r+\n?", "\n", start.lstrip("\ufeff"))
    looks_like_json = _JSON_START.match(text.without_fence(start)) or TWITTER_PREFIX.match(start)
    if suffix in (".json", ".jsonl", ".ndjson") or (looks_like_json and not options.delimiter):
        if one_a_line := suffix in (".jsonl", ".ndjson"):
            text.check_line_count(source)
        return read_json(source, one_a_line)
    if suffix == ".ris" or is_ris(start):
        return read_ris(source)
    if options.header_row is None and options.delimiter is None:
        unread_formats.refuse_by_text(start)
    text.check_line_count(source, quotes_join_lines=True)
    known = len(source.warnings)
    dialect = sniff(source)
    if suffix not in (".txt", ".text") or dialect.is_evident:
        return read_delimited(source, dialect)
    if not options.header_row:
        del source.warnings[known:]  # Doubts about a delimiter do not concern plain lines.
        return text.read_lines(source, dialect.is_quoted_column)
    if dialect.delimiter is None:
        dialect = replace(dialect, has_quotes=dialect.is_quoted_column, loose_quote=0)
    return read_delimited(source, dialect)
