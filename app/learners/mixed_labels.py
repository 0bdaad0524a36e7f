"""Find pairs of labels whose rows lie among each other, as if they were one label."""

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import sample_rows
from app.learners.tasks.task import Task

COMPARED_ROWS, NEIGHBORS, MOST_PAIRS = 2_000, 10, 5
# This share of two labels' ties to neighbors runs between them. It nears a half for one label that
# is given two names at random. A few ties are added to those within, so that chance counts less.
MIXED, ADDED_TIES = 0.42, 3
# Where a row has several labels: the share of their rows that have both, and the least number.
SAME_ROWS, LEAST_SHARED = 0.9, 5


def mixed_pairs(geometry: Geometry, known: Ints, task: Task) -> list[tuple[int, int]]:
    """The most mixed pairs come first. `known` has each row's label from people, or UNKNOWN."""
    rows = np.flatnonzero(known != UNKNOWN)
    rows = rows[sample_rows(len(rows), COMPARED_ROWS, 0)]
    if len(rows) <= NEIGHBORS:
        return []
    has = task.members(known[rows]).astype(np.float32)
    counts = has.sum(axis=0)
    if task.is_multi:
        both = has.T @ has
        scores = both / np.maximum(counts + counts[:, None] - both, 1)
        is_mixed = (scores >= SAME_ROWS) & (both >= LEAST_SHARED)
    else:
        ties = _ties(geometry.smoothed[rows], has)
        within = ties.diagonal()
        scores = ties / (ties + (within + within[:, None]) / 2 + ADDED_TIES)
        is_mixed = (scores >= MIXED) & (np.minimum(counts, counts[:, None]) > 1)
    pairs = np.argwhere(np.triu(is_mixed, 1))
    ranked = pairs[np.argsort(-scores[pairs[:, 0], pairs[:, 1]], kind="stable")]
    return [(first, second) for first, second in ranked[:MOST_PAIRS].tolist()]


def _ties(points: Floats, has: Floats) -> Floats:
    """For each two labels, the ties between their rows. A row's k-th neighbor weighs 1 / k."""
    distances = np.square(points).sum(axis=1) - 2 * points @ points.T
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argsort(axis=1)[:, :NEIGHBORS].T
    ties = has.T @ sum(has[kth] / k for k, kth in enumerate(nearest, start=1))
    return np.asarray(ties + ties.T)
