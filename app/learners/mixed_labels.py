"""Find pairs of labels whose rows lie among each other, as if they were one label."""

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import sample_rows
from app.learners.tasks.task import Task

COMPARED_ROWS = 2_000
LEAST_CASES = 5
# Two labels are mixed if their rows meet at least this often, relative to one label that was given
# two names at random.
MIXED = 0.7
SAME_ROWS = 0.9  # Where a row has several labels: the share of their rows that have both.


def mixed_pairs(geometry: Geometry, known: Ints, task: Task) -> list[tuple[int, int]]:
    """The most mixed pairs come first. `known` has each row's label from people, or UNKNOWN."""
    rows = np.flatnonzero(known != UNKNOWN)
    rows = rows[sample_rows(len(rows), COMPARED_ROWS, 0)]
    if len(rows) < LEAST_CASES:
        return []
    has = task.members(known[rows]).astype(np.float32)
    counts = has.sum(axis=0)
    either = counts + counts[:, None]
    if task.is_multi:
        cases = has.T @ has
        scores, least = cases / np.maximum(either - cases, 1), SAME_ROWS
    else:
        points = geometry.points[rows]
        distances = np.square(points).sum(axis=1) - 2 * points @ points.T
        np.fill_diagonal(distances, np.inf)
        cases = has.T @ has[distances.argmin(axis=1)]  # by a row's label and its nearest row's
        cases = cases + cases.T
        expected = 2 * counts * counts[:, None] / np.maximum(either - 1, 1)
        scores, least = cases / np.maximum(expected, 1), MIXED
    pairs = np.argwhere(np.triu((cases >= LEAST_CASES) & (scores >= least), 1))
    ranked = pairs[np.argsort(-scores[pairs[:, 0], pairs[:, 1]], kind="stable")]
    return [(first, second) for first, second in ranked.tolist()]
