"""What a strategy costs inside a request, and at a restart, on 1,000,000 rows.

    python -m benchmarks.strategy_speed [STRATEGY ...]

The pools are synthetic, the tree is balanced and the annotator is simulated. Times are CPU time.
"""

import sys
from time import process_time
from typing import Any

import numpy as np

from app.geometry.model import Geometry
from app.geometry.tree import Tree
from app.learners.events import Answered, Configured, Event
from app.learners.loop import Loop
from app.learners.strategies.base import Pause
from benchmarks.datasets import Dataset
from benchmarks.runs import print_table

ROWS, ANSWERS = 1_000_000, 5000
# Strategy, options, dimensions, classes, and the spread of a class beside the distance to the next.
CASES: list[tuple[str, dict[str, Any], int, int, float]] = [
    ("dh", {}, 64, 10, 0.25),
    ("dh", {"select": "classifier"}, 64, 10, 0.25),
    ("dhm", {"hypothesis": "threshold"}, 1, 2, 0.3),
    ("dhm", {"hypothesis": "interval"}, 1, 2, 0.3),
    ("dhm", {}, 64, 10, 0.15),
    ("dhm", {}, 128, 100, 0.1),
    ("cal", {"hypothesis": "threshold"}, 1, 2, 0.01),
    ("cal", {}, 3, 2, 0.01),
    ("iwal", {}, 64, 10, 0.15),
    ("margin", {}, 64, 10, 0.15),
    ("random", {}, 64, 10, 0.15),
]


def gaussian_pool(tree: Tree, dimensions: int, classes: int, spread: float) -> Dataset:
    """Each class is one Gaussian. In the tree, 80% of its rows are side by side."""
    rng = np.random.default_rng(0)
    truth = np.arange(ROWS) * classes // ROWS
    strays = rng.random(ROWS) < 0.2
    truth[strays] = rng.permutation(truth[strays])
    centers = np.eye(classes, dimensions, dtype=np.float32)
    points = spread * rng.standard_normal((ROWS, dimensions), np.float32) + centers[truth]
    points -= points.mean(axis=0)
    points /= np.sqrt(points.var(axis=0).sum())
    return Dataset(Geometry(points, points, points, None, tree), truth, classes)


def measure(pool: Dataset, strategy: str, options: dict[str, Any]) -> list[str]:
    config = Configured(
        rows=ROWS, classes=pool.classes, seed=0, strategy=strategy, strategy_options=options
    )
    log: list[Event] = [config]
    loop, turns = Loop(pool.geometry, log, estimates=False), []
    answers = loop.history.ledger.answers
    while len(answers) < ANSWERS:
        for job in loop.jobs():
            log += job()()
        start = process_time()
        turn = loop.ask(1)
        replies = [Answered(row, int(pool.truth[row])) for row in turn.rows]
        for reply in replies:
            loop.apply(reply)
        turns.append(process_time() - start)
        log += turn.events + replies
        if turn.pause not in (None, Pause.COMPUTING):
            break
    start = process_time()
    Loop(pool.geometry, log, estimates=False)
    restart = process_time() - start
    milliseconds = (f"{time:.1f}" for time in 1000 * np.quantile(turns, [0.5, 0.99]))
    return [f"{len(answers):,}", f"{len(log):,}", *milliseconds, f"{restart:.1f}"]


def main() -> None:
    tree, table = Tree.from_children(np.arange(2 * ROWS - 2)), []
    for strategy, options, dimensions, classes, spread in CASES:
        if strategy in (sys.argv[1:] or [strategy]):
            figures = measure(gaussian_pool(tree, dimensions, classes, spread), strategy, options)
            name = " ".join([f"`{strategy}`", *options.values()])
            table.append([name, f"{dimensions}, {classes}", *figures])
    header = ["Strategy", "Features, labels", "Answers", "Events", "Median ms", "99% ms"]
    print_table([*header, "Restart s"], table)


if __name__ == "__main__":
    main()
