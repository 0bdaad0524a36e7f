"""Isomap from a few sources (de Silva and Tenenbaum, 2002): distances along the neighbor graph."""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from app.arrays import Floats
from app.geometry.matrices import sample_rows
from app.geometry.neighbor_graph import NEIGHBORS, links, other_neighbors

SOURCES = 300


def isomap(points: Floats, dimensions: int, seed: int) -> Floats:
    neighbors = other_neighbors(points, NEIGHBORS, seed)
    lengths = links(neighbors, np.sqrt(neighbors.squared_distances), len(points))
    sources = sample_rows(len(points), SOURCES, seed)
    paths = dijkstra(lengths, directed=False, indices=sources)
    # Where no path leads, count the straight line plus the longest path, so islands stay apart.
    reached = np.isfinite(paths)
    squared = np.where(reached, paths, cdist(points[sources], points) + paths[reached].max()) ** 2

    # Classical scaling of the sources; each row is then placed by its distances to them.
    squared -= squared[:, sources].mean(axis=1, keepdims=True)
    squared -= squared.mean(axis=0)
    values, vectors = np.linalg.eigh(-0.5 * squared[:, sources])
    kept = np.flatnonzero(values > 1e-6 * values[-1])[-dimensions:]
    return np.asarray(-0.5 * squared.T @ (vectors[:, kept] / np.sqrt(values[kept])), np.float32)
