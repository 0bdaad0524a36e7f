"""Label a zip of CIFAR-10 photos, with features from their pixels and from DINOv2.

    python -m benchmarks.images DATA_FOLDER

Annotators are simulated. It prints the image table of docs/features.md, and needs the vision extra.
"""

import csv
import sys
import time
from pathlib import Path

import numpy as np

from app.arrays import Ints
from app.geometry.inputs import Inputs
from app.limits import Limits
from app.tables.reading import read_table
from app.tables.table import Block, Picture, ReadOptions
from benchmarks.preparation import mean_errors, prepared
from benchmarks.runs import print_table

ANSWERS = [100, 400]


def read_photos(data: Path) -> tuple[Inputs, Ints]:
    """Read the photos in the same way as an upload is read."""
    parts: list[Block | Picture] = []
    table = read_table(data / "cifar10.zip", "cifar10.zip", ReadOptions(), Limits(), parts.append)
    files = [part.data for part in parts if isinstance(part, Picture)]
    names = [name for part in parts if isinstance(part, Block) for name in part.column(0)]
    with (data / "cifar10-labels.csv").open(newline="") as file:
        label_of = dict(csv.reader(file))
    truth = np.unique([label_of[name] for name in names], return_inverse=True)[1]
    return Inputs(table.rows, images=lambda: files), truth


def main(data: Path) -> None:
    inputs, truth = read_photos(data)
    rows = []
    for encoder in ("pixels", "neural"):
        started = time.process_time()
        pool = prepared(inputs, truth, encoder=encoder)
        speed = inputs.rows / (time.process_time() - started)
        errors = [mean_errors(pool, strategy, ANSWERS, range(5)) for strategy in ("auto", "dh")]
        rows.append([f"`{encoder}`", f"{speed:,.0f}", *errors])
    print_table(
        ["Encoder", "Images per CPU second", "auto error at 100 / 400", "DH error at 100 / 400"],
        rows,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
