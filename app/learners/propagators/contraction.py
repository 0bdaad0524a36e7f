"""A neighbor graph made small enough to solve on, by joining each row to its nearest seed row."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from app.arrays import Ints, Sparse
from app.learners.propagators.samples import other_rows, stratified


def seed_rows(total: int, rows: Ints, labels: Ints, size: int, rng: np.random.Generator) -> Ints:
    """About `size` rows: every row if that is enough, else up to half labeled ones, of every
    class, and a uniform sample of the rest."""
    if total <= size:
        return np.arange(total)
    labeled = rows[stratified(labels, size // 2, rng)]
    return np.union1d(labeled, other_rows(total, labeled, size - len(labeled), rng))


def membership(graph: Sparse, seeds: Ints) -> Sparse:
    """M [rows, seeds], with a 1 at each row's nearest seed along the graph, if it can reach one.

    MᵀWM is the contracted graph. Its Laplacian gives a function of the seeds the roughness that it
    has on the whole graph when every row copies its seed.
    """
    nearest = np.arange(graph.shape[0])
    if len(seeds) < len(nearest):
        lengths = csr_array((1 / np.sqrt(graph.data), graph.indices, graph.indptr), graph.shape)
        nearest = dijkstra(lengths, indices=seeds, min_only=True, return_predecessors=True)[2]
    rows = np.flatnonzero(nearest >= 0)
    entries = np.ones(len(rows), np.float32), (rows, np.searchsorted(seeds, nearest[rows]))
    return csr_array(entries, shape=(len(nearest), len(seeds)))
