"""Tell how much a new row is like the rows of a pool, by its distance from the nearest of them.

The distance is that of Angiulli and Pizzuti, "Fast outlier detection in high dimensional spaces"
(2002). It is judged by how far the pool's own rows are from each other.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import Floats
from app.geometry.large_search import nearest_in_pool
from app.geometry.matrices import sample_rows
from app.geometry.parallel import HERE, Workers
from app.learners.propagators.nearest import VOTERS

SAMPLE_ROWS = 2_000
# A row at a smaller squared distance from another is a copy of it.
SAME_ROW = 1e-8
# However dense a pool is, its reach is at least this. Its points have a mean squared norm of 1.
LEAST_NEAR, LEAST_FAR, LEAST_WIDTH = 0.25, 0.5, 0.05


@dataclass(frozen=True)
class Reach:
    """A row is wholly familiar up to the distance `near`, and not at all from `far` on."""

    near: float
    far: float

    @classmethod
    def of(cls, points: Floats, seed: int, workers: Workers = HERE) -> Self:
        sample = points[sample_rows(len(points), SAMPLE_ROWS, seed)]
        distances = _from_others(sample, points, seed, workers)
        if len(distances) < len(sample) / 2:  # Most rows have only copies for neighbors.
            distinct = np.unique(sample, axis=0)
            distances = _from_others(distinct, distinct, seed, workers)
        if len(distances) == 0:
            return cls(LEAST_NEAR, LEAST_FAR)
        common, near, rare = np.quantile(distances, [0.95, 0.97, 0.99]).tolist()
        far = max(2 * rare - common, near * (1 + LEAST_WIDTH), LEAST_FAR)
        return cls(max(near, LEAST_NEAR), far)

    def familiarity(self, distances: Floats) -> Floats:
        """A number from 0 to 1 for each row, given its distances from its nearest rows, in order.

        A row that is very close to one row of the pool is familiar, even if that one stands alone.
        """
        distance = np.minimum(distances.mean(axis=1), 2 * distances[:, 0])
        return np.asarray(np.interp(distance, [self.near, self.far], [1, 0]))


def _from_others(rows: Floats, points: Floats, seed: int, workers: Workers) -> Floats:
    """Each row's mean distance from its nearest points, if they are not all copies of it."""
    found = nearest_in_pool(rows, points, min(VOTERS + 1, len(points)), seed % 2**31, workers).rows
    squared = np.square(points[found] - rows[:, None]).sum(axis=2)
    is_other = (found >= 0) & (squared >= SAME_ROW)
    counts = is_other.sum(axis=1)
    return np.asarray(np.sum(squared**0.5, axis=1, where=is_other)[counts > 0] / counts[counts > 0])
