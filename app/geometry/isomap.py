"""Isomap places the rows so as to keep their distances along the neighbor graph.

Distances are measured from a few source rows only, as in de Silva and Tenenbaum (2002).
"""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from app.arrays import Floats
from app.geometry.matrices import sample_rows
from app.geometry.neighbor_graph import NEIGHBORS, links, other_neighbors

SOURCES = 300


def isomap(points: Floats, dimensions: int, seed: int, linked: int = NEIGHBORS) -> Floats:
    neighbors = other_neighbors(points, linked, seed)
    lengths = links(neighbors, np.sqrt(neighbors.squared_distances), len(points))
    sources = sample_rows(len(points), SOURCES, seed)
    paths = dijkstra(lengths, directed=False, indices=sources)
    # Two rows that no path connects get their straight distance plus the longest path, so that the
    # graph's islands stay apart.
    reached = np.isfinite(paths)
    squared = np.where(reached, paths, cdist(points[sources], points) + paths[reached].max()) ** 2

    # The sources are placed by classical scaling, and each other row by its distances to them.
    squared -= squared[:, sources].mean(axis=1, keepdims=True)
    squared -= squared.mean(axis=0)
    values, vectors = np.linalg.eigh(-0.5 * squared[:, sources])
    kept = np.flatnonzero(values > 1e-6 * values[-1])[-dimensions:]
    return np.asarray(-0.5 * squared.T @ (vectors[:, kept] / np.sqrt(values[kept])), np.float32)
