"""Take one very large pool from its upload to a certificate, under a cap on memory.

    python -m benchmarks.scale [--rows 10000000] [--cap-gib 4]

Each row is an id and a synthetic vector (seed 0), and the annotator is simulated. The cap is
RLIMIT_DATA, on the server and on each of its workers. It limits the memory that a process holds,
and not the files that it maps, whose pages the system can drop. The run needs 3 KB of disk for
each row. Linux only.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from app.geometry.matrices import spans
from benchmarks.memory import held_megabytes, step
from benchmarks.serving import CLASSES, Annotator, spread
from tests.support.client import ADMIN_TOKEN, ok
from tests.support.server import FEWLABEL, Server

TARGET_ERROR = 0.08  # The groups overlap, so even the best labeling has some percent wrong.
PERIOD = 0.25  # The seconds from one answer to the next, as from a team of a dozen people.

measured = partial(step, megabytes=held_megabytes)


def write_pool(path, rows, width=64):
    """Write the overlapping groups of `benchmarks.serving`, and return the rows' labels."""
    rng = np.random.default_rng(0)
    groups, centers = rng.integers(100, size=rows), rng.standard_normal((100, width), np.float32)
    points = np.lib.format.open_memmap(path, "w+", np.float32, (rows, width))
    for span in spans(rows, 100_000):
        points[span] = centers[groups[span]]
        points[span] += 1.6 * rng.standard_normal(points[span].shape, np.float32)
    return (groups % 10).astype("U1")


def ids(rows):
    return "\n".join(["id", *map(str, range(rows))]).encode()


def wrong_in_export(server, pool, truth):
    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    with server.http.stream("GET", f"/api/v1/pools/{pool}/export.csv", headers=headers) as response:
        lines = response.raise_for_status().iter_lines()
        column = next(lines).split(",").index("final_label")
        labels = (line.split(",")[column] for line in lines)
        return sum(label != right for label, right in zip(labels, truth.tolist(), strict=True))


def certify(server, pool, truth):
    with measured("Loading, until the first query", server):
        server.admin.take(pool)
    with measured("Labeling and the audit", server):
        waits = Annotator(server, pool, truth).work(period=PERIOD).seconds
    print(f"{len(waits):,} answers: {spread(waits)}, the longest {max(waits):.1f} s")
    certificate = server.admin.pool(pool)["certificate"]
    with measured("Export", server):
        wrong = wrong_in_export(server, pool, truth)
    print(f"{wrong:,} labels are wrong, and at most {certificate['wrong_at_most']:,} are certified")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--cap-gib", type=float, default=4)
    parser.add_argument("--folder", type=Path, help="keep the server's data in this new folder")
    arguments = parser.parse_args()
    capped = ("prlimit", f"--data={round(arguments.cap_gib * 2**30)}", FEWLABEL)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(arguments.folder or scratch, command=capped) as server,
    ):
        truth = write_pool(path := Path(scratch) / "pool.npy", arguments.rows)
        options = {"labels": CLASSES, "seed": 0, "target_error": TARGET_ERROR}
        with measured(f"Uploading {arguments.rows:,} rows", server), path.open("rb") as vectors:
            pool = ok(server.admin.upload(ids(arguments.rows), vectors=vectors, **options))["id"]
        path.unlink()
        with measured("Preparation", server):
            assert (found := server.admin.prepared(pool, 36_000))["status"] == "ready", found
        certify(server, pool, truth)
        print(
            f"The database has {(server.folder / 'data/fewlabel.db').stat().st_size / 1e9:.1f} GB"
        )


if __name__ == "__main__":
    main()
