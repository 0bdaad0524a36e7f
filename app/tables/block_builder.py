"""Turns a reader's records into blocks and profiles, within the limits."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from app.errors import Invalid
from app.tables.column_names import Finder, column_names
from app.tables.profiles import Profiler
from app.tables.source import Record, Source
from app.tables.table import ABSENT, BLOCK_BYTES, BLOCK_ROWS, Block, Table
from app.tables.wording import listed, quoted

# Columns are profiled in batches, so that a value that repeats is looked at once.
_BATCH_BYTES = 2**22
_BATCH_ROWS = 2**13
_TOTAL = re.compile(r"\s*(?:(?:grand )?totals?|sum|summe|gesamt|totale|合计|合計):?\s*", re.I)


def placed(places: Sequence[int], cells: list[str], letters: str) -> tuple[list[str], str]:
    """A row with each cell moved to its place. Cells that it lacks are empty and absent."""
    width = max(places[: len(cells)], default=0) + 1
    row, types = [""] * width, [ABSENT] * width
    for place, cell in zip(places, cells, strict=False):
        row[place] = cell
    for place, letter in zip(places, letters, strict=False):
        types[place] = letter
    return row, "".join(types) if letters or not cells else ""


class Arrangement:
    """Where each of a file's columns goes: under the pool's column of that name, or at the end."""

    def __init__(self, source: Source, like: Table | None) -> None:
        self.source, self.like = source, like
        self.headers = list(like.headers) if like else []
        self.places: list[int] = []
        self.moves = False
        self._finder = Finder(like.columns if like else [])

    def update(self) -> None:
        """Places the columns that the source has found since the last call."""
        source, known = self.source, len(self.places)
        if self.like and source.detected.get("header_row") == 0:
            self.places = self._by_position(self.like)
            return
        names = column_names(source.headers)[known:] if self.like else source.headers[known:]
        finder, taken = self._finder, set(self.places)
        spelled = {finder.exact[name] for name in names if name in finder.exact}
        for name, header in zip(names, source.headers[known:], strict=True):
            place = finder.get(name)
            if place is None or place in taken or (place in spelled and name not in finder.exact):
                place = len(self.headers)
                self.headers.append(header)
            self.moves |= place != len(self.places)
            self.places.append(place)
            taken.add(place)
        source.check_columns(len(self.headers))

    def _by_position(self, like: Table) -> list[int]:
        width = len(self.source.headers)
        if width == len(like.columns):
            return list(range(width))
        if self.source.format == "text" and (place := self._finder.get("text")) is not None:
            self.moves = place != 0
            return [place]
        raise Invalid(
            f"The file has no header, and a width of {width:,} where the pool has "
            f"{len(like.columns):,}. Give it the pool's columns: {listed(like.columns)}."
        )


class Intake:
    def __init__(self, source: Source, arrangement: Arrangement) -> None:
        self.source, self.arrangement = source, arrangement
        self.rows = 0
        self.profilers: list[Profiler] = []
        self._bytes = 0
        self._batch: list[list[str]] = []
        self._batch_start = 0

    def take(self, records: Iterable[Record]) -> None:
        source, arrangement = self.source, self.arrangement
        rows: list[list[str]] = []
        types: list[str] = []
        size, longest = 0, source.limits.max_cell_characters
        last: Record | None = None
        for last in records:
            number, cells, letters = last
            if len(arrangement.places) < len(source.headers):
                arrangement.update()
            length = len("".join(cells))
            if length > longest:
                self._check_cells(number, cells)
            if cells == source.headers and len(cells) > 1:
                source.warn_once(
                    "repeated_headers",
                    f"{source.place(number)} repeats the header, and was kept as a row. "
                    "If files were pasted together, remove such rows.",
                )
            if arrangement.moves:
                cells, letters = placed(arrangement.places, cells, letters)
            rows.append(cells)
            types.append(letters)
            size += length + 3 * len(cells)
            if len(rows) == BLOCK_ROWS or size >= BLOCK_BYTES:
                self._store(rows, types, size)
                rows, types, size = [], [], 0
        if rows:
            self._store(rows, types, size)
        self._profile()
        if last and len(last[1]) > 1 and _TOTAL.fullmatch(next(filter(None, last[1]), "")):
            source.warnings.append(
                f"{source.place(last[0])} looks like a row of totals, and was kept as a row. "
                "If it is not data, remove it."
            )

    def _check_cells(self, number: int, cells: list[str]) -> None:
        source = self.source
        for name, cell in zip(source.headers, cells, strict=False):
            if len(cell) > source.limits.max_cell_characters:
                where = f"{source.place(number)} has {len(cell):,} characters under {quoted(name)}"
                raise source.limits.refusal("max_cell_characters", where)

    def _store(self, rows: list[list[str]], types: list[str], size: int) -> None:
        self.rows += len(rows)
        self._bytes += size
        self.source.check_rows(self.rows)
        self.source.check_unpacked(self._bytes)
        self.source.keep(Block.of_text(rows, types))
        self._batch += rows
        if len(self._batch) >= _BATCH_ROWS or self._bytes - self._batch_start >= _BATCH_BYTES:
            self._profile()

    def _profile(self) -> None:
        missing = len(self.arrangement.headers) - len(self.profilers)
        self.profilers += [Profiler() for _ in range(missing)]
        columns = zip_longest(*self._batch, fillvalue="")
        for profiler, cells in zip(self.profilers, columns, strict=False):
            profiler.add(cells)
        self._batch, self._batch_start = [], self._bytes
