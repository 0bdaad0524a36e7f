"""Works out how a delimited file is written, from its first lines."""

import csv
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from app.tables import header
from app.tables.cell_looks import is_sentence
from app.tables.column_names import is_usual_name
from app.tables.formats.text import lines
from app.tables.source import Record, Source
from app.tables.wording import listed, quoted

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
    loose_quote: int = 0  # the line that shows that quotes are only text
    spaced: bool = False  # a space follows each delimiter, also before an opening quote
    is_evident: bool = False  # the first rows are unmistakably a table with this delimiter
    is_quoted_column: bool = False  # a single column, in which a program has quoted some cells


class _Fit(NamedTuple):
    """How well a delimiter makes a table of the first lines. Earlier fields count for more."""

    regular_share: float
    has_header: bool
    is_not_prose: bool
    starts_at_top: bool


def sniff(source: Source) -> Dialect:
    head = _head(source)
    declared = _SEP_LINE.fullmatch(head[0]) if head else None
    delimiter = source.options.delimiter or (declared[1] if declared else None)
    is_evident = delimiter is not None
    head = head[max(source.options.header_row or 1, 2 if declared else 1) - 1 :]
    if delimiter is None:
        fits = {each: fit for each in _DELIMITERS if (fit := _fit(_sample(head, each), each))}
        if not fits:
            return _single_column(source)
        fit = max(fits.values())
        delimiter = _likeliest(source, [each for each in fits if fits[each] == fit], head)
        is_tabbed = delimiter == "\t" and fit.starts_at_top
        is_evident = fit.regular_share == 1 and fit.is_not_prose and (fit.has_header or is_tabbed)
    loose = _loose_quote_in_tsv(source) if delimiter == "\t" else 0
    return Dialect(
        delimiter,
        skipped_lines=1 if declared else 0,
        has_quotes=not loose,
        loose_quote=loose,
        spaced=_is_spaced(head, delimiter),
        is_evident=is_evident,
    )


def _likeliest(source: Source, delimiters: list[str], head: list[str]) -> str:
    """Chooses among delimiters that make equally regular tables, by the cells that each gives.

    clevercsv is asked only here, since it cuts a single column of texts at its commas.
    """
    # People do not type tabs into cells, so a tab needs no second opinion.
    if len(delimiters) == 1 or "\t" in delimiters:
        return delimiters[0]
    import clevercsv  # It is slow to import, and few files leave a choice.

    sample = "".join(head[: header.SAMPLE_ROWS])[: 2**15].replace("\0", "")
    found = clevercsv.Detector().detect(sample, delimiters=delimiters)
    best = found.delimiter if found else None
    # Files have semicolons because their cells have commas, which clevercsv does not know.
    chosen = best if best in delimiters and ";" not in delimiters else delimiters[0]
    if chosen != best:
        source.warnings.append(
            f"Each of {listed(delimiters)} could divide the cells, and {quoted(chosen)} was used. "
            "If that is wrong, set delimiter."
        )
    return chosen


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


def _fit(sample: list[Record], delimiter: str) -> _Fit | None:
    """None if the lines are better read as one column, in which the delimiter is punctuation."""
    titles = header.count_titles(sample) if sample else 0
    rows = [cells for _, cells, _ in sample[titles:]]
    if not rows or (width := len(rows[0])) < 2:
        return None
    regular = sum(len(row) == width or (len(row) > width and not row[-1]) for row in rows)
    share, verdict = regular / len(rows), header.is_header(rows)
    is_prose = delimiter != "\t" and all(cell.startswith(" ") for cell in rows[0][1:])
    if is_prose and not verdict and (share < 0.5 or any(map(is_sentence, rows[0]))):
        return None
    if titles and len(sample[0][1]) == 1:
        # The top line is a title only if what follows is clearly a table.
        is_adjacent = sample[titles][0] == sample[0][0] + titles
        if is_adjacent and is_usual_name(sample[0][1][0]) and not all(map(is_usual_name, rows[0])):
            return None
        is_clear = share >= 0.8 and len(rows) > titles and not is_prose
        if verdict is False and is_adjacent and not sample[0][1][0].startswith("#"):
            is_clear &= width > 2
        if not (is_clear or (verdict and share > 0.5 and len(rows) > 1)):
            return None
    return _Fit(share, verdict is True, not is_prose, not titles)


def _is_spaced(head: list[str], delimiter: str) -> bool:
    first = next((line for line in head if delimiter in line), "")
    is_header_spaced = first.count(delimiter + " ") == first.count(delimiter) > 0
    return is_header_spaced and any(f'{delimiter} "' in line for line in head)


def _filled_lines(source: Source) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(islice(lines(source), source.limits.max_rows + 1), 1):
        if line.strip():
            yield number, line.rstrip("\r\n")


def _loose_quote_in_tsv(source: Source) -> int:
    """Many programs write TSV with no quoting. Then each line is a row, and quotes pair badly."""
    tabs = found = 0
    for number, line in _filled_lines(source):
        if tabs not in (0, line.count("\t")):
            return 0
        tabs = line.count("\t")
        if not found and '"' in line:
            opened = (cell for cell in line.split("\t") if cell.startswith('"'))
            found = 0 if all(map(_QUOTED_CELL.fullmatch, opened)) else number
    return found


def _single_column(source: Source) -> Dialect:
    """A program quotes whole cells. A person who types one column may open a line with a quote."""
    inside = was_needed = False
    for number, line in _filled_lines(source):
        if inside or line.startswith('"'):
            rest = (line if inside else line[1:]).replace('""', "")
            if '"' in rest[:-1]:
                return Dialect(None, has_quotes=inside, loose_quote=0 if inside else number)
            inside = not rest.endswith('"')
            was_needed |= inside or '""' in line or "\t" in line
    return Dialect(None, is_quoted_column=was_needed and not inside)
