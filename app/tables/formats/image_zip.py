"""A zip of images. Each is a row, with its path in the zip and what a table there says of it."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from app.errors import Invalid
from app.tables.formats.image_tables import Descriptions, read_descriptions, tables_among
from app.tables.formats.pictures import Album
from app.tables.formats.text import encoding_of
from app.tables.source import Record, Source
from app.tables.wording import counted, listed, quoted

_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff")
_LITTER = {"__macosx", ".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "@eadir"}
_LITTER |= {"$recycle.bin", ".trashes", ".thumbnails", ".ipynb_checkpoints", ".git"}
_UTF8_NAME = 0x800
_UNICODE_PATH_FIELD = 0x7075
_BYTES_A_PIXEL = 4


def read_images(source: Source, archive: zipfile.ZipFile) -> Iterator[Record]:
    source.format, source.unit = "images", "image"
    entries = [(path, entry) for path, entry in _paths(source, archive) if not _is_litter(path)]
    source.check_rows(len(entries))
    named = [path for path, _ in entries if path.lower().endswith(_SUFFIXES)]
    described = Descriptions()
    if named and source.options.image_table:
        described = read_descriptions(source, archive, dict(entries), named)
    else:
        source.refuse_options("delimiter", "header_row")
    source.headers = described.headers
    entries = [(path, entry) for path, entry in entries if path not in described.tables]
    number_of = {path: number for number, path in enumerate(named)}
    largest = _BYTES_A_PIXEL * source.limits.max_image_pixels + 2**20

    def every_file() -> Iterator[IO[bytes]]:
        for _, entry in entries:
            with archive.open(entry) as file:
                yield file

    album = Album(source, every_file)
    others: list[str] = []
    undescribed: list[str] = []
    for path, entry in entries:
        is_named_image = path in number_of
        if entry.file_size > largest and is_named_image:
            raise source.limits.refusal("max_image_pixels", f"{quoted(path)} is too large")
        with archive.open(entry) as file:
            data = file.read(entry.file_size) if entry.file_size <= largest else b""
        if album.add(data, path):
            number = number_of.get(path, -1)
            undescribed += [path] * (number not in described.rows)
            yield album.count, *described.of(number, path)
        else:
            (album.damaged if is_named_image else others).append(path)
    if not album.count:
        found = f", only {listed(others + album.damaged)}" if entries else ""
        raise Invalid(
            f"The zip file has no readable JPEG, PNG or WebP image{found}. "
            "Convert the images to one of those; send a table unzipped or gzipped."
        )
    album.report()
    if others:
        source.warnings.append(f"Left out {counted(len(others), 'other file')}: {listed(others)}.")
    if described.tables and undescribed:
        source.warnings.append(
            f"No row of {listed(described.tables)} names {counted(len(undescribed), 'image')}, "
            f"whose other cells are empty: {listed(undescribed)}."
        )
    tables = [path for path in tables_among(others, named) if not path.lower().endswith(".txt")]
    if tables and not source.options.image_table:
        source.warnings.append(
            f"To join the columns of {listed(tables)} to the images, set image_table to auto."
        )


def _paths(source: Source, archive: zipfile.ZipFile) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    """Unless an entry says that its name is UTF-8, zipfile has read the name's bytes as cp437."""
    names = {entry: entry.filename for entry in archive.infolist()}
    raw = {}
    for entry in names:
        if not entry.flag_bits & _UTF8_NAME:
            stored = entry.orig_filename.encode("cp437")
            if name := _unicode_path(entry.extra, stored):
                names[entry] = name
            elif not stored.isascii():
                raw[entry] = stored
    if raw:
        encoding = source.options.encoding or encoding_of(b"\n".join(raw.values()))
        source.detected["encoding"] = encoding
        names |= {entry: stored.decode(encoding, "replace") for entry, stored in raw.items()}
    return ((name, entry) for entry, name in names.items())


def _unicode_path(extra: bytes, stored: bytes) -> str | None:
    """The name in the extra field that WinZip and others add. zipfile reads it only from 3.12."""
    while len(extra) >= 4:
        field, size = struct.unpack_from("<HH", extra)
        content, extra = extra[4 : 4 + size], extra[4 + size :]
        # The checksum shows whether the entry was renamed after the field was written.
        if field == _UNICODE_PATH_FIELD and content[:5] == struct.pack(
            "<BL", 1, zlib.crc32(stored)
        ):
            return content[5:].decode(errors="replace")
    return None


def _is_litter(path: str) -> bool:
    parts = path.lower().replace("\\", "/").split("/")
    return not parts[-1] or any(part in _LITTER or part.startswith("._") for part in parts)
