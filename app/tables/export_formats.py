"""The input's rows, unchanged and in order, each with its label. Streamed a block at a time."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from json.encoder import encode_basestring

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.tables.column_names import EXPORT_COLUMNS, export_names
from app.tables.formulas import guarded
from app.tables.table import ABSENT, LITERAL, NULL, STRING, Block, Table

__all__ = ["Finals", "export_csv", "export_jsonl", "guarded"]


@dataclass
class Finals:
    """For each row: a number in `names` or UNKNOWN, a number in `source_names`, a confidence."""

    names: Sequence[str]
    labels: Ints
    source_names: Sequence[str]
    sources: Ints
    confidence: Floats


def _with_finals(
    blocks: Iterable[Block], finals: Finals, names: list[str], sources: list[str], empty: str
) -> Iterator[tuple[Block, list[list[str]]]]:
    """Each block with its rows' three last cells, which are `empty` for a row with no label."""
    start = 0
    for block in blocks:
        rows = slice(start, start + block.count)
        start += block.count
        confidences = np.nan_to_num(finals.confidence[rows].astype(np.float64)).clip(0, 1).round(4)
        triples = zip(
            finals.labels[rows].tolist(),
            finals.sources[rows].tolist(),
            confidences.tolist(),
            strict=True,
        )
        yield (
            block,
            [
                [empty] * 3
                if label == UNKNOWN
                else [names[label], sources[source], repr(confidence)]
                for label, source, confidence in triples
            ],
        )


def _csv(rows: Iterable[Iterable[str]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue().encode()


def export_csv(
    table: Table, blocks: Iterable[Block], finals: Finals, verbatim: bool
) -> Iterator[bytes]:
    spell = str if verbatim else guarded
    yield _csv([map(spell, [*export_names(table.headers), *EXPORT_COLUMNS])])
    names = [spell(name) for name in finals.names]
    for block, ends in _with_finals(blocks, finals, names, list(finals.source_names), ""):
        rows = block.rows(len(table.columns))
        if not verbatim and not block.is_matrix:
            rows = [list(map(guarded, row)) for row in rows]
        yield _csv(row + end for row, end in zip(rows, ends, strict=True))


def _json_keys(table: Table) -> list[str]:
    """The file's own names, unless some repeat, which an object's keys cannot."""
    names = table.headers if len(set(table.headers)) == len(table.headers) else table.columns
    return [encode_basestring(name) + ": " for name in (*export_names(names), *EXPORT_COLUMNS)]


def export_jsonl(table: Table, blocks: Iterable[Block], finals: Finals) -> Iterator[bytes]:
    """Cells of JSON, Parquet, XLSX and `.npy` files keep their types; all others are strings."""
    keys, width = _json_keys(table), len(table.columns)
    names = list(map(encode_basestring, finals.names))
    sources = list(map(encode_basestring, finals.source_names))
    for block, ends in _with_finals(blocks, finals, names, sources, "null"):
        rows, types = block.typed_rows(width)
        lines = []
        for row, letters, end in zip(rows, types or [""] * len(rows), ends, strict=True):
            letters = letters[:width].ljust(width, ABSENT) if letters else STRING * width
            members = [
                key
                + (
                    encode_basestring(cell)
                    if letter == STRING
                    else "null"
                    if letter == NULL
                    else cell
                )
                for key, cell, letter in zip(keys, row + end, letters + LITERAL * 3, strict=True)
                if letter != ABSENT
            ]
            lines.append("{" + ", ".join(members) + "}\n")
        text = "".join(lines)
        # Some readers take these for line ends.
        for mark in "\x85\u2028\u2029":
            text = text.replace(mark, f"\\u{ord(mark):04x}")
        yield text.encode()
