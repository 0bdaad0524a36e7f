"""Maximum variance unfolding pulls the rows as far apart as the links to their neighbors allow.

It follows Weinberger and Saul, "Unsupervised learning of image manifolds by semidefinite
programming" (2004), in the form in which a link may shrink. The program is solved for coordinates
instead of their dot products, by the method of multipliers, as in Burer and Monteiro (2003).
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

from app.arrays import Floats, Ints
from app.geometry.isomap import isomap
from app.geometry.matrices import principal_components
from app.geometry.neighbor_graph import links, other_neighbors

NEIGHBORS = 6
ROUNDS, STEPS_PER_ROUND = 10, 60
# The price of stretching a link rises by this factor in each round.
HARDENING = 2.0


def mvu(points: Floats, dimensions: int, seed: int) -> Floats:
    """Return coordinates, with the direction of the largest variance first."""
    pairs = linked_pairs(points, seed)
    limits = np.square(points[pairs[0]] - points[pairs[1]], dtype=np.float64).sum(axis=1)
    # Isomap also straightens the graph's paths, so it starts near the optimum. It gets the same
    # links, because the solver cannot undo a fold that one more link would make.
    start = isomap(points, dimensions, seed, NEIGHBORS).astype(np.float64)
    unit = np.sqrt(limits.mean())
    places = unfolded(start / unit, pairs, limits / unit**2) * unit
    return principal_components(places - places.mean(axis=0), dimensions).astype(np.float32)


def linked_pairs(points: Floats, seed: int) -> Ints:
    """Link neighbors. Islands would drift apart forever, so a spanning tree ties them together."""
    neighbors = other_neighbors(points, NEIGHBORS, seed)
    graph = links(neighbors, np.ones(neighbors.rows.shape), len(points))
    if connected_components(graph, directed=False)[0] > 1:
        # scipy reads a tiny distance as no link. Adding 1 to all leaves the tree the same.
        graph += minimum_spanning_tree(squareform(pdist(points) + 1))
    return np.array(sparse.triu(graph + graph.T).nonzero())


def unfolded(places: Floats, pairs: Ints, limits: Floats) -> Floats:
    """Maximize the variance, while no pair's squared distance exceeds its limit."""
    each = sparse.eye_array(len(places), format="csr")
    differences = each[pairs[0]] - each[pairs[1]]
    sums = differences.T.tocsr()
    tension: Floats = np.zeros(len(limits))
    # The logarithm of the variance has the same optimum, and pulls alike on pools of any extent.
    hardness, weight = 4.0 / (limits + 0.01), float(limits.sum())

    def tensions(along: Floats) -> Floats:
        stretch = np.einsum("ij,ij->i", along, along) - limits
        return np.asarray(np.maximum(tension + hardness * stretch, 0))

    def objective(flat: Floats) -> tuple[float, Floats]:
        centered = flat.reshape(places.shape) - flat.reshape(places.shape).mean(axis=0)
        along, variance = differences @ centered, np.square(centered).sum()
        pulls = tensions(along)
        value = np.sum(pulls**2 / hardness) / 2 - weight * np.log(variance)
        gradient = sums @ (pulls[:, None] * along) - weight / variance * centered
        return float(value), 2 * gradient.ravel()

    options = {"maxiter": STEPS_PER_ROUND, "maxcor": 5}
    for _ in range(ROUNDS):
        found = minimize(objective, places.ravel(), jac=True, method="L-BFGS-B", options=options)
        places = found.x.reshape(places.shape)
        tension = tensions(differences @ places)
        hardness *= HARDENING
    return places
