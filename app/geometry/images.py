"""Images as vectors: those of a vision transformer such as DINOv2, or plain pixels."""

import io
import math
from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from app.arrays import Array, Floats
from app.errors import Invalid
from app.geometry.matrices import stacked, unit_rows
from app.geometry.parallel import HERE, Workers
from app.geometry.pretrained import loading, model_file

PIXEL_SIDE = 16
MODEL_SIDE = 224
IMAGES_PER_BLOCK = 16
BACKGROUND = (128, 128, 128)  # both black and white drawings on a clear ground stay visible
# ImageNet's, with which DINOv2 was trained.
CHANNEL_MEANS = np.array([0.485, 0.456, 0.406], np.float32)
CHANNEL_DEVIATIONS = np.array([0.229, 0.224, 0.225], np.float32)


def encode_images(files: Iterable[bytes], rows: int, model: str, workers: Workers = HERE) -> Array:
    """One vector per file; without a model, the pixels of a thumbnail."""
    numbered = enumerate(files)
    blocks = iter(lambda: list(islice(numbered, IMAGES_PER_BLOCK)), [])
    count = math.ceil(rows / IMAGES_PER_BLOCK)
    return stacked(
        workers.map("Looking at the images", partial(_encode, model), blocks, count), rows
    )


def square_pixels(file: bytes, side: int) -> Array:
    """The whole picture as a viewer shows it, squeezed into [side, side, 3] bytes."""
    with Image.open(io.BytesIO(file)) as stored:
        stored.draft(None, (2 * side, 2 * side))  # a JPEG decodes much faster at a smaller size
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA").resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3)
    flat = Image.new("RGB", image.size, BACKGROUND)
    flat.paste(image, mask=image)
    return np.asarray(flat)


def _encode(model: str, files: list[tuple[int, bytes]]) -> Array:
    pictures = []
    for row, file in files:
        try:
            pictures.append(square_pixels(file, MODEL_SIDE if model else PIXEL_SIDE))
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise Invalid(
                f"Image number {row + 1:,} is damaged or too large. Remove it, or save it again."
            ) from error
    return (
        _class_tokens(model, np.stack(pictures))
        if model
        else np.reshape(pictures, (len(files), -1))
    )


def _class_tokens(model: str, pictures: Array) -> Floats:
    torch, network = load_model(model)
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
        # 16 bits are nearly twice as quick where the processor has them, and slow elsewhere.
        has_16_bits = torch.cpu.get_capabilities().get("avx512_bf16")
        precision = torch.bfloat16 if has_16_bits else torch.float32
        network = transformers.AutoModel.from_pretrained(folder, dtype=precision).eval()
        if not hasattr(getattr(network, "embeddings", None), "cls_token"):
            raise ValueError("it is not a vision transformer with a class token, as DINOv2 is")
        return torch, network
