"""Tables that lie in a zip beside its images, and give them captions, labels or other columns."""

import posixpath
import re
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.errors import Invalid
from app.tables.block_builder import placed
from app.tables.column_names import Finder, column_names, name_key, words_of
from app.tables.formats.image_names import ImageNames
from app.tables.formats.reader_choice import records_of
from app.tables.source import Record, Source
from app.tables.table import ANY_TABLE, STRING
from app.tables.wording import counted, listed, quoted

_WORKBOOKS = (".xlsx", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", *_WORKBOOKS)
MOST_TABLES = 50
# Hugging Face's image folders use this name. It settles which column is meant.
_FILE_COLUMN = "file_name"
# Only under such a name does 17 stand for 17.jpg. Elsewhere it is a count or a class.
_NAMES_A_FILE = re.compile(r"(?:image|img|photo|picture|file)(?:name|id)?|name|path|id")


@dataclass
class Descriptions:
    """What the zip's tables say of its images. The first column is always the image's path."""

    headers: list[str] = field(default_factory=lambda: ["path"])
    # The cells after the path and their type letters, by the number of the image.
    rows: dict[int, tuple[list[str], str]] = field(default_factory=dict)
    tables: list[str] = field(default_factory=list)  # Those that were used.

    def of(self, image: int, path: str) -> tuple[list[str], str]:
        cells, letters = self.rows.get(image, ([""], ""))
        return [path, *cells[1:]], letters and STRING + letters[1:]


@dataclass
class _Table:
    path: str
    source: Source  # It has what the table's reader found.
    column: int  # The one that names the images.
    rows: dict[int, Record]  # By the number of the image.


def tables_among(paths: Sequence[str], images: Sequence[str]) -> list[str]:
    """The files that may be tables. One that is named after an image belongs to that one alone."""
    stems = {posixpath.splitext(posixpath.basename(path))[0] for path in images}
    return [
        path
        for path in paths
        if path.lower().endswith(TABLE_SUFFIXES)
        and posixpath.splitext(posixpath.basename(path))[0] not in stems
    ]


def read_descriptions(
    source: Source,
    archive: zipfile.ZipFile,
    entries: Mapping[str, zipfile.ZipInfo],
    images: Sequence[str],
) -> Descriptions:
    """A table that was asked for by name must be usable. Any other is left out with a warning."""
    wanted, names = source.options.image_table, ImageNames(images)
    is_named = wanted != ANY_TABLE
    paths = [_named(str(wanted), list(entries))] if is_named else tables_among([*entries], images)
    if len(paths) > MOST_TABLES:
        source.warnings.append(
            f"Used none of the zip's {len(paths):,} tables, since at most {MOST_TABLES} are "
            "searched. Join them, or name one in image_table."
        )
        return Descriptions()
    described = Descriptions()
    for path in paths:
        try:
            if table := _read(source, archive, entries[path], path, names, len(images)):
                _add(described, table, source, images)
            elif is_named or not path.lower().endswith((".txt", ".json")):
                raise Invalid(
                    "None of its columns names the images. Give it a column "
                    f"{_FILE_COLUMN} with paths such as {quoted(images[0])}."
                )
        except Invalid as problem:
            message = f"The table {quoted(path)} cannot be used. {problem}"
            if is_named:
                raise type(problem)(message) from None
            source.warnings.append(message)
    return described


def _named(wanted: str, paths: list[str]) -> str:
    found = ImageNames(paths).find(wanted, "", bare=True)
    if found is None:
        tables = tables_among(paths, [])
        cure = f"Use one of {listed(tables)}." if tables else "It has no tables, so leave it out."
        raise Invalid(f"image_table is {quoted(wanted)}, which names no file in the zip. {cure}")
    return paths[found]


def _read(
    source: Source,
    archive: zipfile.ZipFile,
    entry: zipfile.ZipInfo,
    path: str,
    names: ImageNames,
    images: int,
) -> _Table | None:
    """Read the table twice: to find the column that names the images, and to keep their rows."""
    with tempfile.TemporaryDirectory(prefix="fewlabel-") as scratch:
        with archive.open(entry) as packed, (copy := Path(scratch) / "table").open("wb") as file:
            shutil.copyfileobj(packed, file)
        reader = _Reader(source, copy, path, names)
        if (column := reader.naming_column(images)) is None:
            return None
        if reader.has_data_for_header(column):
            reader.options = reader.options.model_copy(update={"header_row": 0})
        return reader.table(column)


class _Reader:
    def __init__(self, outer: Source, file: Path, path: str, names: ImageNames) -> None:
        self.outer, self.file, self.path, self.names = outer, file, path, names
        self.options = outer.options.model_copy(update={"image_table": None})
        self.source = outer
        self.bare: set[int] = set()  # The columns in which a name may lack its ending.

    def naming_column(self, images: int) -> int | None:
        """The column that names the most images. It must fit over half of them or of its rows."""
        found: dict[int, dict[int, int]] = defaultdict(dict)
        rows = seen = 0
        for rows, (_, cells, _) in enumerate(self._records(), 1):
            headers = self.source.headers
            self.bare |= {at for at in range(seen, len(headers)) if _names_files(headers[at])}
            seen = len(headers)
            for at in range(len(cells)):
                if (image := self._image(cells, at)) is not None:
                    found[at].setdefault(image, rows)
        headers = column_names(self.source.headers)
        if (stated := Finder(headers).get(_FILE_COLUMN)) in found:
            return stated
        # A file's full name is better evidence than an id that happens to fit.
        best = max(found, key=lambda at: (len(found[at]), at not in self.bare), default=None)
        if best is None or 2 * len(found[best]) <= min(rows, images):
            return None
        rivals = [at for at in found if len(found[at]) == len(found[best])]
        if any(found[at] != found[best] for at in rivals):
            raise Invalid(
                f"The columns {listed([headers[at] for at in rivals])} name different images. "
                f"Rename the one that is meant to {_FILE_COLUMN}."
            )
        return best

    def has_data_for_header(self, column: int) -> bool:
        header = self.source.headers[column]
        is_image = self.names.find(header, posixpath.dirname(self.path), bare=False) is not None
        return is_image and self.options.header_row is None

    def table(self, column: int) -> _Table:
        rows: dict[int, Record] = {}
        strays: list[str] = []
        for record in self._records():
            number, cells, _ = record
            if (image := self._image(cells, column)) is None:
                strays.append("".join(cells[column : column + 1])[:200])
            elif (first := rows.setdefault(image, record))[1] != cells:
                raise Invalid(
                    f"{self.source.place(number)} names {quoted(cells[column])}, and so does "
                    f"{self.source.place(first[0]).lower()}. Keep one row for each image."
                )
        if strays:
            self.source.warnings.append(
                f"Left out {counted(len(strays), 'row')} with a name that fits no image of the "
                f"zip, or several: {listed(strays)}."
            )
        return _Table(self.path, self.source, column, rows)

    def _image(self, cells: list[str], at: int) -> int | None:
        cell = "".join(cells[at : at + 1])
        return self.names.find(cell, posixpath.dirname(self.path), bare=at in self.bare)

    def _records(self) -> Iterator[Record]:
        outer = self.outer
        self.source = source = Source(
            self.file, outer.upload_bytes, self.options, outer.limits, _no_picture, outer.expected
        )
        size = 0
        for rows, record in enumerate(records_of(source, self.path), 1):
            size += sum(map(len, record[1]))
            source.check_rows(rows)
            source.check_unpacked(size)
            yield record


def _no_picture(_: object) -> None:
    raise Invalid("It holds images of its own. Upload it by itself.")


def _names_files(header: str) -> bool:
    return bool(_NAMES_A_FILE.fullmatch("".join(words_of(header)[-1:])))


def _add(described: Descriptions, table: _Table, source: Source, images: Sequence[str]) -> None:
    """Add a table's rows. Its columns go under those of the same name in the tables before it."""
    if shared := table.rows.keys() & described.rows.keys():
        raise Invalid(
            f"It describes {quoted(images[min(shared)])}, as {listed(described.tables)} does. "
            "Join the tables, or name the one to use in image_table."
        )
    inner, earlier, places = table.source, Finder(described.headers[1:]), []
    for at, header in enumerate(inner.headers):
        place = earlier.get(header)
        if at == table.column and name_key(header) == "path":
            places.append(0)
        elif place is not None and place + 1 not in places:
            places.append(place + 1)
        else:
            places.append(len(described.headers))
            described.headers.append(header)
    for image, (_, cells, letters) in table.rows.items():
        described.rows[image] = placed(places, cells, letters)
    described.tables.append(table.path)
    source.picture_columns |= {0, places[table.column]}
    source.class_names |= {places[at]: names for at, names in inner.class_names.items()}
    source.warnings += [f"In {quoted(table.path)}: {warning}" for warning in inner.warnings]
    source.detected["image_table"] = ", ".join(described.tables)
    for fact in ("encoding", "delimiter", "header_in_doubt"):
        if fact in inner.detected:
            source.detected[fact] = inner.detected[fact]
