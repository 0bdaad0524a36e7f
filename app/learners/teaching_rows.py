"""Choose the rows whose labels from another model would teach the stack the most."""

import numpy as np

from app.arrays import UNKNOWN, Bools, Ints
from app.learners.estimate.evidence import stack_of
from app.learners.scoring import guess_rows
from app.learners.snapshot import Snapshot
from app.learners.strategies.frontier import Frontier

FIRST_CLUSTERS = 16
COVER_FIRST = 50  # So many rows only cover the pool, before the stack's doubts are heeded.
UNSURE_SHARE = 0.5
SAMPLE_ROWS = 20_000
CANDIDATES_EACH = 4


def teaching_rows(pool: Snapshot, sent: Bools, count: int) -> list[int]:
    """Up to `count` rows that were not `sent` before, and that have no label from people."""
    available = ~sent & (pool.people.labels == UNKNOWN)
    count = min(count, int(available.sum()))
    rng = np.random.default_rng([pool.seed, int(sent.sum())])
    rows: list[int] = []
    if sent.sum() >= COVER_FIRST:
        rows += _unsure(pool, np.flatnonzero(available), int(UNSURE_SHARE * count), rng).tolist()
        available[rows] = False
    frontier = Frontier(pool.geometry, available, FIRST_CLUSTERS)
    while len(rows) < count and (row := frontier.central_row(available, rng)) is not None:
        rows.append(row)
        available[row] = False
    # Even the finest clusters all have a row by now, if any are still wanted.
    rows += rng.choice(np.flatnonzero(available), count - len(rows), replace=False).tolist()
    return rows


def _unsure(pool: Snapshot, rows: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Some of the least sure rows, spaced evenly along the tree so that few are alike."""
    if count == 0 or (model := stack_of(pool)) is None:
        return rows[:0]
    rows = rng.permutation(rows)[:SAMPLE_ROWS]
    confidence = guess_rows(pool.geometry, model.guesses, rows).confidence
    rows = rows[np.argsort(confidence, kind="stable")[: CANDIDATES_EACH * count]]
    rows = rows[np.argsort(pool.geometry.tree.start[rows])]
    return rows[np.arange(count) * len(rows) // count]
