"""The label of the nearest labeled row: Cover and Hart, "Nearest neighbor pattern
classification" (1967)."""

import faiss
import numpy as np

from app.arrays import Floats, Ints
from app.geometry.model import Geometry
from app.learners.labeling import Guesses
from app.learners.propagators.base import Propagator

VOTERS = 10


class Nearest(Propagator):
    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        return nearest_guesses(geometry.points[rows], labels, geometry.points)


def nearest_guesses(labeled: Floats, labels: Ints, points: Floats) -> Guesses:
    """The confidence is the label's share of the nearest few rows' votes."""
    said, weights = votes(labeled, labels, points)
    return Guesses(said[:, 0], np.minimum(np.sum(weights, axis=1, where=said == said[:, :1]), 1))


def votes(labeled: Floats, labels: Ints, points: Floats) -> tuple[Ints, Floats]:
    """Per point, the labels of its nearest labeled rows, nearest first, and weights that sum to 1."""
    squared, found = faiss.knn(points, labeled, min(VOTERS, len(labeled)))
    squared = np.maximum(squared, 1e-9)
    weights = (squared[:, :1] / squared) ** 2
    return labels[found], weights / weights.sum(axis=1, keepdims=True)
