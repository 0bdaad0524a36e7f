"""The encoders for images, which use either plain pixels or a vision transformer."""

import io
import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Self, TypeAlias

import numpy as np
from PIL import Image, ImageOps

from app.arrays import Array, Floats
from app.errors import Invalid
from app.geometry.encoders.encoder import SIGNAL_VARIANCE, Encoder, Encoding
from app.geometry.fitted_parts import FittedParts
from app.geometry.inputs import Inputs
from app.geometry.matrices import stacked, unit_rows
from app.geometry.network import on_threads
from app.geometry.parallel import Workers
from app.geometry.pretrained import ModelUnavailable, loading, model_file
from app.geometry.vision_transformer import architecture_of, config_of, load_transformer

PIXEL_SIDE = 16
# A model that takes any size is shown the pictures at a side between these two.
QUICK_SIDE, FULL_SIDE = 126, 224
FULL_SIDE_IMAGES = 3_500  # A pool of more images gets a smaller side, which takes no longer.
IMAGES_PER_BLOCK = 32
# Transparent pixels become grey, so that both black and white drawings stay visible.
BACKGROUND = (128, 128, 128)
# These are the means and deviations of ImageNet's colors, with which DINOv2 was trained.
CHANNEL_MEANS = np.array([0.485, 0.456, 0.406], np.float32)
CHANNEL_DEVIATIONS = np.array([0.229, 0.224, 0.225], np.float32)

# Some image files, each with the number of its row.
Files: TypeAlias = list[tuple[int, bytes]]


class ThumbnailEncoder(Encoder):
    """Uses the pixels of a small thumbnail."""

    fallback_warning = (
        "Images are compared by their pixels, which is less accurate than by what they show."
    )

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        vectors = _in_blocks(_thumbnails, inputs, workers)
        return Encoding(vectors.__getitem__, variance=SIGNAL_VARIANCE)


@dataclass(frozen=True)
class Viewing:
    """How a pool's pictures are shown to its model."""

    side: Array  # Each picture is squeezed into a square of this many pixels a side.
    means: Floats
    deviations: Floats

    @classmethod
    def fit(cls, model: str, images: int, wanted_side: int = 0) -> Self:
        config = config_of(model)
        architecture = architecture_of(config)
        if architecture and architecture.takes_any_size:
            patch = config["patch_size"]
            side = patch * round((wanted_side or _affordable_side(images)) / patch)
            return cls(np.array(side), CHANNEL_MEANS, CHANNEL_DEVIATIONS)
        stated = {"image_mean": CHANNEL_MEANS, "image_std": CHANNEL_DEVIATIONS}
        with suppress(ModelUnavailable), loading("image", model):  # A model need not state them.
            stated |= json.loads(model_file(model, ["preprocessor_config.json"]).read_bytes())
        colors = (np.array(stated[name], np.float32) for name in ("image_mean", "image_std"))
        return cls(np.array(config.get("image_size", FULL_SIDE)), *colors)


class PictureEncoder(Encoder):
    """Runs the pool's pretrained vision transformer, such as DINOv2, and takes its class token."""

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        model = parts.setting("image_model")
        viewing = parts.fit_once(
            "viewing",
            Viewing,
            lambda: Viewing.fit(model, inputs.rows, int(parts.setting("image_side"))),
        )
        work = partial(_class_tokens, model, viewing, False)
        return Encoding(_in_blocks(work, inputs, workers).__getitem__)


class VisionEncoder(Encoder):
    """Serves the pools that version 0.1.0 prepared with torch, and gives the same vectors."""

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        viewing = Viewing(np.array(FULL_SIDE), CHANNEL_MEANS, CHANNEL_DEVIATIONS)
        work = partial(_class_tokens, parts.setting("image_model"), viewing, True)
        return Encoding(_in_blocks(work, inputs, workers).__getitem__)


def _affordable_side(images: int) -> float:
    """A larger side helps even with tiny pictures, but the time grows with its square."""
    return float(np.clip(FULL_SIDE * (FULL_SIDE_IMAGES / images) ** 0.5, QUICK_SIDE, FULL_SIDE))


def _in_blocks(work: Callable[[Files], Array], inputs: Inputs, workers: Workers) -> Array:
    assert inputs.images is not None
    numbered = enumerate(inputs.images())
    blocks = iter(lambda: list(islice(numbered, IMAGES_PER_BLOCK)), [])
    count = math.ceil(inputs.rows / IMAGES_PER_BLOCK)
    return stacked(workers.map("Looking at the images", work, blocks, count), inputs.rows)


def square_pixels(file: bytes, side: int) -> Array:
    """Return the whole picture as a viewer shows it, squeezed into [side, side, 3] bytes."""
    with Image.open(io.BytesIO(file)) as stored:
        stored.draft(None, (2 * side, 2 * side))  # A JPEG decodes much faster at a smaller size.
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I"):  # This is 16-bit grey, which `convert` would clip to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA").resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3)
    flat = Image.new("RGB", image.size, BACKGROUND)
    flat.paste(image, mask=image)
    return np.asarray(flat)


def _pictures(files: Files, side: int) -> Array:
    pictures = []
    for row, file in files:
        try:
            pictures.append(square_pixels(file, side))
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise Invalid(
                f"Image number {row + 1:,} is damaged or too large. Remove it, or save it again."
            ) from error
    return np.stack(pictures)


def _thumbnails(files: Files) -> Array:
    return _pictures(files, PIXEL_SIDE).reshape(len(files), -1)


def _class_tokens(model: str, viewing: Viewing, exact: bool, files: Files) -> Floats:
    side = int(viewing.side)
    transformer = load_transformer(model, side, exact=exact)
    colors = (_pictures(files, side) / np.float32(255) - viewing.means) / viewing.deviations
    pictures = np.ascontiguousarray(colors.transpose(0, 3, 1, 2)[:, None])
    return unit_rows(np.array(on_threads(transformer, pictures))).astype(np.float16)
