"""Shrink a large neighbor graph by merging each row into the nearest of some seed rows."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from app.arrays import Ints, Sparse
from app.learners.propagators.samples import other_rows, stratified


def seed_rows(total: int, rows: Ints, labels: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Choose about `size` seed rows, or all rows of a smaller pool.

    Up to half of the seeds are labeled rows, of every class. The rest are drawn uniformly.
    """
    if total <= size:
        return np.arange(total)
    labeled = rows[stratified(labels, size // 2, rng)]
    return np.union1d(labeled, other_rows(total, labeled, size - len(labeled), rng))


def membership(graph: Sparse, seeds: Ints) -> Sparse:
    """Return a matrix M of rows by seeds, with a 1 at each row's nearest seed along the graph.

    A row that can reach no seed has no entry. If W is the graph, MᵀWM is the contracted graph. A
    function of the seeds is as rough on it as on the whole graph with every row copying its seed.
    """
    nearest = np.arange(graph.shape[0])
    if len(seeds) < len(nearest):
        lengths = csr_array((1 / np.sqrt(graph.data), graph.indices, graph.indptr), graph.shape)
        nearest = dijkstra(lengths, indices=seeds, min_only=True, return_predecessors=True)[2]
    rows = np.flatnonzero(nearest >= 0)
    entries = np.ones(len(rows), np.float32), (rows, np.searchsorted(seeds, nearest[rows]))
    return csr_array(entries, shape=(len(nearest), len(seeds)))
