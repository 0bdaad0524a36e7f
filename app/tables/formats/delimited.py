"""CSV, TSV and their kin."""

import csv
from collections.abc import Iterator
from itertools import chain, islice

from app.errors import Invalid
from app.tables import header
from app.tables.formats.dialect import Dialect
from app.tables.formats.text import count_lines, lines
from app.tables.source import Record, Source
from app.tables.wording import counted

_QUOTE_CURE = 'Put the whole cell in quotes and double each quote inside it (""), or remove it.'
# No decoded line holds a lone surrogate, so as a delimiter it divides nothing.
_NO_DELIMITER = "\udfff"


def read_delimited(source: Source, dialect: Dialect) -> Iterator[Record]:
    source.format = "tsv" if dialect.delimiter == "\t" else "csv"
    source.detected["delimiter"] = dialect.delimiter or "none"
    if not dialect.has_quotes:
        source.warnings.append("The file's quotes do not enclose cells, so they were kept as text.")
    if count_lines(source) > source.limits.max_rows + 1:
        _count_rows(source, dialect)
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


def _reader(feed: Iterator[str], dialect: Dialect, strict: bool) -> Iterator[list[str]]:
    return csv.reader(
        feed,
        delimiter=dialect.delimiter or _NO_DELIMITER,
        quoting=csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE,
        skipinitialspace=dialect.spaced,
        strict=strict,
    )


class _Feed:
    """Hands lines to the csv module, and keeps those of the row that it is reading."""

    def __init__(self, source: Source, skipped: int) -> None:
        self.source = source
        self.start = skipped + 1
        self.lines: list[str] = []

    def __iter__(self) -> Iterator[str]:
        limits, size = self.source.limits, 0
        for line in islice(lines(self.source), self.start - 1, None):
            size = size + len(line) if self.lines else len(line)
            if size > limits.max_row_characters or len(self.lines) > limits.max_cell_characters:
                raise limits.refusal(
                    "max_row_characters"
                    if size > limits.max_row_characters
                    else "max_cell_characters",
                    f"A quote on line {self.start:,} is never closed, or its row is too long",
                )
            self.lines.append(line)
            yield line

    def end_row(self) -> None:
        self.start += len(self.lines)
        self.lines.clear()


def _count_rows(source: Source, dialect: Dialect) -> None:
    """Refuses too many rows before any is stored. Lines alone do not tell: cells may hold some."""
    feed, most = _Feed(source, dialect.skipped_lines), source.limits.max_rows
    for count, _ in enumerate(_reader(iter(feed), dialect, strict=False)):
        feed.end_row()
        if count > most + header.SAMPLE_ROWS:
            source.check_rows(count)


def _records(source: Source, dialect: Dialect) -> Iterator[Record]:
    feed = _Feed(source, dialect.skipped_lines)
    try:
        for cells in _reader(iter(feed), dialect, strict=True):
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
