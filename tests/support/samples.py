"""Small files to upload, with their true labels."""

import csv
import io
import zipfile

import numpy as np
from PIL import Image

LABELS = ["red", "green", "blue"]


def as_csv(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue().encode()


def as_npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def pictures(count, size):
    """A zip of plain pictures, which go from blue to red."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for n in range(count):
            red = 255 * n // count
            with files.open(f"{n}.png", "w") as file:
                Image.new("RGB", size, (red, 0, 255 - red)).save(file, "PNG")
    return archive.getvalue()


def blobs(rows=120, seed=0, known=None):
    """Three well-separated groups in the plane: a CSV file and each row's label.

    With `known`, a column `known` holds the labels of so many first rows.
    """
    rng = np.random.default_rng(seed)
    groups = rng.permutation(rows) % 3
    points = np.array([[0, 0], [12, 0], [0, 12]])[groups] + rng.normal(size=(rows, 2))
    truth = [LABELS[group] for group in groups]
    header, cells = ["x", "y"], [[f"{x:.3f}", f"{y:.3f}"] for x, y in points]
    if known is not None:
        header.append("known")
        cells = [[*row, truth[at] if at < known else ""] for at, row in enumerate(cells)]
    return as_csv(header, cells), truth


def needles(rows, count):
    """A large group in the plane, "hay", and a small one far from it, "needle", like `blobs`."""
    rng = np.random.default_rng(0)
    is_needle = rng.permutation(rows) < count
    points = 12 * is_needle[:, None] + rng.normal(size=(rows, 2))
    truth = ["needle" if it else "hay" for it in is_needle]
    return as_csv(["x", "y"], points.round(3).tolist()), truth


def tagged(rows=200, seed=0):
    """Eight well-separated groups, one for each set of LABELS: a CSV file and each row's list."""
    rng = np.random.default_rng(seed)
    has = (rng.permutation(rows)[:, None] >> np.arange(3)) % 2
    points = 12 * has + rng.normal(size=(rows, 3))
    truth = [[label for label, it in zip(LABELS, line, strict=True) if it] for line in has]
    return as_csv(["x", "y", "z"], points.round(3).tolist()), truth
