"""The input's rows, unchanged and in order, each with its label. Streamed a block at a time."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from json.encoder import encode_basestring

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.tables.column_names import EXPORT_COLUMNS, export_names
from app.tables.detail_columns import (
    CERTIFIED,
    Details,
    Written,
    detail_cells,
    detail_columns,
    set_detail_cells,
)
from app.tables.formulas import guarded, may_have_formula
from app.tables.table import ABSENT, LITERAL, NULL, STRING, Block, Table

__all__ = ["Finals", "csv_lines", "export_csv", "export_jsonl", "guarded"]


@dataclass
class Finals:
    """For each row: a number in `names` or UNKNOWN, a number in `source_names`, a confidence."""

    names: Sequence[str]
    labels: Ints
    source_names: Sequence[str]
    sources: Ints
    confidence: Floats
    certified: Bools | None = None  # Which rows a certificate covers, if that is to be written.
    details: Details | None = None  # They need `names` or `all_labels` to have every label.
    # Where a row has several labels: the pool's labels, and the list that each of `names` joins.
    all_labels: Sequence[str] | None = None
    lists: Sequence[Sequence[str]] | None = None
    separator: str = ""

    def joined(self, written: Written) -> str:
        return written if isinstance(written, str) else self.separator.join(written)

    @property
    def columns(self) -> list[tuple[str, str]]:
        detailed = None if self.details is None else self.all_labels or self.names
        return added_columns(self.certified is not None, detailed)

    def after(self, own: Sequence[str]) -> list[str]:
        """The names of all of the export's columns, given the file's own."""
        return _all_names(own, self.columns)


def added_columns(certified: bool, detailed: Sequence[str] | None) -> list[tuple[str, str]]:
    """The name of each added column, and its kind: "text", "number" or "truth".

    `detailed` has the pool's labels if the export has details.
    """
    columns = list(zip(EXPORT_COLUMNS, ("text", "text", "number"), strict=True))
    if certified:
        columns.append((CERTIFIED, "truth"))
    if detailed is not None:
        added = detail_columns(detailed)
        columns += [(name, "text" if is_label else "number") for name, is_label in added]
    return columns


def _all_names(own: Sequence[str], columns: list[tuple[str, str]]) -> list[str]:
    added = [name for name, _ in columns]
    return [*export_names(own, added), *added]


def with_finals(
    finals: Finals, spell: Callable[[Written], str], sources: list[str], empty: str
) -> Callable[[Block], list[list[str]]]:
    """A function that gives the added cells of each row, for one block after the other.

    Those of a row with no label are `empty`.
    """
    written: Sequence[Written] = finals.names if finals.lists is None else finals.lists
    start, names = 0, list(map(spell, written))

    def details(numbers: Ints) -> list[list[str]]:
        if finals.all_labels is not None:
            return set_detail_cells(numbers, finals.all_labels, spell, empty)
        return detail_cells(numbers, [it for _, it in detail_columns(names)], names, empty)

    def ends(block: Block) -> list[list[str]]:
        nonlocal start
        rows = slice(start, start := start + block.count)
        confidences = np.nan_to_num(finals.confidence[rows].astype(np.float64)).clip(0, 1).round(4)
        triples = zip(
            finals.labels[rows].tolist(),
            finals.sources[rows].tolist(),
            confidences.tolist(),
            strict=True,
        )
        cells = [
            [empty] * 3 if label == UNKNOWN else [names[label], sources[source], repr(confidence)]
            for label, source, confidence in triples
        ]
        if finals.certified is not None:
            for row, is_certified in zip(cells, finals.certified[rows].tolist(), strict=True):
                row.append("true" if is_certified else "false")
        if finals.details is not None and cells:
            more = details(finals.details(rows))
            cells = [row + added for row, added in zip(cells, more, strict=True)]
        return cells

    return ends


def file_rows(table: Table, block: Block) -> tuple[list[list[str]], list[str]]:
    """The block's rows and their type letters, without the copies of nested fields."""
    width = len(table.columns)
    rows, types = block.typed_rows(width)
    types = [letters and letters[:width].ljust(width, ABSENT) for letters in types]
    if table.fields:
        own = table.file_columns
        rows = [[row[at] for at in own] for row in rows]
        types = [letters and "".join(letters[at] for at in own) for letters in types]
    return rows, types


def csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue().encode()


def export_csv(
    table: Table, blocks: Iterable[Block], finals: Finals, verbatim: bool
) -> Iterator[bytes]:
    yield csv_header(table, finals.columns, verbatim)
    yield from csv_rows(table, blocks, finals, verbatim)


def csv_header(table: Table, added: list[tuple[str, str]], verbatim: bool) -> bytes:
    names = _all_names([table.headers[at] for at in table.file_columns], added)
    return csv_lines([names if verbatim else map(guarded, names)])


def csv_rows(
    table: Table, blocks: Iterable[Block], finals: Finals, verbatim: bool
) -> Iterator[bytes]:
    spell = str if verbatim else guarded
    ends = with_finals(finals, lambda it: spell(finals.joined(it)), list(finals.source_names), "")
    for block in blocks:
        own: Iterable[Sequence[str]] = zip(*file_rows(table, block)[0], strict=True)
        if not verbatim and not block.is_matrix:
            own = map(_guarded_column, own)
        columns = map(_quoted_column, [*own, *zip(*ends(block), strict=True)])
        yield "\r\n".join([*map(",".join, zip(*columns, strict=True)), ""]).encode()


def _guarded_column(cells: Sequence[str]) -> Sequence[str]:
    return list(map(guarded, cells)) if may_have_formula(cells) else cells


def _quoted_column(cells: Sequence[str]) -> Sequence[str]:
    """As the `csv` module writes them, which takes several times as long over each character."""
    if not _needs_quotes("".join(cells)):
        return cells
    return ['"' + cell.replace('"', '""') + '"' if _needs_quotes(cell) else cell for cell in cells]


def _needs_quotes(text: str) -> bool:
    return "," in text or '"' in text or "\n" in text or "\r" in text


def as_json(written: Written) -> str:
    if isinstance(written, str):
        return encode_basestring(written)
    return f"[{', '.join(map(encode_basestring, written))}]"


def _json_keys(table: Table, finals: Finals) -> list[str]:
    """The file's own names, unless some repeat, which an object's keys cannot."""
    names = [table.headers[at] for at in table.file_columns]
    if len(set(names)) < len(names):
        names = [table.columns[at] for at in table.file_columns]
    return [encode_basestring(name) + ": " for name in finals.after(names)]


def export_jsonl(table: Table, blocks: Iterable[Block], finals: Finals) -> Iterator[bytes]:
    """Cells of JSON, Parquet, XLSX and `.npy` files keep their types; all others are strings."""
    keys, width = _json_keys(table, finals), len(table.file_columns)
    added = LITERAL * len(finals.columns)
    sources = list(map(encode_basestring, finals.source_names))
    ends = with_finals(finals, as_json, sources, "null")
    for block in blocks:
        rows, types = file_rows(table, block)
        lines = []
        for row, letters, end in zip(rows, types or [""] * len(rows), ends(block), strict=True):
            letters = letters or STRING * width
            members = [
                key
                + (
                    encode_basestring(cell)
                    if letter == STRING
                    else "null"
                    if letter == NULL
                    else cell
                )
                for key, cell, letter in zip(keys, row + end, letters + added, strict=True)
                if letter != ABSENT
            ]
            lines.append("{" + ", ".join(members) + "}\n")
        text = "".join(lines)
        # Some readers take these for line ends.
        for mark in "\x85\u2028\u2029":
            text = text.replace(mark, f"\\u{ord(mark):04x}")
        yield text.encode()
