"""Image files as pictures that every browser shows upright."""

import io
import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps

from app.arrays import Floats
from app.tables.source import Source
from app.tables.table import Picture
from app.tables.wording import counted, listed, quoted

# max_image_pixels is checked instead, and names the image.
Image.MAX_IMAGE_PIXELS = None

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
_KEPT_AS_THEY_ARE = ("JPEG", "PNG", "WEBP")
_PLAIN_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")
_DEEP_MODES = ("I", "F")  # Grays of more than 8 bits have modes that start with these.
# What Pillow raises on a damaged file.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, IndexError, struct.error)


def is_image(data: bytes) -> bool:
    with suppress(*_DAMAGE), Image.open(io.BytesIO(data), formats=_FORMATS):
        return True
    return False


class Album:
    """Keeps the pictures of one upload. `every_file` goes through all of its images again."""

    def __init__(self, source: Source, every_file: Callable[[], Iterable[IO[bytes]]]) -> None:
        self.source, self.every_file = source, every_file
        self.count = 0
        self.damaged: list[str] = []
        self._paged: list[str] = []
        self._clipped: list[str] = []
        source.has_images = True

    def add(self, data: bytes, name: str) -> bool:
        """Keeps the picture as that of the next row, unless `data` is no whole image."""
        limits = self.source.limits
        try:
            with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
                if image.width * image.height > limits.max_image_pixels:
                    size = f"{image.width:,} x {image.height:,}"
                    raise limits.refusal("max_image_pixels", f"{quoted(name)} has {size} pixels")
                # Phones write JPEG files with a second picture inside, which Pillow calls MPO.
                kind = "JPEG" if image.format == "MPO" else str(image.format)
                has_pages = kind in ("TIFF", "GIF") and getattr(image, "is_animated", False)
                is_upright = image.getexif().get(ExifTags.Base.Orientation, 1) not in range(2, 9)
                if is_upright and kind in _KEPT_AS_THEY_ARE and image.mode in _PLAIN_MODES:
                    # Decoding a JPEG at an eighth of its size proves it whole.
                    image.draft(None, (1, 1))
                    image.load()
                else:
                    kind = kind if kind in _KEPT_AS_THEY_ARE else "PNG"
                    data = self._rewritten(image, kind, name)
        except _DAMAGE:
            return False
        self._paged += [name] * has_pages
        self.source.keep(Picture(self.count, f"image/{kind.lower()}", data))
        self.count += 1
        return True

    def report(self) -> None:
        warnings = self.source.warnings
        if names := self.damaged:
            warnings.append(f"Left out {counted(len(names), 'damaged image')}: {listed(names)}.")
        if names := self._paged:
            warnings.append(
                f"Read only the first page or frame of {counted(len(names), 'image')}: "
                f"{listed(names)}. To label every page, save each as a file of its own."
            )
        if names := self._clipped:
            warnings.append(
                f"Grays beyond the pool's darkest and brightest were cut off in {listed(names)}."
            )

    def _rewritten(self, image: Image.Image, kind: str, name: str) -> bytes:
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith(_DEEP_MODES):
            levels, (black, white) = _levels(image), self._gray_range()
            self._clipped += [name] * bool(levels.min() < black or levels.max() > white)
            levels = (levels.clip(black, white) - black) * (255 / (white - black or 1))
            image = Image.fromarray(levels.round().astype(np.uint8))
        elif image.mode not in _PLAIN_MODES:
            image = image.convert("RGB")
            image.info.pop("icc_profile", None)
        buffer = io.BytesIO()
        image.save(buffer, kind, quality=92, icc_profile=image.info.get("icc_profile"))
        return buffer.getvalue()

    def _gray_range(self) -> tuple[float, float]:
        """The levels of black and white. All deep images share them, so a dark one stays dark."""
        source = self.source
        if source.gray_range is None:
            black = white = 0.0
            for file in self.every_file():
                with suppress(*_DAMAGE), Image.open(file, formats=("PNG", "TIFF")) as image:
                    fits = image.width * image.height <= source.limits.max_image_pixels
                    if fits and image.mode.startswith(_DEEP_MODES):
                        levels = _levels(image)
                        black = min(black, float(levels.min()))
                        white = max(white, float(levels.max()))
            source.gray_range = (black, white)
        return source.gray_range


def _levels(image: Image.Image) -> Floats:
    return np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
