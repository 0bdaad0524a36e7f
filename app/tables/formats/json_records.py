"""JSON and JSON Lines: records, texts or lists of cells, bare or in the usual wrappers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TypeAlias

from app.errors import Invalid, TooLarge
from app.tables import header
from app.tables.block_builder import EMPTY_CELL_BYTES, placed
from app.tables.formats.json_values import Scanner
from app.tables.formats.text import FENCE, has_surrogate, open_text
from app.tables.formats.typed_cells import typed_cells
from app.tables.source import Record, Source
from app.tables.wording import counted, listed, quoted

Values: TypeAlias = Iterator[tuple[int, Any]]

# The files of a Twitter archive are JSON after this.
TWITTER_PREFIX = re.compile(r"window\.YTD\.[\w.]+ ?= ?")
# A saved page of an API's results has its rows under one of these keys, and little else.
_PAGE_ROWS = {"data", "items", "results", "records", "statuses", "value"}
_PAGE_REST = re.compile(
    r"meta(data)?|search_metadata|includes|errors|links|__twarc|kind|etag|count|total.*|@odata.*"
    r"|(next|prev|pag(e|ing|ination)|per_page|has_more|cursor|offset|limit).*",
    re.IGNORECASE,
)
# Past this many keys, the rest of the file is checked before its rows grow any wider.
_MANY_KEYS = 500


def read_json(source: Source, one_a_line: bool) -> Iterator[Record]:
    source.format = "jsonl" if one_a_line else "json"
    source.refuse_options("delimiter")
    with open_text(source) as file:
        values = _values(source, Scanner(source, file), one_a_line)
        first = list(islice(values, 1))
        is_grid = bool(first) and isinstance(first[0][1], list)
        read = _grid if is_grid else object_records
        first_keys = 0
        for record in read(source, _unpaged(source, first, values)):
            _check_characters(source, record[0], record[1])
            first_keys = first_keys or len(source.headers)
            if len(source.headers) > first_keys + _MANY_KEYS:
                _check_keys(source, one_a_line)
                first_keys = source.limits.max_columns
            yield record


def _check_keys(source: Source, one_a_line: bool) -> None:
    """Refuses a file with too many keys at once. Every key makes every later row longer."""
    scout = replace(source, warnings=[], detected=dict(source.detected))
    keys: dict[str, int] = {}
    cells = 0
    with open_text(source) as file:
        values = _values(scout, Scanner(scout, file), one_a_line)
        for _, value in _unpaged(scout, list(islice(values, 1)), values):
            if isinstance(value, dict) and value:
                cells += 1 + max(keys.setdefault(key, len(keys)) for key in value)
                source.check_columns(len(keys))
    try:
        source.check_unpacked(EMPTY_CELL_BYTES * cells)
    except TooLarge as error:
        raise TooLarge(
            f"The records have {len(keys):,} different keys, and each becomes a column. {error}"
        ) from None


def _unpaged(source: Source, first: list[tuple[int, Any]], rest: Values) -> Values:
    """The values, or the rows inside them if each is a page of an API's results."""
    page = first[0][1] if first and isinstance(first[0][1], dict) else {}
    key, *others = [key for key in page if not _PAGE_REST.fullmatch(key)] or [""]
    rows = page.get(key)
    holds_rows = isinstance(rows, list) and len(rows) > 1 and isinstance(rows[0], dict)
    # An order has items and a total too, so a page has to show some other sign of being one.
    is_page = key in _PAGE_ROWS and not others and bool(page.keys() - {key, "count", "total"})
    if not is_page or not holds_rows or key in source.expected:
        yield from chain(first, rest)
        return
    source.detected["rows_key"] = key
    source.warnings.append(
        f"The file holds pages of results. Read the rows under {quoted(key)} in each, "
        "and left out the rest."
    )
    for number, page in chain(first, rest):
        if not isinstance(page, dict) or not isinstance(page.get(key, []), list):
            raise _unlike(source, number)
        if key not in page and not all(map(_PAGE_REST.fullmatch, page)):
            raise _unlike(source, number)
        yield from ((number, row) for row in page.get(key, []))


def _values(source: Source, scanner: Scanner, one_a_line: bool) -> Values:
    scanner.skip(TWITTER_PREFIX)
    scanner.is_fenced = scanner.skip(FENCE)
    if scanner.peek() == "[" and not _starts_lines_of_lists(scanner):
        source.format = "json"
        scanner.take("[")
        yield from scanner.elements()
        if scanner.peek():
            raise scanner.broken("More follows the end of the list", scanner.line)
        return
    values = scanner.sequence()
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0][1], dict) and not one_a_line:
        source.unit = "record"
        yield from enumerate(_unwrapped(source, first[0][1]), 1)
    else:
        source.format = "jsonl"
        yield from chain(first, values)


def _starts_lines_of_lists(scanner: Scanner) -> bool:
    line, _, rest = scanner.text[scanner.at :].partition("\n")
    return line.rstrip().endswith("]") and rest.lstrip().startswith("[")


def _unwrapped(source: Source, content: dict[str, Any]) -> list[Any]:
    """The rows of a file that is one object: `{"data": [...]}`, or one of pandas' layouts."""
    parts = list(content.values())
    names, data = content.get("columns"), content.get("data")
    if isinstance(names, list) and isinstance(data, list):
        source.expected = [*source.expected, *map(str, names)]
        return [names, *data]
    if parts and all(isinstance(part, dict) for part in parts):
        inner = dict.fromkeys(key for part in parts for key in part)
        if all(map(str.isdecimal, inner)):
            return [
                {name: part[key] for name, part in content.items() if key in part} for key in inner
            ]
        if not any(isinstance(value, list) for part in parts for value in part.values()):
            return [{"": key} | part for key, part in content.items()]
    lists = {key: part for key, part in content.items() if isinstance(part, list) and part}
    tables = [key for key, part in lists.items() if isinstance(part[0], dict)]
    if not tables and len(lists) == len(parts) and len({len(part) for part in parts}) == 1:
        return [dict(zip(content, row, strict=True)) for row in zip(*parts, strict=True)]
    if not lists and not any(isinstance(part, dict) for part in parts):
        return [] if [] in parts else [content]
    if len(chosen := tables or list(lists)) != 1:
        raise Invalid(
            f"The file is one object with the keys {listed(list(content))}, and it is not clear "
            "which holds the rows. Save the rows as a plain list, or as JSON Lines."
        )
    source.detected["rows_key"] = chosen[0]
    if others := [key for key in content if key != chosen[0]]:
        source.warnings.append(
            f"Read the rows under {quoted(chosen[0])}. Left out {listed(others)}."
        )
    return lists[chosen[0]]


def object_records(source: Source, values: Values) -> Iterator[Record]:
    """Rows from objects, whose keys become the columns, or from bare texts."""
    source.refuse_options("header_row")
    positions: dict[str, int] = {}
    holds_objects = None
    for number, value in values:
        is_object = isinstance(value, dict)
        if isinstance(value, list) or holds_objects not in (None, is_object):
            raise _unlike(source, number)
        holds_objects = is_object
        record = value if is_object else {"text": value}
        cells, letters = typed_cells(record.values(), source, number)
        if list(record) != source.headers:
            new = [key for key in record if key not in positions]
            _check_characters(source, number, new)
            positions.update((key, at) for at, key in enumerate(new, len(source.headers)))
            source.headers += new
            source.check_columns(len(positions))
            cells, letters = placed([positions[key] for key in record], cells, letters)
        yield number, cells, letters


def _grid(source: Source, values: Values) -> Iterator[Record]:
    source.unit = "record"

    def rows() -> Iterator[Record]:
        for number, (_, value) in enumerate(values, 1):
            if not isinstance(value, list):
                raise _unlike(source, number)
            cells, letters = typed_cells(value, source, number)
            _check_characters(source, number, cells)
            yield number, cells, letters

    records = rows()
    sample = header.take_header(source, header.sample_of(source, records))
    for number, cells, letters in chain(sample, records):
        if len(cells) != len(source.headers):
            raise Invalid(
                f"{source.place(number)} has {counted(len(cells), 'value')}, but the first has "
                f"{len(source.headers):,}. Give every list the same length."
            )
        yield number, cells, letters


def _unlike(source: Source, number: int) -> Invalid:
    return Invalid(
        f"{source.place(number)} holds another kind of value than those before it. "
        'Write every row the same way, such as {"text": "..."}.'
    )


def _check_characters(source: Source, number: int, cells: list[str]) -> None:
    if has_surrogate("".join(cells)):
        raise Invalid(
            f"{source.place(number)} has half of a character (a lone surrogate, such as \\ud83d), "
            "as when an emoji is cut in two. Remove that escape."
        )
