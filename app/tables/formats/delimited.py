"""CSV, TSV and their kin."""

import csv
from collections.abc import Iterator
from itertools import chain, islice

from app.errors import Invalid
from app.tables import header
from app.tables.formats.dialect import Dialect
from app.tables.formats.text import lines
from app.tables.source import Record, Source
from app.tables.wording import counted

_QUOTE_CURE = 'Put the whole cell in quotes and double each quote inside it (""), or remove it.'
# No decoded line holds a lone surrogate, so as a delimiter it divides nothing.
_NO_DELIMITER = "\udfff"


def read_delimited(source: Source, dialect: Dialect) -> Iterator[Record]:
    source.format = "tsv" if dialect.delimiter == "\t" else "csv"
    source.detected["delimiter"] = dialect.delimiter or "none"
    if dialect.loose_quote:
        source.warnings.append(
            f"A quote on line {dialect.loose_quote:,} encloses no cell, so all quotes were kept as "
            "text, and each line is a row. If quotes should enclose cells, correct that line."
        )
    records = _records(source, dialect)
    sample = header.take_header(source, header.sample_of(source, records))
    width = len(source.headers)
    named = max((at + 1 for at, name in enumerate(source.headers) if name.strip()), default=width)
    rows = [cells for _, cells, _ in sample]
    # Where the last column may be empty, an empty cell too many may as well be a shifted row.
    ends_filled = all("".join(cells[width - 1 :]) for cells in rows)
    usual = header.usual_width(rows) if rows else width
    for record in chain(sample, records):
        number, cells, _ = record
        if len(cells) != width:
            is_trailing = not "".join(cells[width:]).strip() and (
                ends_filled or len(cells) == usual
            )
            if not (is_trailing if len(cells) > width else len(cells) >= named):
                raise _ragged(source, number, len(cells))
            del cells[width:]
        yield record


class _Feed:
    """Hands lines to the csv module, and keeps those of the row that it is reading."""

    def __init__(self, source: Source, skipped: int) -> None:
        self.source = source
        self.start = skipped + 1
        self.lines: list[str] = []

    def __iter__(self) -> Iterator[str]:
        size = 0
        for line in islice(lines(self.source), self.start - 1, None):
            size = size + len(line) if self.lines else len(line)
            if self.lines and (limit := self._passed_limit(size)):
                what = f"A quote on line {self.start:,} is never closed, or its cell is too long"
                raise self.source.limits.refusal(limit, what)
            self.lines.append(line)
            yield line

    def _passed_limit(self, size: int) -> str | None:
        limits = self.source.limits
        if len(self.lines) > limits.max_cell_characters:
            return "max_cell_characters"
        return "max_row_characters" if size > limits.max_row_characters else None

    def end_row(self) -> None:
        self.start += len(self.lines)
        self.lines.clear()


def _records(source: Source, dialect: Dialect) -> Iterator[Record]:
    feed = _Feed(source, dialect.skipped_lines)
    reader = csv.reader(
        feed,
        delimiter=dialect.delimiter or _NO_DELIMITER,
        quoting=csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE,
        skipinitialspace=dialect.spaced,
        strict=True,
    )
    try:
        for cells in reader:
            if len(feed.lines) > 1:
                _check_swallowed_rows(source, dialect, feed, len(cells))
            is_empty_cell = dialect.delimiter is None and '"' in feed.lines[0]
            if feed.lines[0].strip() and (any(cells) or is_empty_cell):
                yield feed.start, cells, ""
            else:
                source.skip_blank_row()
            feed.end_row()
    except csv.Error as error:
        fault = "is never closed" if "end of data" in str(error) else "closes in mid-cell"
        if len(feed.lines) > 1 and "end of data" not in str(error):
            fault += f" on line {feed.start + len(feed.lines) - 1:,}"
        raise Invalid(f"A quote on line {feed.start:,} {fault}. {_QUOTE_CURE}") from None


def _check_swallowed_rows(source: Source, dialect: Dialect, feed: _Feed, width: int) -> None:
    """Two stray quotes make one valid cell of the rows between them. Those still look like rows."""
    delimiter = dialect.delimiter or _NO_DELIMITER
    for line in filter(str.strip, feed.lines):
        if line.count(delimiter) != width - 1 or (delimiter + " " in line and not dialect.spaced):
            return
    span = f"lines {feed.start:,} to {feed.start + len(feed.lines) - 1:,}"
    doubt = f"A quote joins {span} into one row, though each looks like a row of its own."
    if (
        width > 1
        and sum(map(bool, map(str.strip, feed.lines))) > 2
        and not source.options.delimiter
    ):
        raise Invalid(f"{doubt} {_QUOTE_CURE} If they are one row, set delimiter to say so.")
    source.warn_once("joined_rows", f"{doubt} If the quote is a stray one, remove it.")


def _ragged(source: Source, line: int, count: int) -> Invalid:
    width, start = len(source.headers), source.detected["header_row"]
    cure = (
        "Put quotes around any cell that holds the delimiter"
        if count > width
        else "Add the missing cells, quote any cell with a line break, or remove the line"
    )
    return Invalid(
        f"Line {line:,} has {counted(count, 'cell')}, but "
        f"{f'the header on line {start}' if start else 'the first row'} has {width:,}. {cure}. "
        f"If the delimiter is not {source.detected['delimiter']!r} or the header is elsewhere, "
        "set delimiter or header_row."
    )
