"""Time a query and its answer with 100 labels, with one label a row and with several.

python -m benchmarks.set_cycle [--rows 100000] [--answers 400]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.serving import Annotator, spread
from tests.support.samples import as_npy
from tests.support.server import Server

LABELS = [str(number) for number in range(100)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--answers", type=int, default=400)
    given = parser.parse_args()
    rng = np.random.default_rng(0)
    tags = rng.integers(len(LABELS), size=(given.rows, 3))
    points = rng.standard_normal((len(LABELS), 64), np.float32)[tags].sum(axis=1)
    file = as_npy(points + rng.standard_normal(points.shape, np.float32))
    for multi_label in (False, True):
        truth = (tags if multi_label else tags[:, 0]).astype(str).tolist()
        with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
            options = {"labels": LABELS, "multi_label": multi_label, "seed": 0}
            pool = server.admin.upload(file, "pool.npy", **options).json()["id"]
            server.admin.prepared(pool, seconds=3_600)
            waits = Annotator(server, pool, truth).work(given.answers).seconds
            print(f"multi_label={multi_label}, from answer 100 on: {spread(waits[100:])}")


if __name__ == "__main__":
    main()
