"""The preview of a file that is to be added to a pool, and the pictures in previews."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from tests.support.admin_pages import picture_zip
from tests.support.client import ok
from tests.support.samples import LABELS, as_csv, as_npy

ROWS = [[n, f"message number {n} about the weather"] for n in range(20)]
TEXTS = as_csv(["id", "text"], ROWS)


def previewed(admin, pool, content, filename="more.csv"):
    found = ok(admin.upload(content, filename, f"/pools/{pool}/previews"))
    assert admin.pool(pool)["status"] == "ready"
    return found


@pytest.mark.slow
def test_the_preview_tells_of_a_renamed_column_and_of_rows_that_are_there_already(admin):
    pool = admin.create(TEXTS, labels=LABELS, strategy="random", encoder="tfidf")
    fresh = previewed(admin, pool, as_csv(["text", "id"], [["something new", 20]]))
    assert (fresh["rows"], fresh["repeated"], fresh["doubts"]) == (1, 0, [])
    assert fresh["sample"] == [["20", "something new"]]
    assert fresh["cost"]["prepares"]

    renamed = previewed(admin, pool, as_csv(["id", "message"], [[20, "something new"]]))
    matches = {column["name"]: column["match"] for column in renamed["columns"]}
    assert matches == {"id": "matched", "text": "missing", "message": "new"}
    [doubt] = renamed["doubts"]
    assert 'no column "text"' in doubt
    assert '"message"' in doubt

    same = previewed(admin, pool, TEXTS)
    assert same["repeated"] == 20
    assert "All 20 rows are in the pool already" in same["doubts"][0]
    # A second export of the same rows often numbers them anew.
    renumbered = [[n + 100, text] for n, text in ROWS[:5]] + [[200, "something new"]]
    assert previewed(admin, pool, as_csv(["id", "text"], renumbered))["repeated"] == 5
    assert admin.pool(pool)["rows"] == 20


def test_pictures_are_previewed_and_compared_by_what_they_show(admin):
    content = picture_zip(range(10))
    shown = ok(admin.upload(content, "p.zip", "/previews"))["pictures"]
    assert len(shown) == 8
    second = Image.open(io.BytesIO(base64.b64decode(shown[1].partition(",")[2])))
    assert max(second.size) <= 144
    assert np.abs(np.subtract(second.convert("RGB").getpixel((5, 5)), (20, 90, 200))).max() < 8

    pool = admin.create(content, filename="p.zip", labels=LABELS, encoder="pixels")
    found = previewed(admin, pool, picture_zip(range(8, 12)), "more.zip")
    assert (found["repeated"], len(found["pictures"])) == (2, 4)


def test_an_array_of_pixels_is_previewed_as_pictures(admin):
    pixels = np.random.default_rng(0).integers(0, 256, (12, 4, 4), np.uint8)
    assert len(ok(admin.upload(as_npy(pixels), "p.npy", "/previews"))["pictures"]) == 8
    assert ok(admin.upload(TEXTS, path="/previews"))["pictures"] == []
    pool = admin.create(as_npy(pixels), filename="p.npy", labels=LABELS, strategy="random")
    assert previewed(admin, pool, as_npy(pixels[:3]), "more.npy")["repeated"] == 3
