"""Finds where a grid of cells begins: after any title rows, with or without a header."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from app.errors import Invalid
from app.tables import numerals
from app.tables.cell_looks import filled, is_sentence, is_value
from app.tables.column_names import is_usual_name, name_key, placeholder
from app.tables.extra_headers import is_unit, without_extra_headers
from app.tables.source import Record, Source
from app.tables.wording import counted, listed

SAMPLE_ROWS = 200
_MOST_TITLES = 30
# Wider rows tell no more, and cost time.
_SAMPLE_COLUMNS = 60

Rows = Sequence[Sequence[str]]


def usual_width(rows: Rows) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width))


def _counts_up(row: Sequence[str]) -> bool:
    """Whether the row's numbers could name columns: years, or pandas' 0, 1, 2 and nothing else."""
    cells = [cell.strip() for cell in row[:_SAMPLE_COLUMNS] if is_value(cell)]
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) <= 4 for cell in cells):
        return False
    is_whole_row = cells[0] == "0" and filled(row)[0] == "0"
    is_consecutive = all(int(b) - int(a) == 1 for a, b in pairwise(cells))
    return is_consecutive and (is_whole_row or 1900 <= int(cells[0]) <= 2100)


def _is_expected(row: Sequence[str], expected: Sequence[str]) -> bool:
    return bool(expected) and not set(map(name_key, row)).isdisjoint(map(name_key, expected))


def is_header(rows: Rows, expected: Sequence[str] = ()) -> bool | None:
    """Whether the first row names the columns of the rest; None if nothing tells."""
    first, below = rows[0][:_SAMPLE_COLUMNS], rows[1:50]
    if _is_expected(first, expected):
        return True
    # Files that were pasted together repeat their header. Rows that are all alike do too.
    below = [row for row in below if row != rows[0]] or below
    has_value = has_name = recurs = heads_sentences = False
    for at, cell in enumerate(first):
        column = filled([row[at] for row in below if at < len(row)])
        present = [other for other in column if not numerals.is_gap(other)]
        holds_values = sum(map(is_value, present)) > 0.6 * len(present)
        if is_value(cell):
            has_value |= holds_values or not below
        elif cell.strip() and not numerals.is_gap(cell):
            if holds_values:
                return True
            recurs |= cell in column
            has_name |= is_usual_name(cell) and cell not in column
            heads_sentences |= 2 * sum(map(is_sentence, column)) > len(column)
    is_terse = not any(map(is_sentence, first))
    if has_name and is_terse and not is_value(first[0]):
        return True
    if has_value:
        is_indexed = not first[0].strip() and first[1] == "0"
        could_name = is_indexed or (_counts_up(first) and not any(map(_counts_up, below[:1])))
        return None if could_name else False
    if recurs:
        return False
    return True if heads_sentences and is_terse and len(first) > 1 else None


def _titles_of_one_column(sample: Sequence[Record]) -> int:
    """Width tells nothing here, so a title shows by a bare name that follows it."""
    cells = [row[0] for _, row, _ in sample]
    if len(cells[0].split()) == 1 and not cells[0].startswith("#"):
        return 0
    for at, cell in enumerate(cells[1 : min(10, len(cells) - 1)], 1):
        is_set_off = sample[at][0] > sample[at - 1][0] + 1 or not cells[at - 1]
        follows_comments = all(above.startswith("# ") for above in cells[:at])
        is_name = cell.strip().isidentifier() and cell not in cells[at + 1 :]
        is_unlike_rest = (
            is_usual_name(cell) or is_sentence(cells[at + 1]) or is_value(cells[at + 1])
        )
        if is_name and is_unlike_rest and (is_set_off or follows_comments):
            return at
    return 0


def count_titles(sample: Sequence[Record]) -> int:
    """How many of the first rows stand above the table: titles, notes and comments."""
    rows = [cells for _, cells, _ in sample]
    width = max(len(filled(row)) for row in rows)
    full_width = usual_width(rows[-50:])
    if max(map(len, rows)) == 1:
        return _titles_of_one_column(sample)
    titles = 0
    for at, (row, following) in enumerate(pairwise(rows[: _MOST_TITLES + 1])):
        cells = filled(row)
        is_narrow = len(row) < full_width or len(cells) <= width / 2
        if not cells or not is_narrow or (len(cells) > 1 and all(map(is_usual_name, cells))):
            break
        # A header may leave names out too, so a narrow row is a title only on further signs.
        is_alone = len(cells) == 1 and bool(row[0].strip()) and not is_usual_name(cells[0])
        is_set_off = sample[at + 1][0] > sample[at][0] + 1
        if len(filled(following)) <= len(cells):
            continue
        verdict = is_header(rows[at + 1 :])
        if verdict is None:
            is_title = is_alone or is_set_off or row[0].startswith("#")
            is_title &= not any(map(is_sentence, following)) or len(row) == 1
        else:
            is_title = verdict or len(row) == 1
        if is_title:
            titles = at + 1
    return titles


def _wide_titles(sample: Sequence[Record]) -> int:
    """How many rows are titles although they are as wide as a narrow table, or nearly so."""
    rows = [cells for _, cells, _ in sample[:60]]
    gaps = [after - before for (before, _, _), (after, _, _) in pairwise(sample[:12])]
    for at, (title, row) in enumerate(pairwise(rows[: min(10, len(rows) - 2)]), 1):
        cells = filled(title)
        if not cells or len(cells) > 3 or any(map(is_usual_name, cells)):
            break
        # A title may say "Exported:" or give a date, and a blank line may set it off.
        is_marked = _is_caption(cells[0]) or gaps[at - 1] > gaps[at]
        is_marked |= len(cells) < len(filled(row)) or any(map(is_value, cells[1:]))
        if _names_columns(row, rows[at + 1 :], is_marked):
            return at
        if not _is_caption(cells[0]) and (at > 1 or is_header(rows)):
            break
    return 0


def _is_caption(cell: str) -> bool:
    return cell.rstrip().endswith(":")


def _names_columns(row: Sequence[str], below: Rows, follows_title: bool) -> bool:
    """Whether the row is plainly a header, although the row above it could be one too."""
    if len(filled(row)) < usual_width(below):
        return False
    heads = []
    for at, cell in enumerate(row[:_SAMPLE_COLUMNS]):
        column = filled([other[at] for other in below if at < len(other)])
        unlike_a_name = (is_value, is_sentence, _is_caption, numerals.is_gap, is_unit)
        if cell in column or any(test(cell) for test in unlike_a_name):
            return False
        heads.append(
            sum(is_value(each) or is_sentence(each) for each in column) > 0.6 * len(column)
        )
    names = list(map(is_usual_name, row))
    if follows_title:
        return any(names) or any(heads)
    if len(row) > 1 and all(names):
        return True
    return any(names) and any(heads) and all(map(max, names, heads))


def take_header(source: Source, sample: list[Record]) -> list[Record]:
    """Sets the source's headers from its first rows that are not blank, and returns the data."""
    if not sample:
        return []
    given = source.options.header_row
    if given is None:
        start = count_titles(sample)
        if not _is_expected(sample[start][1], source.expected) and (
            more := _wide_titles(sample[start:])
        ):
            start += more
            source.detected["header_in_doubt"] = 1
        has_header = _judge(source, sample[start:])
    else:
        start, has_header = _given_start(source, sample, given), given > 0
    if start:
        titles = [" ".join(filled(cells)) for _, cells, _ in sample[:start]]
        source.warnings.append(
            f"Left out {counted(start, 'row')} above the table: {listed(titles, 3)}. "
            "If the table starts elsewhere, set header_row."
        )
    number, cells, _ = sample[start]
    source.check_columns(len(cells))
    source.detected["header_row"] = number if has_header else 0
    source.headers = list(cells) if has_header else [placeholder(at) for at in range(len(cells))]
    return without_extra_headers(source, sample[start + 1 :]) if has_header else sample[start:]


def _given_start(source: Source, sample: list[Record], given: int) -> int:
    places = [number for number, _, _ in sample]
    if given and given not in places:
        raise Invalid(
            f"header_row is {given}, but {source.place(given).lower()} is blank or starts no row. "
            f"Count {source.unit}s from 1, or use 0 for a file with no header."
        )
    return places.index(given) if given else 0


def _judge(source: Source, sample: list[Record]) -> bool:
    number, first, _ = sample[0]
    verdict = is_header([cells for _, cells, _ in sample], source.expected)
    seen = f"{source.place(number)} ({listed(first, 3)})"
    if verdict is None:
        verdict = not all(map(is_sentence, filled(first)))
        if verdict:
            source.doubt_header(
                f"{seen} was taken for the header. If it is data, set header_row to 0."
            )
    if not verdict:
        source.doubt_header(
            f"{seen} looks like data, so the columns are named column_1 and so on. "
            f"If it is the header, set header_row to {number}."
        )
    return verdict


def sample_of(source: Source, records: Iterator[Record]) -> list[Record]:
    """The first records: enough to find the header, and few if they are huge."""
    sample: list[Record] = []
    size, given = 0, source.options.header_row or 0
    for record in records:
        sample.append(record)
        size += sum(map(len, record[1])) + len(record[1])
        if size > 2**24 or (len(sample) >= SAMPLE_ROWS and record[0] > given):
            break
    return sample
