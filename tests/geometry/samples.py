"""Small pools of every kind of input, and helpers that several test files share."""

import io

import numpy as np
from PIL import Image

from app.geometry.inputs import Inputs


def stored(arrays):
    """The arrays after a round trip through the format of the database, which has no pickles."""
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    return dict(np.load(io.BytesIO(file.getvalue())))


def saved(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def most_alike(points):
    """For each row, the other row that points most nearly the same way."""
    alike = points @ points.T
    np.fill_diagonal(alike, -np.inf)
    return alike.argmax(axis=1).tolist()


def _text(row):
    topic = ("my bank card was stolen", "heavy rain and wind are forecast")[row % 2]
    return f"{topic} {('today', 'again', 'here')[row // 2]}"


def _picture(row):
    across, down = np.meshgrid(np.arange(32) - 16, np.arange(32) - 16)
    shape = (np.hypot(across, down) < 10 + row // 2, across // 4 % 2 == 0)[row % 2]
    return saved(Image.fromarray((shape * (250 - 5 * row)).astype(np.uint8)))


def two_groups(kind, rows):
    """The given rows of a pool of six, in which the even rows are alike and so are the odd ones."""
    numbers = np.array([[10 * (row % 2) + row / 9, 3 - 8 * (row % 2)] for row in rows], "f4")
    values = {
        "text": {"texts": [_text(row) for row in rows]},
        "images": {"images": lambda: map(_picture, rows)},
        "table": {"numeric": numbers, "categories": [["ab"[row % 2] for row in rows]]},
        "vectors": {"vectors": numbers},
    }
    return Inputs(len(rows), **values[kind])
