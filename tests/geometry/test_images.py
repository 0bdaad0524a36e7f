import sys

import numpy as np
import pytest
from PIL import ExifTags, Image
from sklearn.datasets import load_sample_images

from app.errors import Invalid, Unavailable
from app.geometry.encoders import images
from app.geometry.encoders.images import square_pixels
from app.geometry.inputs import Inputs, Recipe
from app.geometry.prepare import prepare
from tests.geometry.samples import most_alike, saved

RAMP = np.tile(np.arange(0, 256, 16, dtype=np.uint8), (16, 1))


def pool_of(files):
    return Inputs(len(files), images=lambda: iter(files))


@pytest.mark.parametrize(
    "image",
    [
        *(Image.fromarray(RAMP).convert(mode) for mode in ("L", "LA", "P", "RGB", "RGBA")),
        Image.fromarray(RAMP.astype(np.uint16) * 257),
    ],
    ids=lambda image: image.mode,
)
def test_every_mode_gives_the_same_pixels(image):
    assert np.array_equal(square_pixels(saved(image), 16), np.dstack([RAMP] * 3))


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "PNG"])
def test_a_rotated_photo_is_set_upright(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # a viewer turns it clockwise
    file = saved(Image.fromarray(np.rot90(RAMP)), format, exif=exif, quality=95)
    assert np.allclose(square_pixels(file, 16)[:, :, 0], RAMP, atol=6)


def test_the_color_under_clear_pixels_does_not_show():
    red, blue = (Image.new("RGBA", (40, 9), color) for color in ((255, 0, 0, 0), (0, 0, 255, 0)))
    assert np.array_equal(square_pixels(saved(red), 16), square_pixels(saved(blue), 16))


def test_a_damaged_image_is_named():
    file = saved(Image.fromarray(RAMP))
    with pytest.raises(Invalid, match="number 18 is damaged"):
        prepare(pool_of([file] * 17 + [file[:50]]), Recipe("pixels"))


def test_without_torch_auto_uses_pixels_and_neural_fails(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr(images, "load_model", images.load_model.__wrapped__)  # It has no cache.
    ramps = (RAMP, RAMP.T, RAMP + 5, RAMP.T + 5)
    inputs = pool_of([saved(Image.fromarray(ramp)) for ramp in ramps])
    pool = prepare(inputs, Recipe())
    assert most_alike(pool.geometry.points) == [2, 3, 0, 1]
    assert pool.encoder == "pixels"
    assert "`vision` extra" in pool.warnings[0]
    with pytest.raises(Unavailable, match="`vision` extra"):
        prepare(inputs, Recipe("neural"))


@pytest.mark.slow
def test_dinov2_knows_a_photo_in_grey_and_mirrored():
    photos = [Image.fromarray(photo) for photo in load_sample_images().images]
    changed = [photo.convert("L").transpose(Image.Transpose.FLIP_LEFT_RIGHT) for photo in photos]
    pool = prepare(pool_of([saved(photo, "JPEG") for photo in photos + changed]), Recipe())
    assert (pool.encoder, pool.warnings) == ("neural", [])
    alike = pool.geometry.points @ pool.geometry.points.T
    assert alike[0, 2] > 0.5 and alike[1, 3] > 0.5
