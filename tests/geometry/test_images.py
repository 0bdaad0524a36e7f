import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image
from sklearn.datasets import load_sample_images

from app.errors import Invalid, Unavailable
from app.geometry.encoders.images import Viewing, square_pixels
from app.geometry.featurizer import Featurizer
from app.geometry.inputs import Inputs, Offered, Recipe
from app.geometry.prepare import prepare
from tests.geometry.samples import most_alike, saved, two_groups

NO_MODELS = Offered(*["/no model"] * 4)
RAMP = np.tile(np.arange(0, 256, 16, dtype=np.uint8), (16, 1))
# The start of the vector that version 0.1.0 gave this ramp, with torch in 32 bits.
RELEASED_VECTOR = [0.0102, 0.0613, -0.024, -0.0196, 0.0296, -0.0851]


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


def test_without_its_model_auto_uses_pixels_and_neural_fails(tmp_path):
    ramps = (RAMP, RAMP.T, RAMP + 5, RAMP.T + 5)
    inputs = pool_of([saved(Image.fromarray(ramp)) for ramp in ramps])
    pool = prepare(inputs, Recipe(offered=Offered(image_model=str(tmp_path))))
    assert most_alike(pool.geometry.points) == [2, 3, 0, 1]
    assert pool.encoder == "pixels"
    assert "it has no config.json" in pool.warnings[0]
    with pytest.raises(Unavailable, match=r"it has no config\.json"):
        prepare(inputs, Recipe("neural", image_model=str(tmp_path)))


def model_folder(folder, config, **colors):
    (folder / "config.json").write_text(json.dumps(config))
    if colors:
        (folder / "preprocessor_config.json").write_text(json.dumps(colors))
    return str(folder)


@pytest.mark.parametrize(("images", "side"), [(10, 224), (5_000, 182), (1_000_000, 126)])
def test_a_larger_pool_gets_a_smaller_side(tmp_path, images, side):
    model = model_folder(tmp_path, {"model_type": "dinov2", "patch_size": 14})
    assert Viewing.fit(model, images).side == side


def test_a_model_of_one_size_gets_that_size_and_its_own_colors(tmp_path):
    config = {"model_type": "vit", "patch_size": 16, "image_size": 384}
    model = model_folder(tmp_path, config, image_mean=[0.5] * 3, image_std=[0.25] * 3)
    viewing = Viewing.fit(model, 10_000)
    assert (viewing.side, *viewing.means, *viewing.deviations) == (384, *[0.5] * 3, *[0.25] * 3)


def photos():
    """Two photos, and then the same two in grey and mirrored."""
    originals = [Image.fromarray(photo) for photo in load_sample_images().images]
    changed = [each.convert("L").transpose(Image.Transpose.FLIP_LEFT_RIGHT) for each in originals]
    return [saved(photo, "JPEG") for photo in originals + changed]


@pytest.mark.slow
def test_without_torch_dinov2_knows_a_photo_in_grey_and_mirrored(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    files = photos()
    pool = prepare(pool_of(files), Recipe())
    assert (pool.encoder, pool.warnings) == ("neural", [])
    points = pool.geometry.points
    assert points[0] @ points[2] > 0.5 and points[1] @ points[3] > 0.5

    # Neither its company nor the size of the new file changes a picture's vector.
    tiny = saved(Image.fromarray(RAMP))
    again = pool.featurizer.transform(pool_of([tiny, files[3], tiny]))
    assert np.allclose(again[1], points[3], atol=1e-6)


@pytest.mark.slow
def test_a_pool_that_version_0_1_0_prepared_with_torch_gets_the_same_vectors(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    settings = {"text_model": "any", "image_model": "facebook/dinov2-small", "seed": 0}
    unchanged = {"mean": 0, "axes": [], "unit": False, "size": 1, "offset": 0, "factor": 1}
    arrays = {name: np.array([value]) for name, value in settings.items()}
    arrays |= {f"images.{name}": np.array(value) for name, value in unchanged.items()}
    (vector,) = Featurizer.from_arrays(arrays).transform(pool_of([saved(Image.fromarray(RAMP))]))
    assert np.allclose(vector[:6], RELEASED_VECTOR, atol=5e-4)


def test_pictures_with_company_are_also_a_view_of_their_own():
    rows = range(6)
    alone = two_groups("images", rows)
    numbers = np.array([[row // 2, 1000 * (row % 3)] for row in rows], "f4")
    joined = replace(alone, numeric=numbers, texts=[f"take {row // 3}" for row in rows])
    lone, pool = (
        prepare(inputs, Recipe("pixels", offered=NO_MODELS)) for inputs in (alone, joined)
    )
    assert lone.geometry.views == {}
    view = pool.geometry.views["pictures"].points
    assert np.allclose(view / np.linalg.norm(view), lone.geometry.points / 6**0.5, atol=1e-5)
    assert pool.featurizer.to_arrays()["table.encoder"] == "columns"
