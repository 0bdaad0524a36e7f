"""Works out how a delimited file is written, from its first lines."""

import csv
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from app.tables import header
from app.tables.formats.text import lines
from app.tables.names import is_usual_name
from app.tables.source import Record, Source

# Cell length has its own limit, which names the line.
csv.field_size_limit(2**31 - 1)

_DELIMITERS = "\t;,|"
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')


@dataclass(frozen=True)
class Dialect:
    delimiter: str | None  # None for a single column, in which no character divides cells
    skipped_lines: int = 0
    has_quotes: bool = True
    spaced: bool = False  # a space follows each delimiter, also before an opening quote
    is_evident: bool = False  # the first rows are unmistakably a table with this delimiter


def sniff(source: Source) -> Dialect:
    head = _head(source)
    declared = _SEP_LINE.fullmatch(head[0]) if head else None
    skipped = 1 if declared else 0
    head = head[skipped:]
    delimiter = source.options.delimiter or (declared[1] if declared else None)
    is_evident = delimiter is not None
    if delimiter is None:
        given = source.options.header_row or 1
        fits = {each: _fit(_sample(head[given - 1 :], each), each) for each in _DELIMITERS}
        best = max(fits, key=lambda each: fits[each])
        if not fits[best]:
            return Dialect(None, has_quotes=_quotes_one_column(source))
        delimiter, is_evident = best, fits[best][0] == 1 and (best == "\t" or fits[best][1] == 1)
    has_quotes = delimiter != "\t" or not _is_unquoted_tsv(source)
    return Dialect(delimiter, skipped, has_quotes, _is_spaced(head, delimiter), is_evident)


def _head(source: Source) -> list[str]:
    head, size = [], 0
    with closing(lines(source)) as every_line:
        for line in every_line:
            head.append(line[: 2**20])
            size += len(line)
            if size > 2**21 or len(head) > 2_000 + (source.options.header_row or 0):
                break
    return head


def _sample(head: list[str], delimiter: str) -> list[Record]:
    reader = csv.reader(head, delimiter=delimiter)
    sample: list[Record] = []
    for cells in reader:
        if "".join(cells).strip():
            sample.append((reader.line_num, cells, ""))
        if len(sample) == header.SAMPLE_ROWS:
            break
    return sample


def _fit(sample: list[Record], delimiter: str) -> tuple[float, ...]:
    """How well a delimiter makes a table, for comparison with others; empty if it makes none."""
    if not sample:
        return ()
    titles = header.count_titles(sample)
    rows = [cells for _, cells, _ in sample[titles:]]
    width = len(rows[0])
    if width < 2:
        return ()
    regular = sum(len(row) == width or (len(row) > width and not row[-1]) for row in rows)
    share, verdict = regular / len(rows), header.is_header(rows)
    # Punctuation: a space follows it, and a header does not stand above it.
    is_prose = delimiter != "\t" and all(cell.startswith(" ") for cell in rows[0][1:])
    if not verdict:
        has_one_name = titles == 1 and len(sample[0][1]) == 1 and sample[1][0] == sample[0][0] + 1
        if has_one_name and (is_prose or verdict is False or is_usual_name(sample[0][1][0])):
            return ()
        if is_prose and (share < 0.5 or any(map(header.is_sentence, rows[0]))):
            return ()
        if titles and share < 0.8:
            return ()
    return share, verdict is True, not is_prose, -titles, delimiter == "\t", verdict is None


def _is_spaced(head: list[str], delimiter: str) -> bool:
    first = next((line for line in head if delimiter in line), "")
    is_header_spaced = first.count(delimiter + " ") == first.count(delimiter) > 0
    return is_header_spaced and any(f'{delimiter} "' in line for line in head)


def _has_loose_quote(cells: list[str]) -> bool:
    return any(cell.startswith('"') and not _QUOTED_CELL.fullmatch(cell) for cell in cells)


def _bare_lines(source: Source) -> Iterator[str]:
    for number, line in enumerate(lines(source)):
        if line.strip():
            yield line.rstrip("\r\n")
        else:
            source.check_rows(number // 2)


def _is_unquoted_tsv(source: Source) -> bool:
    """Many programs write TSV with no quoting. Then each line is a row, and quotes pair badly."""
    tabs, has_loose_quote = None, False
    for line in _bare_lines(source):
        if tabs not in (None, line.count("\t")):
            return False
        tabs = line.count("\t") or None
        has_loose_quote = has_loose_quote or ('"' in line and _has_loose_quote(line.split("\t")))
    return has_loose_quote


def _quotes_one_column(source: Source) -> bool:
    """A program quotes every cell that has a comma; a person who types one column quotes none."""
    inside = False
    for line in _bare_lines(source):
        if inside or line.startswith('"'):
            rest = (line if inside else line[1:]).replace('""', "")
            if '"' in rest[:-1]:
                return False
            inside = not rest.endswith('"')
    return True
