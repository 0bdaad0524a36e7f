"""Parquet, read in batches."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from app.errors import Invalid
from app.tables.formats import hugging_face
from app.tables.formats.typed_cells import typed_cells
from app.tables.source import Record, Source
from app.tables.wording import quoted

_BATCH_CELLS = 2**16
_BATCH_BYTES = 2**22


def read_parquet(source: Source) -> Iterator[Record]:
    source.format, source.unit = "parquet", "row"
    source.refuse_options("encoding", "delimiter", "header_row")
    try:
        with source.path.open("rb") as file:
            yield from _records(source, file)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise Invalid(
            f"The Parquet file is damaged or cut short: {quoted(str(error))}. Save it again."
        ) from None


def _records(source: Source, file: Any) -> Iterator[Record]:
    metadata = pq.read_metadata(file)
    source.check_rows(metadata.num_rows)
    source.check_columns(metadata.num_columns)
    _check_size(source, pq.ParquetFile(file, metadata=metadata, buffer_size=2**20))
    # A string that is stored once and used by many rows stays so, until its length is known.
    leaves = [metadata.schema.column(at) for at in range(metadata.num_columns)]
    strings = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    parquet = pq.ParquetFile(file, metadata=metadata, read_dictionary=strings, buffer_size=2**20)
    source.headers = list(parquet.schema_arrow.names)
    source.class_names = hugging_face.class_names(parquet.schema_arrow)
    _warn_of_counted_index(source, parquet.schema_arrow)
    images = hugging_face.ImageColumns(
        source, pq.ParquetFile(file, metadata=metadata, buffer_size=2**20)
    )
    number = size = 0
    for group in range(metadata.num_row_groups):
        stated = metadata.row_group(group)
        fitting = stated.num_rows * _BATCH_BYTES // max(1, stated.total_byte_size)
        batch_rows = max(1, min(fitting, _BATCH_CELLS // max(1, metadata.num_columns)))
        for batch in parquet.iter_batches(batch_rows, row_groups=[group], use_threads=False):
            batch_bytes = sum(map(_spelled_out_bytes, batch.columns))
            size += batch_bytes
            source.check_unpacked(size)
            step = max(1, len(batch) * _BATCH_BYTES // max(1, batch_bytes))
            for start in range(0, len(batch), step):
                part = zip(source.headers, batch.slice(start, step).columns, strict=True)
                for values in zip(*(_values(name, column) for name, column in part), strict=True):
                    number += 1
                    if (row := images.take(values, number)) is not None:
                        yield number, *_cells(source, row, number)
    images.report()


def _warn_of_counted_index(source: Source, schema: Any) -> None:
    """Of an index of evenly spaced numbers, pandas saves only the name, the ends and the step."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):  # Its notes may be anything.
        for index in schema.pandas_metadata["index_columns"]:
            if isinstance(index, dict) and (name := index["name"]) and name not in schema.names:
                source.warnings.append(
                    f"The index {quoted(str(name))} is not among the file's columns, so the export "
                    "will lack it. To keep it, save the frame with to_parquet(index=True)."
                )


def _check_size(source: Source, parquet: Any) -> None:
    groups = [parquet.metadata.row_group(at) for at in range(parquet.num_row_groups)]
    source.check_unpacked(sum(group.total_byte_size for group in groups))
    # Asking for a damaged chunk's description aborts the process. A scan meets the same damage
    # first, in flat memory, and raises.
    parquet.scan_contents()
    size = 0
    for group in groups:
        for chunk in map(group.column, range(group.num_columns)):
            # A run of equal values takes next to no bytes in the file, and 8 each once read.
            listed_values = chunk.num_values - group.num_rows
            size += max(chunk.total_uncompressed_size, chunk.num_values, 8 * listed_values)
    source.check_unpacked(size)


def _spelled_out_bytes(column: Any) -> int:
    """The size of a column once every row has its own copy of its strings."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        lengths = pc.binary_length(column.dictionary)
        return int(pc.sum(lengths.take(column.indices)).as_py() or 0)
    if pa.types.is_struct(kind):
        return sum(map(_spelled_out_bytes, column.flatten()))
    return _spelled_out_bytes(column.values) if pa.types.is_nested(kind) else int(column.nbytes)


def _values(name: str, column: Any) -> list[object]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    try:
        if pa.types.is_float32(kind):
            # As a Python float, 0.1 in single precision would be spelled 0.10000000149011612.
            return list(column.cast(pa.string()).cast(pa.float64()).to_pylist())
        if getattr(kind, "unit", None) == "ns":
            # Python's times stop at microseconds.
            return [
                text and text.replace(".000000000", "")
                for text in column.cast(pa.string()).to_pylist()
            ]
        return list(column.to_pylist())
    except (ValueError, OverflowError):
        raise Invalid(
            f"The column {quoted(name)} has a {kind} value that cannot be read. "
            "Convert the column to text, or drop it."
        ) from None


def _cells(source: Source, values: tuple[object, ...], number: int) -> tuple[list[str], str]:
    try:
        return typed_cells(values, source, number)
    except UnicodeDecodeError:
        raise Invalid(
            f"{source.place(number)} holds binary data, which is neither text nor a number. "
            "Drop that column. Send images as a zip file."
        ) from None
