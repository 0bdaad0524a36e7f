"""Ask the row whose answer would remove the most doubt from the harmonic solution.

Zhu, Lafferty and Ghahramani, "Combining active learning and semi-supervised learning using Gaussian
fields and harmonic functions" (2003), with the squared error as the risk. With f the harmonic
solution and G the inverse Laplacian of the unlabeled nodes, an answer y at node k moves each f_i by
(y - f_k) G_ik / G_kk. So the risk is expected to fall by (1 - |f_k|²) Σ_i (G_ik / G_kk)².
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array

from app.arrays import UNKNOWN, Bools, Floats, Ints, Sparse
from app.geometry.geometry import Geometry
from app.learners.events import Asked
from app.learners.propagators.contraction import membership
from app.learners.strategies.queued import Queued
from app.learners.strategies.sampling import sample

# G is a dense matrix, so each refit merges the unlabeled rows into a new sample of this many.
CANDIDATES = 800
QUEUED = 64
# A random walk ends at each step with this chance. A walk that ends before it meets a label counts
# as doubt, so rows far from every label are asked even while all the labels agree.
DAMPING = 0.003


class Graph(Queued):
    name = "graph"
    propagator = "harmonic"
    refit_share = 0.05

    @classmethod
    def ranked(
        cls,
        geometry: Geometry,
        known: Ints,
        available: Bools,
        pending: Ints,
        rng: np.random.Generator,
    ) -> list[Asked]:
        candidates = sample(available, CANDIDATES, rng)
        labeled = np.flatnonzero(known != UNKNOWN)
        if len(candidates) == 0 or len(labeled) == 0:
            return []
        pending = pending[known[pending] == UNKNOWN][:QUEUED]
        free = np.concatenate([candidates, pending])
        sizes, green, field = gaussian_field(geometry.graph, free, labeled, known[labeled])
        for node in range(len(candidates), len(free)):
            condition(green, node)
        rest = np.s_[: len(candidates)]
        doubt = np.maximum(1 - np.sum(field[rest] ** 2, axis=1), 0)
        order = most_informative(green[rest, rest].copy(), sizes[rest], doubt)
        return [cls._query(int(free[node]), field[node]) for node in islice(order, QUEUED)]

    @classmethod
    def _query(cls, row: int, chances: Floats) -> Asked:
        label = int(chances.argmax())
        if chances[label] <= 0:
            return Asked(row, cls.name)
        confidence = float(chances[label] / np.abs(chances).sum())
        return Asked(row, cls.name, prediction=label, confidence=confidence)


def gaussian_field(
    graph: Sparse, free: Ints, labeled: Ints, labels: Ints
) -> tuple[Floats, Floats, Floats]:
    """Return the size, the row of G and the value of f for the node around each free row."""
    seeds = np.union1d(free, labeled)
    members = membership(graph, seeds)
    free_nodes, labeled_nodes = np.searchsorted(seeds, free), np.searchsorted(seeds, labeled)
    free_members = members[:, free_nodes]
    weights = csr_array(csr_array(free_members.T) @ graph @ members, dtype=np.float64)
    degrees = (1 + DAMPING) * weights.sum(axis=1) + 1e-6
    green = inv(np.diag(degrees) - weights[:, free_nodes].toarray())
    answers = csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))
    return free_members.sum(axis=0), green, green @ (weights[:, labeled_nodes] @ answers)


def most_informative(green: Floats, sizes: Floats, doubt: Floats) -> Iterator[int]:
    """Yield the nodes with the greatest expected gain, each as if those before were answered."""
    left = np.ones(len(green), np.bool_)
    while left.any():
        variances = np.maximum(green.diagonal(), 1e-12)
        gains = doubt * (sizes @ green**2) / variances**2
        node = int(np.argmax(np.where(left, gains, -1)))
        yield node
        left[node] = False
        # Its answer is expected to take this much off the doubt of the others.
        doubt = np.maximum(doubt - doubt[node] * (green[node] / variances[node]) ** 2, 0)
        condition(green, node)


def condition(green: Floats, node: int) -> None:
    """Update G in place for a label at the node. It does not matter which label that is."""
    green -= np.outer(green[node], green[node] / green[node, node])
