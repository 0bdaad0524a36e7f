"""The spectral graph transducer, which seeks a small cut into parts of the labels' proportions.

It follows Joachims, "Transductive learning via spectral graph partitioning" (2003). Each class is
set against the rest.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import brentq
from scipy.special import softmax

from app.arrays import Floats, Sparse
from app.geometry.neighbor_graph import affinities, averaging
from app.geometry.parallel import HERE
from app.geometry.spectral import graph_spectrum
from app.learners.propagators.neighborhoods import Nodes, OnNeighborhoods, Solver, shares

# These are the paper's d and c.
EIGENVECTORS, COST = 80, 3200.0
# A score of 1 is taken to stand for these log-odds.
SHARPNESS = 2.0


class SpectralGraphTransducer(OnNeighborhoods):
    sizes = (10, 5, 30, 100)

    def solvers(self, nodes: Nodes, seed: int) -> Iterator[Solver]:
        # The paper weighs links by their cosine, which means nothing for a table of few columns.
        links = averaging(affinities(nodes.near, len(nodes.points)))
        yield partial(transduce, smoothest_vectors((links + links.T).tocsr(), seed))


def smoothest_vectors(graph: Sparse, seed: int) -> Floats:
    """Return the first eigenvectors of the normalized Laplacian, apart from the constant one."""
    values, vectors = graph_spectrum(graph, EIGENVECTORS + 1, seed, HERE)
    roots = np.sqrt(graph.sum(axis=1, dtype=np.float64))
    # In a graph of several parts the constant is a mix of eigenvectors, and not the first of them.
    others = null_space((roots @ vectors)[None])
    turn = np.linalg.eigh(others.T * -values @ others)[1]
    smoothest: Floats = vectors @ (others @ turn) / roots[:, None]
    smoothest /= np.linalg.norm(smoothest, axis=0)
    return smoothest


def transduce(vectors: Floats, counts: Floats) -> Floats:
    labeled = np.flatnonzero(counts.any(axis=1))
    known, scores = vectors[labeled], []
    for inside in shares(counts[labeled]).T:
        share = inside.mean()
        # The targets γ and the costs C give the class and the rest the same total weight.
        high, low = np.sqrt((1 - share) / share), -np.sqrt(share / (1 - share))
        costs = inside / (2 * share), (1 - inside) / (2 * (1 - share))
        # The eigenvalues are replaced by 1, 4, 9, and so on.
        system = np.diag(np.arange(1.0, known.shape[1] + 1) ** 2)
        system += COST * (known.T * (costs[0] + costs[1])) @ known
        pull = COST * known.T @ (costs[0] * high + costs[1] * low)
        cut = vectors @ least_on_sphere(system, pull, np.sqrt(len(vectors)))
        scores.append((2 * cut - high - low) / (high - low))
    beliefs: Floats = softmax(SHARPNESS / 2 * np.column_stack(scores), axis=1)
    return beliefs


def least_on_sphere(system: Floats, pull: Floats, radius: float) -> Floats:
    """Minimize wᵀGw - 2bᵀw among all w of this length.

    The minimum is (G - λI)⁻¹b, for the λ below all eigenvalues of G that gives it that length.
    """
    values, axes = np.linalg.eigh(system)
    along, gaps = axes.T @ pull, values - values[0]

    def excess(shift: float) -> float:
        return float(np.linalg.norm(along / (gaps + shift))) - radius

    # If no λ gives that length, the labels say nothing of the freest direction. It is left out.
    least, most = 1e-6, 2 * float(np.linalg.norm(along)) / radius
    shift = brentq(excess, least, most) if excess(least) > 0 else least
    found: Floats = axes @ (along / (gaps + shift))
    return found
