"""The one path by which files come in: uploads, appends, predictions and simulations."""

import gzip
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

import numpy as np

from app.arrays import Array, Floats
from app.errors import Invalid
from app.large_arrays import large_array
from app.limits import Limits
from app.tables.block_builder import Arrangement, Intake
from app.tables.column_names import Finder, column_names, export_names, name_key, placeholder
from app.tables.conventions import parts_of, settled_part
from app.tables.formats import npy
from app.tables.formats.reader_choice import records_of
from app.tables.formulas import is_formula
from app.tables.profiles import merged
from app.tables.source import Source
from app.tables.table import ANY_TABLE, Block, Part, Picture, Profile, ReadOptions, Table
from app.tables.wording import counted, listed, quoted


def read_table(
    path: Path,
    filename: str,
    options: ReadOptions,
    limits: Limits,
    keep: Callable[[Block | Picture], None],
    like: Table | None = None,
    joins: bool = True,
) -> Table:
    """Streams a file's rows to `keep`. `like` is the pool that the rows are meant for, if any.

    If they are to join it, they come in the order of its columns. Rows that are only to be labeled
    by it keep their own. A fault may come to light after some rows were kept; the caller then
    discards them.
    """
    joining = like if joins else None
    if like and like.picture_columns and not options.image_table:
        options = options.model_copy(update={"image_table": ANY_TABLE})
    with unpacked(path, limits) as plain:
        expected = like.columns if like else []
        source = Source(plain, path.stat().st_size, options, limits, keep, expected)
        source.gray_range = like.gray_range if like else None
        if plain != path:
            source.detected["compression"] = "gzip"
        arrangement = Arrangement(source, joining)
        if _starts_with(plain, npy.MAGIC):
            rows, profiles = _read_array(source, arrangement)
        else:
            rows, profiles = _read_records(source, arrangement, filename)
    if source.format != "images" and options.image_table != ANY_TABLE:
        source.refuse_options("image_table")
    if not rows or not profiles:
        header = f", only the header {listed(source.headers)}" if source.headers else ""
        raise Invalid(f"The file has no rows with anything in them{header}. Add the rows to label.")
    headers = arrangement.headers[: len(profiles)]
    table = Table(
        format=source.format,
        columns=column_names(headers),
        headers=headers,
        rows=rows,
        has_images=source.has_images,
        picture_columns=sorted(arrangement.places[at] for at in source.picture_columns),
        detected=source.detected,
        profiles=profiles,
        has_fields=joining is None or joining.has_fields,
        fields=arrangement.fields,
        gray_range=source.gray_range,
    )
    table.parts = [_part(table, source, arrangement, like)]
    if source.blank_rows:
        table.detected["blank_rows"] = source.blank_rows
        source.warnings.append(f"Left out {counted(source.blank_rows, 'blank row')}.")
    table.warnings = source.warnings + _name_warnings(table)
    if joining:
        source.check_rows(joining.rows + rows)
        table.warnings += _check_fit(
            table, joining, {*arrangement.places, *arrangement.filled_fields}
        )
    return table


def _part(table: Table, source: Source, arrangement: Arrangement, pool: Table | None) -> Part:
    places = {}
    if pool and table.detected.get("header_row") == 0 and not arrangement.like:
        places = dict(enumerate(pool.file_columns[: len(table.columns)]))
    elif pool:
        found = map(Finder(pool.columns).get, table.columns)
        places = {at: there for at, there in enumerate(found) if there is not None}
    part = settled_part(table, pool, places)
    if pool and arrangement.like:
        # A file with no names of its own, such as the pool's export, numbers classes as the pool.
        part.class_names |= parts_of(pool)[0].class_names
    part.class_names |= {arrangement.places[at]: names for at, names in source.class_names.items()}
    return part


def joined(table: Table, appended: Table) -> Table:
    """The pool's table after the rows of a file that was read `like` it."""
    pairs = zip_longest(table.profiles, appended.profiles, fillvalue=Profile())
    part = appended.parts[0].model_copy(update={"start": table.rows})
    return table.model_copy(
        update={
            "columns": appended.columns,
            "headers": appended.headers,
            "rows": table.rows + appended.rows,
            "warnings": list(dict.fromkeys(table.warnings + appended.warnings)),
            "profiles": [merged(first, second) for first, second in pairs],
            "parts": [*parts_of(table), part],
            "fields": appended.fields,
            "picture_columns": sorted({*table.picture_columns, *appended.picture_columns}),
            "gray_range": appended.gray_range,
        }
    )


def read_vectors(path: Path, rows: int, limits: Limits) -> Floats:
    """The user's own vectors for a file of `rows` rows: float32 and finite."""
    with unpacked(path, limits) as plain:
        try:
            array = npy.open_array(plain, limits)
            if len(array) != rows:
                raise Invalid(
                    f"The array has {counted(len(array), 'row')}, but the file has {rows:,}. "
                    "Send one vector for each row, in the file's order. Blank rows do not count."
                )
            return _as_floats(array)
        except Invalid as error:
            raise Invalid(f"The vectors cannot be used. {error}") from None


def _as_floats(array: Array) -> Floats:
    vectors = large_array((len(array), array.size // len(array)), np.float32)
    step = max(1, 2**20 // vectors.shape[1])
    for index, slab in enumerate(npy.slabs(array, step)):
        vectors[index * step : (index + 1) * step] = slab
    return vectors


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


@contextmanager
def unpacked(path: Path, limits: Limits) -> Iterator[Path]:
    """The file without its gzip layer. Unpacking comes first, so a bomb stores no row."""
    size = path.stat().st_size
    if size > limits.max_upload_bytes:
        raise limits.refusal("max_upload_bytes", f"The file has {size:,} bytes")
    if not _starts_with(path, b"\x1f\x8b"):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="fewlabel-") as folder:
        plain = Path(folder) / "unpacked"
        try:
            with gzip.open(path) as packed, plain.open("wb") as file:
                while piece := packed.read(2**20):
                    limits.check_unpacked(file.tell() + len(piece), size)
                    file.write(piece)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Invalid(
                "The gzip file is damaged or cut short. Pack and send it again."
            ) from None
        yield plain


def _read_array(source: Source, arrangement: Arrangement) -> tuple[int, list[Profile]]:
    source.format = "npy"
    source.refuse_options("encoding", "delimiter", "header_row")
    array = npy.open_array(source.path, source.limits)
    source.headers = [placeholder(at) for at in range(array.size // len(array))]
    source.detected |= {"header_row": 0, "dtype": array.dtype.name}
    if array.ndim > 2:
        source.detected["row_shape"] = "x".join(map(str, array.shape[1:]))
    arrangement.update()
    return len(array), npy.store_array(source, array)


def _read_records(
    source: Source, arrangement: Arrangement, filename: str
) -> tuple[int, list[Profile]]:
    intake = Intake(source, arrangement)
    intake.take(records_of(source, filename))
    cells = [
        *source.headers,
        *(
            profiler.formula or ""
            for at, profiler in enumerate(intake.profilers)
            if at not in arrangement.fields
        ),
    ]
    if formula := next(filter(is_formula, cells), None):
        source.warnings.append(
            f"Some cells, such as {quoted(formula)}, would run as formulas in a spreadsheet. "
            "The CSV export puts ' before them; the verbatim CSV and JSON Lines do not."
        )
    profiles = [profiler.finish() for profiler in intake.profilers]
    # Delimiters at the end of each line make columns with no name and no content.
    least = len(arrangement.like.columns) if arrangement.like else 0
    while len(profiles) > least and not (
        profiles[-1].filled or arrangement.headers[len(profiles) - 1].strip()
    ):
        profiles.pop()
    return intake.rows, profiles


def _name_warnings(table: Table) -> list[str]:
    warnings = []
    columns = [table.columns[at] for at in table.file_columns]
    pairs = zip((table.headers[at] for at in table.file_columns), columns, strict=True)
    if renamed := [name for header, name in pairs if header.strip() != name]:
        warnings.append(f"Columns with an empty or repeated name go by {listed(renamed)}.")
    keys = Counter(map(name_key, columns))
    if alike := [name for name in columns if keys[name_key(name)] > 1]:
        warnings.append(
            f"The columns {listed(alike)} differ only in case, and were kept apart. "
            "If they are one column, spell it one way."
        )
    warnings += [
        f"The export has its own column {name_key(name)}, so the file's {quoted(name)} "
        f"is exported as {quoted(exported)}."
        for name, exported in zip(columns, export_names(columns), strict=True)
        if name != exported
    ]
    return warnings


def _check_fit(table: Table, like: Table, present: set[int]) -> list[str]:
    if table.has_images != like.has_images:
        cure = "a zip of images" if like.has_images else "a table with its columns"
        raise Invalid(f"Images and tables cannot share a pool. Send {cure}.")
    new = [table.columns[at] for at in table.file_columns if at >= len(like.columns)]
    missing = [like.columns[at] for at in like.file_columns if at not in present]
    if min(present) >= len(like.columns) and not like.has_images:
        raise Invalid(
            f"The file has the columns {listed(new)}, and none of the pool's: "
            f"{listed(missing)}. Name its columns as the pool does."
        )
    warnings = (
        [f"The added file lacks {listed(missing)}; those cells are empty."] if missing else []
    )
    return warnings + ([f"The added file brought the new columns {listed(new)}."] if new else [])
