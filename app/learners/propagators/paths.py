"""Give each row the label that is nearest along the strong links of the neighbor graph.

A weak link counts as very long, so a path follows a thin chain of rows however far it leads, and
does not jump to another chain that passes close by. No kernel of the stack can do that.
"""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from app.arrays import UNKNOWN, Ints, Sparse

# A link's length is its weight to this power.
POWER = -4


def nearest_by_path(graph: Sparse, known: Ints) -> Ints:
    """Return the label of each row's nearest *other* labeled row, or UNKNOWN if no path has one.

    So a labeled row gets the label that it would get if its own were left out.
    """
    lengths, labeled = graph.astype(np.float64), np.flatnonzero(known != UNKNOWN)
    lengths.data **= POWER
    far, _, source = dijkstra(lengths, indices=labeled, min_only=True, return_predecessors=True)
    labels = np.where(source < 0, UNKNOWN, known[np.maximum(source, 0)])
    # The way from a labeled row to the nearest other one stays among the rows that are nearest to
    # the first, until one link takes it to those of the second.
    links = lengths.tocoo()
    crossing = source[links.row] != source[links.col]
    starts, ends = links.row[crossing], links.col[crossing]
    order = np.argsort(far[starts] + links.data[crossing] + far[ends], kind="stable")
    rows, shortest = np.unique(source[starts[order]], return_index=True)
    labels[labeled] = UNKNOWN
    labels[rows] = known[source[ends[order[shortest]]]]
    return labels


def normalized_cut(graph: Sparse, labels: Ints) -> float:
    """Sum, over the classes, the share of a class's links that lead out of it, by weight.

    This is the measure of Shi and Malik, "Normalized cuts and image segmentation" (2000).
    """
    links = graph.tocoo()
    inside, outside = labels[links.row], labels[links.col]
    leaving = np.bincount(inside, links.data * (inside != outside))
    return float(np.sum(leaving / np.maximum(np.bincount(inside, links.data), 1e-30)))
