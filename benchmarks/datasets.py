"""Load the public data sets, prepared as the product would. docs/benchmarks.md credits them.

`python -m benchmarks.datasets DATA_FOLDER [NAME ...]` fills the cache. Delete `.cache/datasets`
after a change to app/geometry.
"""

import csv
import gzip
import sys
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock

from app.arrays import Array, Floats, Ints
from app.geometry.extra_views import extra_views, first_model
from app.geometry.geometry import Geometry
from app.geometry.inputs import COLUMN_BREAK, Inputs, Recipe
from app.geometry.label_points import label_points, wording
from app.geometry.prepare import Prepared, prepare

NAMES = (
    "pendigits",
    "mnist10k",
    "letter",
    "adult",
    "sms-spam",
    "banking77",
    "banking77-tfidf",
    "agnews",
    "sst2",
    "sst2-all",
    "stance",
    "german-news",
    "cifar10",
    "mnist70k",
)
# These sets have a rare label, and its class number is 1.
SCREENING = ("adhd", "proton-pump", "beta-blockers", "nudging")
RARE = (*SCREENING, "mnist70k-rare")
# A row of these has several labels, and its truth is a line with a 0 or 1 for each label.
MULTI_LABEL = ("nlupp-banking", "goemotions")
RARE_DIGIT, RARE_SHARE = 8, 0.02
FIRST_ROWS = {"letter": 10_000, "adult": 10_000, "sst2": 2_500}
CACHE = Path(__file__).parent.parent / ".cache"


class Dataset(NamedTuple):
    geometry: Geometry
    truth: Ints
    classes: int
    names: Floats | None = None  # Where the labels' names lie among the points of a set of texts.


def load(name: str, data: Path, representation: str = "auto") -> Dataset:
    def compute() -> dict[str, Array]:
        inputs, truth = read(name, data)
        encoder = "tfidf" if name.endswith("-tfidf") else "auto"
        recipe = Recipe(encoder, representation, classes=_classes(truth))
        pool = prepare(inputs, recipe)
        arrays = _with_views(pool, inputs, recipe).to_arrays() | {"truth": truth}
        if inputs.texts is not None:
            names = [wording(label, "") for label in label_names(name, data)]
            arrays["names"] = label_points(pool.featurizer, names)
        return arrays

    arrays = _cached(f"datasets/{name}-{representation}", compute)
    truth = arrays["truth"]
    return Dataset(Geometry.from_arrays(arrays), truth, _classes(truth), arrays.get("names"))


def _classes(truth: Ints) -> int:
    return int(truth.max()) + 1 if truth.ndim == 1 else truth.shape[1]


def label_names(name: str, data: Path) -> list[str]:
    cells = column(name, data, "label")
    return sorted(set(";".join(cells).split(";")) - {""} if name in MULTI_LABEL else set(cells))


def column(name: str, data: Path, title: str) -> list[str]:
    header, *rows = _table(name, data)
    return [row[header.index(title)] for row in rows]


def _with_views(pool: Prepared, inputs: Inputs, recipe: Recipe) -> Geometry:
    """What a pool has once its extra views have joined. Any warning ends the benchmark."""
    geometry, warnings = pool.geometry, pool.warnings
    if model := first_model(pool.featurizer):
        made = extra_views(inputs, lambda: pool.geometry.points, model, recipe)
        geometry, warnings = replace(geometry, views=made.spaces), warnings + made.plan.warnings
    if warnings:
        raise SystemExit(" ".join(warnings))
    return geometry


def read(name: str, data: Path) -> tuple[Inputs, Ints]:
    """Return a set's values and its true labels."""
    if name == "cifar10":
        return _photos(data)
    if name.startswith("mnist"):
        pixels, digits = _mnist(name, data)
        return Inputs(len(digits), pixels.astype(np.float32), pixels=True), digits.astype(int)
    header, *rows = _table(name, data)
    _, *columns, labels = zip(*rows, strict=True)
    truth = np.unique(labels, return_inverse=True)[1]
    if name in MULTI_LABEL:
        names = label_names(name, data)
        truth = np.array([np.isin(names, cell.split(";")) for cell in labels], np.int8)
    if "text" in header:
        return Inputs(len(rows), texts=columns[header.index("text") - 1]), truth
    if name in SCREENING:
        texts = [COLUMN_BREAK.join(cells) for cells in zip(*columns, strict=True)]
        return Inputs(len(rows), texts=texts, text_columns=header[1:-1]), truth
    numeric = [column for column in columns if column[0].isdigit()]
    categories = [column for column in columns if not column[0].isdigit()]
    return Inputs(len(rows), np.array(numeric, np.float32).T, categories=categories), truth


def write_file(name: str, data: Path, folder: Path) -> Path:
    """Write the set as a user's CSV file, with a `label` column."""
    if name.startswith("mnist"):
        pixels, digits = _mnist(name, data)
        header = [f"pixel{number}" for number in range(pixels.shape[1])] + ["label"]
        rows = [header, *np.column_stack([pixels, digits]).tolist()]
    else:
        rows = _table(name, data)
    path = folder / f"{name}.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def _mnist(name: str, data: Path) -> tuple[Array, Array]:
    with np.load(data / "mnist.npz") as file:
        pixels, digits = file["X"], file["y"]
    if name == "mnist70k":
        return pixels, digits
    if name == "mnist70k-rare":
        others, rare = np.flatnonzero(digits != RARE_DIGIT), np.flatnonzero(digits == RARE_DIGIT)
        count = round(len(others) * RARE_SHARE / (1 - RARE_SHARE))
        rows = np.union1d(others, np.random.default_rng(0).choice(rare, count, replace=False))
        return pixels[rows], (digits[rows] == RARE_DIGIT).astype(digits.dtype)
    rows = np.sort(np.concatenate([np.flatnonzero(digits == digit)[:1000] for digit in range(10)]))
    return pixels[rows], digits[rows]


def _photos(data: Path) -> tuple[Inputs, Ints]:
    """The photos come in the order of their file of labels. The classes are sorted by name."""
    with (data / "cifar10-labels.csv").open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    names, labels = zip(*rows, strict=True)
    with zipfile.ZipFile(data / "cifar10.zip") as archive:
        files = [archive.read(name) for name in names]
    return Inputs(len(files), images=lambda: files), np.unique(labels, return_inverse=True)[1]


def _table(name: str, data: Path) -> list[list[str]]:
    csv.field_size_limit(10**6)
    folder = data / "screening" if name in SCREENING else data
    path = folder / f"{name.removesuffix('-tfidf').removesuffix('-all')}.csv.gz"
    with gzip.open(path, "rt", newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return [header, *rows[: FIRST_ROWS.get(name)]]


def _cached(key: str, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    path = CACHE / f"{key}.npz"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            np.savez(unfinished := path.with_suffix(".part.npz"), **compute())
            unfinished.replace(path)
    with np.load(path) as file:
        return dict(file)


if __name__ == "__main__":
    for wanted in sys.argv[2:] or (*NAMES, *RARE, *MULTI_LABEL):
        print(wanted, load(wanted, Path(sys.argv[1])).geometry.points.shape, flush=True)
