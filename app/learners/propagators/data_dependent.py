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
SETTLED = 1e-4
# In regions of more rows than this, one class takes nearly all belief, and only the order of the
# rows says anything.
SMALL_REGION = 10
# One standard deviation of a row's log-beliefs stands for these log-odds: in the result, and while
# the rows of each class are counted.
SHARPNESS, COUNTING = 2.0, 10.0
SHIFTS = 100


class DataDependentRegularization(OnNeighborhoods):
    sizes = (10, 3, 5, 30, 100)

    def solvers(self, nodes: Nodes, seed: int) -> Iterator[Solver]:
        count = len(nodes.points)
        regions = averaging(affinities(nodes.near, count) + np.exp(-2) * eye_array(count))
        balanced = by_mass if nodes.near.rows.shape[1] <= SMALL_REGION else by_count
        yield partial(balanced, regions.astype(np.float32))


def least_information(regions: Sparse, counts: Floats) -> Floats:
    """Alternate the paper's two averages. `regions` holds P(row | region), as [regions, rows]."""
    labeled = np.flatnonzero(counts.any(axis=1))
    given, belongs = shares(counts[labeled]), averaging(regions.T.tocsr())
    beliefs = np.tile(given.mean(axis=0).astype(np.float32), (len(counts), 1))
    for _ in range(MAX_ROUNDS):
        beliefs[labeled] = given
        # A region gets the mean of its rows, and a row the geometric mean of its regions.
        before, beliefs = beliefs, np.exp(belongs @ np.log(regions @ beliefs + 1e-12))
        beliefs /= beliefs.sum(axis=1, keepdims=True)
        beliefs[labeled] = given
        if np.abs(beliefs - before).max() < SETTLED:
            break
    return beliefs


def by_mass(regions: Sparse, counts: Floats) -> Floats:
    """Give each class the share of all belief that it has among the labels."""
    beliefs = least_information(regions, counts).astype(np.float64)
    prior = counts.sum(axis=0) + 1
    return shares(beliefs * prior / beliefs.sum(axis=0))


def by_count(regions: Sparse, counts: Floats) -> Floats:
    """Move the thresholds until each class has the share of rows that it has among the labels."""
    logits = np.log(least_information(regions, counts).astype(np.float64) + 1e-12)
    free, prior = ~counts.any(axis=1), counts.sum(axis=0) + 1
    logits -= logits[free].mean(axis=0)
    logits *= COUNTING / (logits[free].std() + 1e-9)
    for _ in range(SHIFTS):
        logits += np.log(prior / prior.sum() / (softmax(logits[free], axis=1).mean(axis=0) + 1e-9))
    beliefs: Floats = softmax(SHARPNESS / COUNTING * logits, axis=1)
    return beliefs
