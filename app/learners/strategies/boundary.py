"""Measure how far a classifier's boundary cuts into each cluster, for DH's `select` option."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.geometry.geometry import Geometry
from app.geometry.tree import Tree

SAMPLE = 4000
# Features have a mean squared norm of 1, so this is small beside their variance.
RIDGE = 1e-3


@dataclass(frozen=True)
class Boundary:
    """A classifier's labels for a sample of rows, by their places in the tree's order."""

    places: Ints
    predicted: Ints

    @classmethod
    def unknown(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0, np.int64))

    @classmethod
    def fit(cls, geometry: Geometry, labels: Ints, seed: int) -> Self:
        """Fit a linear discriminant to the clusters' labels, in closed form for speed."""
        rng = np.random.default_rng(seed)
        places = np.sort(rng.choice(geometry.rows, min(SAMPLE, geometry.rows), replace=False))
        places = places[labels[geometry.tree.order[places]] != UNKNOWN]
        if len(places) == 0:
            return cls.unknown()
        rows = geometry.tree.order[places]
        points = geometry.points[rows].astype(np.float64)
        _, classes, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
        means = np.zeros((len(sizes), points.shape[1]))
        np.add.at(means, classes, points / sizes[classes, None])
        residuals = points - means[classes]
        scatter = residuals.T @ residuals / len(rows) + RIDGE * np.eye(points.shape[1])
        weights = np.linalg.solve(scatter, means.T)
        scores = points @ weights + np.log(sizes) - np.sum(means * weights.T, axis=1) / 2
        return cls(places, scores.argmax(axis=1))

    def minority(self, tree: Tree, node: int) -> float:
        """Return the share of the cluster to which the classifier gives a minority label.

        One extra row is counted in the minority, so that every cluster keeps a chance of being
        asked.
        """
        start = tree.start.item(node)
        first, last = self.places.searchsorted((start, start + tree.size.item(node))).tolist()
        if first == last:
            return 1.0
        largest = int(np.bincount(self.predicted[first:last]).max())
        return float((last - first - largest + 1) / (last - first + 1))
