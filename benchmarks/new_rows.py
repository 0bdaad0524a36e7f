"""Compare a model file's error on held-out rows with the pool's own on its unanswered rows.

python -m benchmarks.new_rows DATA_FOLDER [NAME ...]

Each set is cut into three parts, and each part is held out once. The other two go through a real
server, with a simulated annotator. `fewlabel predict` then labels the part that the server never
saw, and rows that do not belong in the pool.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.datasets import column, write_file
from benchmarks.runs import print_table
from tests.support.client import ok, records, until
from tests.support.samples import as_csv
from tests.support.server import Server

NAMES = ("pendigits", "adult", "banking77")
PARTS, ANSWERS, FOREIGN_ROWS = 3, 400, 300
HEADER = (
    "Set",
    "The pool's unanswered rows, wrong",
    "Held-out rows, wrong",
    "Their mean confidence",
    "That of foreign rows",
    "model.zip",
)


def foreign(name, rows, data):
    """News among a bank's questions, random strokes, or numbers in other units."""
    if name == "banking77":
        return [[text] for text in column("agnews", data, "text")[:FOREIGN_ROWS]]
    if name == "pendigits":
        return np.random.default_rng(0).integers(101, size=(FOREIGN_ROWS, len(rows[0]))).tolist()
    return [[f"{cell}0" if cell.isdigit() else cell for cell in row] for row in rows[:FOREIGN_ROWS]]


def predicted(server, content):
    (server.folder / "new.csv").write_bytes(content)
    server.run("predict", "model.zip", "new.csv", "--output", "labeled.csv", check=True)
    return (server.folder / "labeled.csv").read_bytes()


def measure(server, name, data, part):
    with write_file(name, data, server.folder).open(newline="", encoding="utf-8") as file:
        table = np.array(list(csv.reader(file)), object)
    header, rows, truth = table[0, 1:-1], table[1:, 1:-1], table[1:, -1]
    admin, is_held = server.admin, np.arange(len(rows)) % PARTS == part
    reply = admin.upload(as_csv(header, rows[~is_held]), labels=sorted(set(truth)), seed=part)
    pool = ok(reply)["id"]
    admin.prepared(pool, 3_600)
    until(lambda: admin.pool(pool)["extra_views"]["progress"] is None, 3_600)
    answered = admin.label(pool, truth[~is_held], ANSWERS)
    own = np.array([row["final_label"] for row in admin.export(pool)]) != truth[~is_held]
    ok(model := admin.get(f"/pools/{pool}/model.zip"))
    (server.folder / "model.zip").write_bytes(model.content)

    file = as_csv(header, [*rows[is_held], *foreign(name, rows, data)])
    labeled = predicted(server, file)
    if part == 0:
        assert labeled == admin.upload(file, path=f"/pools/{pool}/predictions").content
    ok(admin.delete(f"/pools/{pool}"))
    labels = np.array([row["final_label"] for row in records(labeled)])
    sure = np.array([float(row["label_confidence"]) for row in records(labeled)])
    return (
        np.delete(own, answered).mean(),
        np.mean(labels[:-FOREIGN_ROWS] != truth[is_held]),
        sure[:-FOREIGN_ROWS].mean(),
        sure[-FOREIGN_ROWS:].mean(),
        len(model.content) / 1e6,
    )


def cells(name, own, held, sure, foreign, size):
    return [name, f"{own:.2%}", f"{held:.2%}", f"{sure:.2f}", f"{foreign:.2f}", f"{size:.1f} MB"]


def main(data, names):
    lines = []
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        for name in names:
            found = []
            for part in range(PARTS):
                found.append(measure(server, name, data, part))
                print(*cells(f"{name}, part {part}:", *found[-1]), flush=True)
            lines.append(cells(name, *np.mean(found, axis=0)))
    print_table(HEADER, lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or NAMES)
