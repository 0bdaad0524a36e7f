"""Check an archive's arrays without holding the large ones in memory.

Compiled code follows the graph's and the tree's indices unchecked, so each of those is checked.
"""

import json
import math
import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy_format

from app.arrays import Array
from app.definition.prepared import VECTORS
from app.geometry.geometry import Space
from app.services.archives.archive_format import ARRAYS, ArchivedPool, fitted_folders
from app.services.archives.archive_zip import PIECE, ArchiveReader, damaged
from app.tables.formats.npy import read_header
from app.tables.wording import quoted

_PLACE = re.compile(re.escape(ARRAYS) + r"([^/]+)/([^/\x00]{1,200})\.npy")
LONGEST_SETTING = 2**20  # in bytes


class Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


def header_of(file: IO[bytes], size: int, place: str) -> Header:
    """Read up to the values of a `.npy`, which must be plain, and as many as it says."""
    if (header := read_header(file)) is None:
        raise damaged(f"an array in {quoted(place)} is not a .npy")
    shape, _, dtype = header
    if dtype.kind not in "biufSU" or not dtype.itemsize:
        raise damaged(f"{quoted(place)} holds objects, and pickles are never loaded")
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != size - file.tell():
        raise damaged(f"an array in {quoted(place)} does not have the size that it says")
    return Header(shape, dtype)


def array_files(archive: ArchiveReader) -> Iterator[tuple[str, str, str]]:
    """Each array's file, folder and name."""
    for file in archive.files:
        if file.startswith(ARRAYS):
            if (found := _PLACE.fullmatch(file)) is None:
                raise damaged(f"{quoted(file)} is no name for an array")
            yield file, found[1], found[2]


class Arrays:
    """The arrays in some of an archive's folders, by name."""

    def __init__(self, archive: ArchiveReader, *folders: str) -> None:
        self._archive = archive
        self._files = {name: file for file, at, name in array_files(archive) if at in folders}
        self.sizes = {name: archive.files[file].bytes for name, file in self._files.items()}
        self.headers: dict[str, Header] = {}
        for name, file in self._files.items():
            with archive.open(file) as content:
                self.headers[name] = header_of(content, self.sizes[name], file)

    def check(self, name: str, kinds: str, *shape: int | None) -> tuple[int, ...]:
        """The array's shape, which must be this one. None stands for any length."""
        if (header := self.headers.get(name)) is None:
            raise damaged(f"the array {quoted(name)} is missing")
        if (
            header.dtype.kind not in kinds
            or len(header.shape) != len(shape)
            or any(
                length not in (None, has) for length, has in zip(shape, header.shape, strict=True)
            )
        ):
            raise damaged(f"the array {quoted(name)} does not fit the pool")
        return header.shape

    def load(self, name: str) -> Array:
        with self._archive.open(self._files[name]) as content:
            return npy_format.read_array(content, allow_pickle=False)

    def pieces(self, name: str) -> Iterator[Array]:
        with self._archive.open(self._files[name]) as content:
            dtype = header_of(content, self.sizes[name], name).dtype
            for piece in iter(partial(content.read, PIECE), b""):
                yield np.frombuffer(piece, dtype)

    def setting(self, name: str) -> str:
        """The text in an array of one, or none if there is no such array."""
        if name not in self.headers:
            return ""
        self.check(name, "U", 1)
        if self.sizes[name] > LONGEST_SETTING:
            raise damaged(f"the array {quoted(name)} is too long")
        return str(self.load(name).item())


def check_arrays(archive: ArchiveReader, pool: ArchivedPool, prepared_rows: int) -> None:
    """`prepared_rows` is how many rows the pool had at its last finished preparation."""
    folders = fitted_folders(pool.status, pool.preparation)
    for file, folder, _ in array_files(archive):
        if folder not in (VECTORS, *folders):
            raise damaged(f"{quoted(file)} is no array of this pool")
    _check_vectors(Arrays(archive, VECTORS), pool)
    if folders:
        geometry = Arrays(archive, *pool.preparation.geometry_folders)
        _check_geometry(geometry, prepared_rows, pool.preparation.views.names)
        Arrays(archive, pool.preparation.featurizer_folder).check("text_model", "U", 1)


def models_in(archive: ArchiveReader, pool: ArchivedPool) -> Iterator[tuple[str, str]]:
    """Each pretrained model that the pool may come to load, with the setting for such a model."""
    options, prepared = pool.definition.options, pool.preparation
    featurizer = Arrays(archive, prepared.featurizer_folder)
    maker = Arrays(archive, prepared.view_folders(prepared.views.number)[1])
    own = [options.text_model, featurizer.setting("text_model")]
    own.append(json.loads(featurizer.setting("text.reading") or "{}").get("name"))
    further = [json.loads(step[1] or "{}") for step in json.loads(maker.setting("passes") or "[]")]
    for setting, names in (
        ("text_model", own),
        ("image_model", [options.image_model, featurizer.setting("image_model")]),
        ("second_text_model", [prepared.views.second_model, *(m.get("name") for m in further)]),
    ):
        yield from ((setting, name) for name in names if name)


def _check_vectors(vectors: Arrays, pool: ArchivedPool) -> None:
    definition, row = pool.definition, 0
    parts = len(vectors.headers)
    for _ in range(parts):  # Each is named by its first row.
        row += vectors.check(str(row), "f", None, definition.vector_dimensions)[0]
    if row != (0 if definition.vector_dimensions is None else definition.table.rows):
        raise damaged(f"it has {row:,} vectors for {definition.table.rows:,} rows")


def _check_geometry(arrays: Arrays, rows: int, views: list[str]) -> None:
    views = [*views, *(name.split(".")[1] for name in arrays.headers if name.startswith("view."))]
    for prefix in ("", *(f"view.{view}." for view in views)):
        for part in Space._fields:
            arrays.check(prefix + part, "f", rows, None)
    _check_sparse(arrays, "graph", rows, rows)
    if "words.data" in arrays.headers:
        _check_sparse(arrays, "words", rows, None)
    if not _is_tree(arrays, rows):
        raise damaged("its cluster tree is no tree of its rows")


def _check_sparse(arrays: Arrays, name: str, rows: int, columns: int | None) -> None:
    (filled,) = arrays.check(f"{name}.data", "iuf", None)
    for part, length in (("indices", filled), ("indptr", rows + 1), ("shape", 2)):
        arrays.check(f"{name}.{part}", "i", length)
    starts, (height, width) = arrays.load(f"{name}.indptr"), arrays.load(f"{name}.shape")
    if not (
        (height, starts[0], starts[-1]) == (rows, 0, filled)
        and columns in (None, width)
        and np.all(starts[:-1] <= starts[1:])
        and all(0 <= at.min() <= at.max() < width for at in arrays.pieces(f"{name}.indices"))
    ):
        raise damaged(f"its matrix {quoted(name)} points outside itself")


def _is_tree(arrays: Arrays, rows: int) -> bool:
    def part(name: str, *shape: int) -> Array:
        arrays.check(f"tree.{name}", "i", *shape)
        return arrays.load(f"tree.{name}")

    children, order = part("children", rows - 1, 2), part("order", rows)
    parent, size, start = (part(name, 2 * rows - 1) for name in ("parent", "size", "start"))
    (left, right), joins = children.T, np.arange(rows, 2 * rows - 1)
    return bool(
        np.all((children >= 0) & (children < joins[:, None]))
        and np.all(parent[children] == joins[:, None])
        and (parent[-1], size[-1], start[-1]) == (-1, rows, 0)
        and np.all(size[:rows] == 1)
        and np.all(size[rows:] == size[left] + size[right])
        and np.all(start[left] == start[rows:])
        and np.all(start[right] == start[rows:] + size[left])
        and np.all((start >= 0) & (start < rows))
        and np.all(order[start[:rows]] == np.arange(rows))
    )
