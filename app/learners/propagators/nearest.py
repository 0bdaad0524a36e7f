"""Give each row the label of the nearest labeled row.

It follows Cover and Hart, "Nearest neighbor pattern classification" (1967).
"""

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.large_search import nearest_in_pool
from app.geometry.parallel import HERE, Workers
from app.learners.labeling import Guesses
from app.learners.propagators.propagator import Propagator

VOTERS = 10


class Nearest(Propagator):
    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        said, weights = votes(geometry.points[rows], labels, geometry.points, rng)
        # The confidence is the nearest label's share of the votes.
        share = np.sum(weights, axis=1, where=said == said[:, :1])
        return Guesses(said[:, 0], np.minimum(share, 1))


def votes(
    labeled: Floats, labels: Ints, points: Floats, rng: np.random.Generator, workers: Workers = HERE
) -> tuple[Ints, Floats]:
    """Return the labels of each point's nearest labeled rows, in order, and their weights."""
    found = nearest_in_pool(
        points, labeled, min(VOTERS, len(labeled)), int(rng.integers(2**31)), workers
    )
    squared = np.maximum(found.squared_distances, 1e-9)
    weights = np.where(found.rows < 0, 0, squared[:, :1] / squared) ** 2
    return labels[found.rows], weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
