"""Cells as the values from which features are made."""

import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat

import numpy as np

from app.arrays import Floats
from app.errors import Invalid
from app.geometry.inputs import COLUMN_BREAK
from app.growing_array import GrowingArray
from app.tables.column_names import Finder, name_key
from app.tables.column_warnings import value_warnings
from app.tables.dates import read_date
from app.tables.known_labels import value_key
from app.tables.layout import Column, Layout
from app.tables.numerals import USUAL_GAPS, plain_numbers, read_number
from app.tables.string_column import StringColumn
from app.tables.table import BLOCK_ROWS, Block, Part, Profile, Table, numbered_by_file
from app.tables.wording import listed

_BATCH_BYTES = 2**22
_GAPS = USUAL_GAPS | {""}


@dataclass
class FeatureValues:
    rows: int
    numeric: Floats | None  # float32 [rows, k], NaN for gaps; dates are days since 1970
    categories: Sequence[Sequence[str]]  # one sequence a column
    texts: Sequence[str] | None  # each row's text cells, with COLUMN_BREAK between them
    warnings: list[str] = field(default_factory=list)


def feature_values(blocks: Iterable[Block], layout: Layout) -> FeatureValues:
    features = [(at, each) for at, each in enumerate(layout.columns) if each.role == "feature"]
    return _values(blocks, features, len(layout.columns), layout.parts)


def values_for_prediction(blocks: Iterable[Block], table: Table, layout: Layout) -> FeatureValues:
    """The values of a new file, which may order its columns and spell its numbers another way."""
    features = list(zip(_places(table, layout), layout.features, strict=True))
    values = _values(blocks, features, len(table.columns), table.parts)
    values.warnings = value_warnings(table, [(at, column.kind) for at, column in features])
    if empty := [column.name for at, column in features if _is_empty(table.profiles[at], column)]:
        values.warnings.append(
            f"No row has a value in {listed(empty)}, which the pool learns from. The labels may "
            "be wrong more often than their confidence says."
        )
    return values


def _is_empty(profile: Profile, column: Column) -> bool:
    return profile.filled == (profile.gaps if column.is_number else 0)


def _places(table: Table, layout: Layout) -> list[int]:
    """Where the pool's feature columns are in a new file. With no header, its width must tell."""
    features = layout.features
    if table.detected.get("header_row") == 0 and features:
        if len(table.columns) == len(features):
            return list(range(len(features)))
        if len(table.columns) == len(layout.columns):
            return [at for at, column in enumerate(layout.columns) if column.role == "feature"]
        raise Invalid(
            f"The file has no header, and a width of {len(table.columns):,} where the pool learns "
            f"from {len(features):,}. Give it the columns {listed([f.name for f in features])}."
        )
    finder = Finder(table.columns)
    places = {column.name: _place(finder, table, column.name) for column in features}
    if missing := [name for name, at in places.items() if at is None]:
        raise Invalid(
            f"The file lacks {listed(missing)}, which the pool learns from. "
            f"It has {listed(table.columns)}. Add or rename columns to match."
        )
    return [at for at in places.values() if at is not None]


def _place(finder: Finder, table: Table, name: str) -> int | None:
    """A flat file's `text` stands for a nested one's `data.text`, and the other way around."""
    if (at := finder.get(name)) is not None:
        return at
    ends = [at for at in table.fields if name_key(table.columns[at]).endswith(f".{name_key(name)}")]
    return ends[0] if len(ends) == 1 else finder.get(name.rpartition(".")[2])


def _values(
    blocks: Iterable[Block], features: list[tuple[int, Column]], width: int, parts: list[Part]
) -> FeatureValues:
    numbers = [(at, column) for at, column in features if column.is_number]
    categories = {at: StringColumn() for at, each in features if each.kind == "category"}
    text_places = [at for at, column in features if column.kind == "text"]
    number_places = np.array([at for at, _ in numbers], np.intp)
    numeric, texts, count = GrowingArray(np.float32), StringColumn(), 0
    category = lru_cache(maxsize=2**16)(lambda cell: value_key(_plain(cell)))
    for part, batch in _batches(blocks, parts):
        size = sum(block.count for block in batch)
        count += size
        if not features:
            continue
        if batch[0].is_matrix and len(numbers) == len(features):
            matrix = batch[0].matrix()
            if number_places.max() < matrix.shape[1]:
                numeric.extend(matrix.take(number_places, axis=1))
                continue
        columns = list(zip(*(row for block in batch for row in block.rows(width)), strict=True))
        if numbers:
            commas, days = set(part.decimal_comma), set(part.day_first)
            read = [_numbers(columns[at], each, at in commas, at in days) for at, each in numbers]
            numeric.extend(np.stack(read, 1))
        for at, cells in categories.items():
            cells.extend(map(category, columns[at]))
        texts.extend(map(_text, zip(*(columns[at] for at in text_places), strict=True)))
    return FeatureValues(
        rows=count,
        numeric=numeric.finished().reshape(count, len(numbers)) if numbers else None,
        categories=[cells.finished() for cells in categories.values()],
        texts=texts.finished() if text_places else None,
    )


def _text(cells: Sequence[str]) -> str:
    return _plain(COLUMN_BREAK.join(cell.replace(COLUMN_BREAK, " ").strip() for cell in cells))


def _plain(text: str) -> str:
    """One spelling for accents, no-break spaces and full-width letters."""
    return unicodedata.normalize("NFKC", text)


def _batches(blocks: Iterable[Block], parts: list[Part]) -> Iterator[tuple[Part, list[Block]]]:
    """Runs of one file's text blocks, so that a wide table's columns are long, or one matrix."""
    batch: list[Block] = []
    size = rows = file = 0
    for number, block in numbered_by_file(blocks, parts):
        is_full = size > (_BATCH_BYTES if rows >= BLOCK_ROWS else 4 * _BATCH_BYTES)
        if batch and (block.is_matrix or batch[0].is_matrix or is_full or number != file):
            yield parts[file], batch
            batch, size, rows = [], 0, 0
        batch.append(block)
        size, rows, file = size + len(block.payload), rows + block.count, number
    if batch:
        yield parts[file], batch


def _numbers(cells: Sequence[str], column: Column, decimal_comma: bool, day_first: bool) -> Floats:
    distinct = list(dict.fromkeys(cells).keys() - _GAPS)
    if column.kind == "date":
        values = [read_date(cell, day_first) for cell in distinct]
    elif not decimal_comma and (plain := plain_numbers(distinct)) is not None:
        values = plain.tolist()
    else:
        values = [read_number(cell, decimal_comma) for cell in distinct]
    known = dict(zip(distinct, values, strict=True))
    numbers = np.fromiter(map(known.get, cells, repeat(np.nan)), np.float64, len(cells))
    # Programs mark a missing number with the largest that they have.
    numbers[np.abs(numbers) > np.finfo(np.float32).max] = np.nan
    return numbers.astype(np.float32)


def pixel_png(cells: Sequence[str], layout: Layout, row: int = 0) -> bytes:
    """A row as a picture, from black at the pool's lowest value to white at its highest."""
    from PIL import Image  # not needed at start-up

    assert layout.image_shape is not None and layout.pixel_range is not None
    low, high = layout.pixel_range
    places = layout.pixel_columns
    part = next(part for part in reversed(layout.parts) if part.start <= row)
    comma = places[0] in part.decimal_comma
    values = _numbers([cells[at] for at in places], layout.columns[places[0]], comma, False)
    levels = np.nan_to_num((values.astype(np.float64) - low) / (high - low or 1)).clip(0, 1)
    pixels = np.rint(255 * levels).astype(np.uint8).reshape(layout.image_shape)
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()
