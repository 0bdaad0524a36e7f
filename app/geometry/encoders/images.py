"""The encoders for images: one uses plain pixels, and the other a vision transformer."""

import io
import math
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from PIL import Image, ImageOps

from app.arrays import Array, Floats
from app.errors import Invalid
from app.geometry.encoders.encoder import SIGNAL_VARIANCE, Encoder, Encoding
from app.geometry.fitted_parts import FittedParts
from app.geometry.inputs import Inputs
from app.geometry.matrices import stacked, unit_rows
from app.geometry.parallel import Workers
from app.geometry.pretrained import loading, model_file

PIXEL_SIDE = 16
MODEL_SIDE = 224
IMAGES_PER_BLOCK = 16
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


class VisionEncoder(Encoder):
    """Runs the pool's pretrained vision transformer, such as DINOv2, and takes its class token."""

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        work = partial(_class_tokens, parts.setting("image_model"))
        return Encoding(_in_blocks(work, inputs, workers).__getitem__)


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


def _class_tokens(model: str, files: Files) -> Floats:
    torch, network = load_model(model)
    pictures = _pictures(files, MODEL_SIDE)
    normalized = (pictures / np.float32(255) - CHANNEL_MEANS) / CHANNEL_DEVIATIONS
    batch = torch.from_numpy(normalized).permute(0, 3, 1, 2).to(network.dtype)
    with torch.inference_mode():
        tokens = network(pixel_values=batch).last_hidden_state[:, 0]
    return unit_rows(tokens.float().numpy()).astype(np.float16)


@lru_cache(maxsize=1)
def load_model(model: str) -> tuple[Any, Any]:
    with loading("image", model):
        import torch
        import transformers

        transformers.logging.disable_progress_bar()
        model_file(model, ["config.json"])
        folder = model_file(model, ["model.safetensors"]).parent
        # 16-bit floats are nearly twice as quick if the processor has them, and slow if it has not.
        has_16_bits = torch.cpu.get_capabilities().get("avx512_bf16")
        precision = torch.bfloat16 if has_16_bits else torch.float32
        network = transformers.AutoModel.from_pretrained(folder, dtype=precision).eval()
        if not hasattr(getattr(network, "embeddings", None), "cls_token"):
            raise ValueError("it is not a vision transformer with a class token, as DINOv2 is")
        return torch, network
