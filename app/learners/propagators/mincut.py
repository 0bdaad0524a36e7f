"""Cut the neighbor graph between the classes, where that severs the least weight.

It follows Blum and Chawla, "Learning from labeled and unlabeled data using graph mincuts" (2001).
Each class is cut from the rest. Several cuts of the graph with noise on its weights then vote, as
in Blum, Lafferty, Rwebangira and Reddy (2004), which gives each row a confidence.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from app.arrays import Bools, Floats, Sparse
from app.learners.propagators.neighborhoods import Nodes, OnNeighborhoods, Solver

CUTS = 5
NOISE = 0.5  # The standard deviation of the logarithm of the factor on each weight.
# scipy's flows are 32-bit integers. The capacities are scaled so that they add up to this.
TOTAL_CAPACITY = 2**29


class MinCut(OnNeighborhoods):
    # In a denser graph, the cheapest cut is the one around the labeled rows themselves.
    sizes = (5, 3, 10)

    def solvers(self, nodes: Nodes, seed: int) -> Iterator[Solver]:
        links, rng = triu(nodes.graph(), format="csr"), np.random.default_rng(seed)
        graphs = []
        for _ in range(CUTS):
            noisy = links.copy()
            noisy.data *= rng.lognormal(0, NOISE, links.nnz)
            noisy.data = np.ceil(noisy.data * TOTAL_CAPACITY / noisy.data.sum())
            graphs.append((noisy + noisy.T).astype(np.int32))
        yield partial(votes_of_cuts, graphs)


def votes_of_cuts(graphs: list[Sparse], counts: Floats) -> Floats:
    is_labeled, said = counts.any(axis=1), counts.argmax(axis=1)
    votes = np.zeros_like(counts)
    for label in np.unique(said[is_labeled]):
        inside = is_labeled & (said == label)
        votes[:, label] = sum(source_side(each, inside, is_labeled & ~inside) for each in graphs)
    # A few cuts that agree are no certainty, so one more vote is shared among the classes.
    votes += votes.any(axis=1, keepdims=True) / counts.shape[1]
    return votes


def source_side(capacities: Sparse, sources: Bools, sinks: Bools) -> Bools:
    """Return the smallest set of nodes that a minimum cut leaves with the sources."""
    # All sources become node 0 and all sinks node 1, which ties them as infinite weights would.
    merged = np.where(sources, 0, np.where(sinks, 1, 2 + np.arange(len(sources)))).astype(np.int32)
    links, size = capacities.tocoo(), len(sources) + 2
    starts, ends = merged[links.row], merged[links.col]
    kept = starts != ends
    network = csr_array((links.data[kept], (starts[kept], ends[kept])), (size, size))
    unused = network - maximum_flow(network, 0, 1).flow
    reached = breadth_first_order(unused > 0, 0, return_predecessors=False)
    return np.isin(merged, reached)
