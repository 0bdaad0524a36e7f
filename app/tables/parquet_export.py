"""The export as Parquet, with the description by which Hugging Face knows classes and images."""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from app.tables.column_names import unique
from app.tables.conventions import parts_of
from app.tables.folder_export import named_pictures
from app.tables.labeled_rows import LabeledRows, numbers_in
from app.tables.parquet_types import column_types, is_one_matrix, typed_columns, values_of
from app.tables.table import Block, Table

# A row group ends once its stored rows, or its pictures, take so many bytes.
GROUP_BYTES = 2**23
_ADDED_CELL_BYTES = 8
_IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
# For each kind of added column, its type and what reads its cells.
_ADDED: dict[str, tuple[Any, Callable[[str], object]]] = {
    "text": (pa.string(), str),
    "number": (pa.float64(), float),
    "truth": (pa.bool_(), "true".__eq__),
    "label": (pa.int64(), int),
    "set": (pa.list_(pa.int64()), numbers_in),
}
_DTYPES = {"halffloat": "float16", "float": "float32", "double": "float64"}


def write_parquet(path: Path, rows: LabeledRows) -> None:
    """Reads the rows twice, since a column's type depends on all of its cells."""
    table = rows.table
    own = column_types(table, rows.blocks())
    types = [*own, *(_ADDED[kind][0] for _, kind in rows.added)]
    names = rows.finals.after([table.columns[at] for at in table.file_columns])
    classes = [_classes_of(table, at) for at in table.file_columns]
    classes += [list(rows.labels) if kind in ("label", "set") else None for _, kind in rows.added]
    groups = _groups(rows, own)
    if table.has_images:
        # A Parquet file's pictures go back to their column, and a zip's get a new one.
        is_new = table.format != "parquet"
        at = len(own) if is_new else table.file_columns.index(min(table.picture_columns))
        place = slice(at, at if is_new else at + 1)
        names[place] = unique([*names, "image"])[-1:] if is_new else names[place]
        types[place], classes[place] = [_IMAGE], [None]
        groups = _with_pictures(groups, rows, place, keeps_paths=not is_new)
    features = dict(zip(names, map(_feature, types, classes), strict=True))
    described = {"huggingface": json.dumps({"info": {"features": features}})}
    schema = pa.schema(zip(names, types, strict=True), described)
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        for columns in groups:
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))


def _added_column(cells: Sequence[str], kind: str) -> Any:
    kind_in_arrow, read = _ADDED[kind]
    return pa.array([read(cell) if cell else None for cell in cells], kind_in_arrow)


def _classes_of(table: Table, at: int) -> list[str] | None:
    """The names that an input column's numbers came with, if they hold for all of its files."""
    first, *others = (part.class_names.get(at) for part in parts_of(table))
    return first if all(other == first for other in others) else None


def _feature(kind: Any, classes: list[str] | None) -> dict[str, Any]:
    if kind == _IMAGE:
        return {"_type": "Image"}
    if pa.types.is_list(kind):
        # "List" is known only from version 4 of datasets, which reads this as the same.
        return {"feature": _feature(kind.value_type, classes), "_type": "Sequence"}
    if classes and kind == pa.int64():
        return {"names": classes, "_type": "ClassLabel"}
    return {"dtype": _DTYPES.get(str(kind), str(kind)), "_type": "Value"}


def _groups(rows: LabeledRows, types: list[Any]) -> Iterator[list[Any]]:
    """The columns of one row group after the other."""
    table, kinds = rows.table, [kind for _, kind in rows.added]
    starts = [part.start for part in table.parts[1:]]
    blocks: list[tuple[int, Block]] = []
    ends: list[list[str]] = []
    size = row = 0
    for block, added in rows.with_added():
        blocks.append((bisect_right(starts, row), block))
        ends += added
        size += len(block.payload) + _ADDED_CELL_BYTES * len(kinds) * block.count
        row += block.count
        if size >= GROUP_BYTES or row == table.rows:
            last = map(_added_column, zip(*ends, strict=True), kinds)
            yield [*_own_columns(table, blocks, types), *last]
            blocks, ends, size = [], [], 0


def _own_columns(table: Table, blocks: list[tuple[int, Block]], types: list[Any]) -> list[Any]:
    if is_one_matrix(table, blocks[0][1]):
        matrix = np.concatenate([block.matrix() for _, block in blocks])
        return list(map(pa.array, matrix.astype(matrix.dtype.newbyteorder("=")).T))
    columns: list[list[Any]] = [[] for _ in types]
    own, commas = table.file_columns, [set(part.decimal_comma) for part in parts_of(table)]
    for number, block in blocks:
        typed = zip(own, types, columns, typed_columns(table, block), strict=True)
        for at, kind, values, (cells, letters) in typed:
            values += values_of(cells, letters, kind, at in commas[number])
    return list(map(pa.array, columns, types))


def _with_pictures(
    groups: Iterator[list[Any]], rows: LabeledRows, place: slice, keeps_paths: bool
) -> Iterator[list[Any]]:
    pictures = named_pictures(rows)
    for columns in groups:
        count, size = len(columns[0]), 0
        paths = columns[place.start].cast(pa.string()).to_pylist() if keeps_paths else None
        cells: list[dict[str, Any]] = []
        for row, (picture, name) in zip(range(count), pictures, strict=False):
            cells.append({"bytes": picture.data, "path": paths[row] if paths else name})
            size += len(picture.data)
            if size >= GROUP_BYTES or row == count - 1:
                part = [column.slice(row + 1 - len(cells), len(cells)) for column in columns]
                part[place] = [pa.array(cells, _IMAGE)]
                yield part
                cells, size = [], 0
