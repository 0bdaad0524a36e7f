"""A zip of images. Each is a row, whose one cell is its path in the zip."""

import io
import struct
import zipfile
from collections.abc import Iterator

import numpy as np
from PIL import ExifTags, Image, ImageOps

from app.errors import Invalid
from app.tables.formats.text import encoding_of
from app.tables.source import Record, Source
from app.tables.table import Picture
from app.tables.wording import counted, listed, quoted

# max_image_pixels is checked instead, and names the image.
Image.MAX_IMAGE_PIXELS = None

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
_KEPT_AS_THEY_ARE = ("JPEG", "PNG", "WEBP")
_PLAIN_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")
_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff")
_LITTER = {"__macosx", ".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "@eadir"}
_LITTER |= {"$recycle.bin", ".trashes", ".thumbnails", ".ipynb_checkpoints", ".git"}
_UTF8_NAME = 0x800
_BYTES_A_PIXEL = 4
# What Pillow raises on a damaged file.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, IndexError, struct.error)


def read_images(source: Source, archive: zipfile.ZipFile) -> Iterator[Record]:
    source.format, source.unit, source.headers = "images", "image", ["path"]
    source.refuse_options("delimiter", "header_row")
    entries = [(path, entry) for path, entry in _paths(source, archive) if not _is_litter(path)]
    source.check_rows(len(entries))
    others: list[str] = []
    damaged: list[str] = []
    row = 0
    for path, entry in entries:
        if picture := _picture(source, archive, entry, path, row):
            source.keep(picture)
            row += 1
            yield row, [path], ""
        else:
            (damaged if path.lower().endswith(_SUFFIXES) else others).append(path)
    if not row:
        found = f", only {listed(others + damaged)}" if entries else ""
        raise Invalid(
            f"The zip file has no readable JPEG, PNG or WebP image{found}. "
            "Convert the images to one of those; send a table unzipped or gzipped."
        )
    for paths, noun in ((damaged, "damaged image"), (others, "other file")):
        if paths:
            source.warnings.append(f"Left out {counted(len(paths), noun)}: {listed(paths)}.")


def _paths(source: Source, archive: zipfile.ZipFile) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    """Unless an entry says that its name is UTF-8, zipfile has read the name's bytes as cp437."""
    entries = archive.infolist()
    raw = {
        entry: entry.filename.encode("cp437", errors="replace")
        for entry in entries
        if not entry.flag_bits & _UTF8_NAME and not entry.filename.isascii()
    }
    encoding = source.options.encoding or encoding_of(b"\n".join(raw.values()))
    if raw:
        source.detected["encoding"] = encoding
    for entry in entries:
        yield raw[entry].decode(encoding, "replace") if entry in raw else entry.filename, entry


def _is_litter(path: str) -> bool:
    parts = path.lower().replace("\\", "/").split("/")
    return not parts[-1] or any(part in _LITTER or part.startswith("._") for part in parts)


def _picture(
    source: Source, archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: str, row: int
) -> Picture | None:
    """The entry as a picture that every browser shows upright; None if it is no whole image."""
    most = source.limits.max_image_pixels
    if entry.file_size > _BYTES_A_PIXEL * most + 2**20:
        if path.lower().endswith(_SUFFIXES):
            raise source.limits.refusal("max_image_pixels", f"{quoted(path)} is too large")
        return None
    with archive.open(entry) as file:
        data = file.read(entry.file_size)
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > most:
                size = f"{image.width:,} x {image.height:,}"
                raise source.limits.refusal("max_image_pixels", f"{quoted(path)} has {size} pixels")
            # Phones write JPEG files with a second picture inside, which Pillow calls MPO.
            kind = "JPEG" if image.format == "MPO" else str(image.format)
            is_upright = image.getexif().get(ExifTags.Base.Orientation, 1) not in range(2, 9)
            if is_upright and kind in _KEPT_AS_THEY_ARE and image.mode in _PLAIN_MODES:
                image.draft(
                    None, (1, 1)
                )  # decoding a JPEG at an eighth of its size proves it whole
                image.load()
            else:
                kind = kind if kind in _KEPT_AS_THEY_ARE else "PNG"
                data = _rewritten(image, kind)
    except _DAMAGE:
        return None
    return Picture(row, f"image/{kind.lower()}", data)


def _rewritten(image: Image.Image, kind: str) -> bytes:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep grays to white; scale them instead.
        levels = np.nan_to_num(np.array(image, np.float32), copy=False)
        levels -= levels.min()
        levels *= 255 / (levels.max() or 1)
        image = Image.fromarray(levels.round().astype(np.uint8))
    elif image.mode not in _PLAIN_MODES:
        image = image.convert("RGB")
        image.info.pop("icc_profile", None)
    buffer = io.BytesIO()
    image.save(buffer, kind, quality=92, icc_profile=image.info.get("icc_profile"))
    return buffer.getvalue()
