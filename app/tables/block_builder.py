"""Turns a reader's records into blocks and profiles, within the limits."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from app.errors import Invalid
from app.tables.cell_looks import filled
from app.tables.column_names import Finder, column_names
from app.tables.formats.typed_cells import typed_cells
from app.tables.nested_fields import (
    MOST_IN_A_COLUMN,
    MOST_IN_A_TABLE,
    Disagreement,
    Gathered,
    fields_of,
    is_nested,
)
from app.tables.profiles import Profiler
from app.tables.source import Record, Source
from app.tables.table import ABSENT, BLOCK_BYTES, BLOCK_ROWS, LITERAL, Block, NestedField, Table
from app.tables.totals import LAST_ROWS, adds_up, is_named_total
from app.tables.wording import listed, quoted

# Columns are profiled in batches, so that a value that repeats is looked at once.
_BATCH_BYTES = 2**22
_BATCH_ROWS = 2**13
# Each column costs time in each batch, so a wide table's batches are allowed more memory.
_WIDE_BATCH_BYTES = 2**25
EMPTY_CELL_BYTES = 3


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
        self.fields = dict(like.fields) if like else {}
        self.filled_fields: set[int] = set()  # the fields that this file has
        self._finder = Finder(like.columns if like else [])
        self._named = {header.strip(): at for at, header in enumerate(self.headers)}
        self._field_counts = Counter(nested.parent for nested in self.fields.values())

    def update(self) -> None:
        """Places the columns that the source has found since the last call."""
        source, known = self.source, len(self.places)
        if self.like and source.detected.get("header_row") == 0:
            self.places = self._by_position(self.like)
            self.moves = self.places != list(range(len(self.places)))
            return
        names = column_names(source.headers)[known:] if self.like else source.headers[known:]
        finder, taken = self._finder, set(self.places)
        spelled = {finder.exact[name] for name in names if name in finder.exact}
        for name, header in zip(names, source.headers[known:], strict=True):
            place = finder.get(name)
            if place is None and self._named.get(name) in self.fields:
                place = self._named[name]
            if place is None or place in taken or (place in spelled and name not in finder.exact):
                place = self._add(header)
            # A file's own column may bear a field's name. It then has to be exported.
            self.fields.pop(place, None)
            self.moves |= place != len(self.places)
            self.places.append(place)
            taken.add(place)
        source.check_columns(len(self.headers) - len(self.fields))

    def place_field(self, path: str, parent: int, is_list: bool) -> int | None:
        """The column for a nested field, or None if there are too many fields already."""
        if (place := self._named.get(path)) is None:
            if (
                len(self.fields) >= MOST_IN_A_TABLE
                or self._field_counts[parent] >= MOST_IN_A_COLUMN
            ):
                return None
            place = self._add(path)
            self.fields[place] = NestedField(parent=parent, is_list=is_list)
            self._field_counts[parent] += 1
        self.filled_fields.add(place)
        return place

    def _add(self, header: str) -> int:
        self._named.setdefault(header.strip(), len(self.headers))
        self.headers.append(header)
        return len(self.headers) - 1

    def _by_position(self, like: Table) -> list[int]:
        width, columns = len(self.source.headers), like.file_columns
        if width == len(columns):
            return columns
        if self.source.format == "text" and (place := self._finder.get("text")) is not None:
            return [place]
        raise Invalid(
            f"The file has no header, and a width of {width:,} where the pool has "
            f"{len(columns):,}. Give it the pool's: {listed([like.columns[at] for at in columns])}."
        )


class Intake:
    def __init__(self, source: Source, arrangement: Arrangement) -> None:
        self.source, self.arrangement = source, arrangement
        self.rows = 0
        self.profilers: list[Profiler] = []
        self._bytes = 0
        self._batch: list[list[str]] = []
        self._batch_types: list[str] = []
        self._batch_start = 0
        self.copies_fields = arrangement.like is None or arrangement.like.has_fields

    def take(self, records: Iterable[Record]) -> None:
        source, arrangement = self.source, self.arrangement
        rows: list[list[str]] = []
        types: list[str] = []
        size, longest = 0, source.limits.max_cell_characters
        last: deque[Record] = deque(maxlen=LAST_ROWS)
        for record in records:
            last.append(record)
            number, cells, letters = record
            if len(arrangement.places) < len(source.headers):
                arrangement.update()
            length = len(text := "".join(cells))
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
            if letters and '{"' in text and self.copies_fields:
                cells, letters = self._with_fields(number, cells, letters)
            rows.append(cells)
            types.append(letters)
            size += length + EMPTY_CELL_BYTES * len(cells)
            if len(rows) == BLOCK_ROWS or size >= BLOCK_BYTES:
                self._store(rows, types, size)
                rows, types, size = [], [], 0
        if rows:
            self._store(rows, types, size)
        self._warn_of_totals(last)
        self._profile()

    def _warn_of_totals(self, last: Sequence[Record]) -> None:
        """Sums are checked only in a table that is still in memory as a whole."""
        whole = self._batch if len(self._batch) == self.rows else []
        for at, (number, cells, _) in enumerate(last, self.rows - len(last)):
            # A row that is not the very last has to be followed by sparser ones only.
            is_end = all(len(filled(it)) <= len(filled(cells)) for n, it, _ in last if n > number)
            if is_end and (is_named_total(cells) or (whole and adds_up(whole[at], whole[:at]))):
                self.source.warnings.append(
                    f"{self.source.place(number)} looks like a row of totals "
                    f"({listed(filled(cells), 3)}), and was kept as a row. "
                    "If it is not data, remove it."
                )
                return

    def _with_fields(self, number: int, cells: list[str], letters: str) -> tuple[list[str], str]:
        """The row with a copy of each nested field in that field's own column."""
        source, arrangement = self.source, self.arrangement
        found: dict[int, object] = {}
        for parent, (cell, letter) in enumerate(zip(cells, letters, strict=False)):
            if letter != LITERAL or not is_nested(cell):
                continue
            for path, value in fields_of(arrangement.headers[parent].strip(), cell).items():
                place = arrangement.place_field(path, parent, isinstance(value, Gathered))
                if value is Disagreement:
                    source.warn_once(
                        "disagreements",
                        f"Rows whose annotations disagree have no label under {quoted(path)}.",
                    )
                elif place is not None and letters[place : place + 1] in ("", ABSENT):
                    found[place] = value
        copies, kinds = typed_cells(found.values(), source, number)
        return placed(
            [*range(len(cells)), *found], cells + copies, letters.ljust(len(cells), ABSENT) + kinds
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
        self._batch_types += types
        most = _BATCH_BYTES if len(self._batch) >= BLOCK_ROWS else _WIDE_BATCH_BYTES
        if len(self._batch) >= _BATCH_ROWS or self._bytes - self._batch_start >= most:
            self._profile()

    def _profile(self) -> None:
        missing = len(self.arrangement.headers) - len(self.profilers)
        self.profilers += [Profiler() for _ in range(missing)]
        columns = zip_longest(*self._batch, fillvalue="")
        for at, (profiler, cells) in enumerate(zip(self.profilers, columns, strict=False)):
            profiler.add(cells)
            clues = profiler.profile.clues
            if "open_point" in clues and "point" not in clues:
                # A cell that is a number in its file has a decimal point, whatever its text has.
                for cell, letters in zip(cells, self._batch_types, strict=True):
                    if letters[at : at + 1] == LITERAL and "." in cell:
                        clues["point"] = cell
                        break
        self._batch, self._batch_types, self._batch_start = [], [], self._bytes
