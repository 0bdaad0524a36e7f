"""Information regularization: within a small region, a row's place should not tell its label.

It follows Corduneanu and Jaakkola, "Distributed information regularization on graphs" (2004). Each
row and its nearest neighbors are one region.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse import eye_array
from scipy.special import softmax

from app.arrays import Floats, Sparse
from app.geometry.neighbor_graph import affinities, averaging
from app.learners.propagators.neighborhoods import Nodes, OnNeighborhoods, Solver, shares

MAX_ROUNDS = 300
SETTLED = 1e-3
# A label is taken to be right with this much less than certainty.
DOUBT = 1e-3


class DataDependentRegularization(OnNeighborhoods):
    sizes = (10, 3, 5, 30, 100)

    def solvers(self, nodes: Nodes, seed: int) -> Iterator[Solver]:
        count = len(nodes.points)
        regions = averaging(affinities(nodes.near, count) + np.exp(-2) * eye_array(count))
        yield partial(balanced_beliefs, regions.astype(np.float32))


def least_information(regions: Sparse, counts: Floats) -> Floats:
    """Alternate the paper's two averages. `regions` holds P(row | region), as [regions, rows]."""
    labeled = np.flatnonzero(counts.any(axis=1))
    given, belongs = shares(counts[labeled]), averaging(regions.T.tocsr())
    beliefs = np.tile(given.mean(axis=0).astype(np.float32), (len(counts), 1))
    for _ in range(MAX_ROUNDS):
        beliefs[labeled] = given
        # A region gets the arithmetic mean of its rows, and a row the geometric mean of its regions.
        before, beliefs = beliefs, np.exp(belongs @ np.log(regions @ beliefs + 1e-12))
        beliefs /= beliefs.sum(axis=1, keepdims=True)
        beliefs[labeled] = given
        if np.abs(beliefs - before).max() < SETTLED / 10:
            break
    return beliefs


def balanced_beliefs(regions: Sparse, counts: Floats) -> Floats:
    beliefs = least_information(regions, counts).astype(np.float64)
    prior = counts.sum(axis=0) + 1
    return shares(beliefs * prior / beliefs.sum(axis=0))
