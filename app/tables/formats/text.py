"""Bytes to lines of text, and the format of one text a line."""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from typing import TextIO

import chardet

from app.errors import Invalid
from app.tables.column_names import is_usual_name
from app.tables.header import SAMPLE_ROWS
from app.tables.source import Record, Source
from app.tables.wording import quoted

_DETECTION_BYTES = 2**25
# Plain ASCII such as "+AGE-" or "~{" would pass for these.
_SEVEN_BIT = ("utf-7", "hz")
# A table that was copied from a chat or a README comes between two such lines.
FENCE = re.compile(r"```[\w-]{0,10}[ \t]*(?:[\r\n]+|\Z)")
_UNDECODED = re.compile("[\ud800-\udfff]")


def encoding_of(data: bytes) -> str:
    """ASCII is called UTF-8, of which it is a part, since only the start of a file is looked at."""
    found = chardet.detect(
        data,
        max_bytes=_DETECTION_BYTES,
        prefer_superset=False,
        compat_names=False,
        exclude_encodings=_SEVEN_BIT,
    )
    if not (name := found["encoding"]):
        raise Invalid("The file is not text in any known encoding. If it is text, set encoding.")
    return "utf-8" if name == "ascii" else name


def settle_encoding(source: Source) -> None:
    with source.path.open("rb") as file:
        encoding = source.options.encoding or encoding_of(file.read(_DETECTION_BYTES))
    source.detected["encoding"] = encoding
    if not source.options.encoding and not encoding.startswith("utf"):
        source.warnings.append(
            f"The file is not UTF-8, and was read as {encoding}. "
            "If its letters look wrong, set encoding."
        )


def open_text(source: Source) -> TextIO:
    """Bytes that do not decode become surrogates, so that their line can be named."""
    encoding = str(source.detected["encoding"])
    return source.path.open(encoding=encoding, errors="surrogateescape", newline="")


def undecodable(source: Source, line: int) -> Invalid:
    return Invalid(
        f"Line {line:,} is not {source.detected['encoding']} text. "
        "Save the file as UTF-8, or set encoding to the one that it has."
    )


def has_surrogate(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None


def without_fence(start: str) -> str:
    return start[fence.end() :] if (fence := FENCE.match(start)) else start


def lines(source: Source) -> Generator[str, None, None]:
    """The file's lines with their ends, whichever those are. A code fence counts as blank."""
    longest, number, is_fenced = source.limits.max_row_characters, 0, False
    with open_text(source) as file:
        try:
            for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), 1):
                if len(line) > longest:
                    raise source.limits.refusal(
                        "max_row_characters", f"Line {number:,} has too many characters"
                    )
                if has_surrogate(line):
                    raise undecodable(source, number)
                if number == 1:
                    line = line.removeprefix("\ufeff")
                    is_fenced = FENCE.fullmatch(line) is not None
                if is_fenced and (number == 1 or line.strip() == "```"):
                    yield "\n"
                elif line != "\x1a":  # Old Windows tools end a file with this mark.
                    yield line
        except UnicodeError:
            raise undecodable(source, number + 1) from None


def check_line_count(source: Source, quotes_join_lines: bool = False) -> None:
    """Refuses far too many rows at once, before any is parsed. Blank rows count here."""
    if source.path.stat().st_size <= source.limits.max_rows:
        return
    count = inside = 0
    with open_text(source) as file, suppress(UnicodeError):  # reading will name the line
        while piece := file.read(2**20):
            if quotes_join_lines:
                parts = piece.split('"')
                piece, inside = "".join(parts[inside::2]), (inside + len(parts) - 1) % 2
            count += piece.count("\n") or piece.count("\r")
            source.check_rows(count - SAMPLE_ROWS)


def read_lines(source: Source, is_quoted: bool) -> Iterator[Record]:
    source.format, source.headers = "text", ["text"]
    source.detected["header_row"] = 0
    if is_quoted:
        source.warnings.append(
            "Each line was read as a row, with its quotes. If the file is a column that a "
            "spreadsheet saved, in which quotes enclose cells, give it the ending .csv."
        )
    for number, line in enumerate(lines(source), 1):
        cell = line.rstrip("\r\n")
        if not cell.strip():
            source.skip_blank_row()
            continue
        if number == 1 and is_usual_name(cell) and source.options.header_row is None:
            source.doubt_header(
                f"Line 1 ({quoted(cell)}) was read as a row. "
                "If it is a header, set header_row to 1."
            )
        yield number, [cell], ""
