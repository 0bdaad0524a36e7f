"""What the methods that spread labels along the neighbor graph have in common."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from app.arrays import Floats, Ints, Sparse
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.propagators.contraction import membership, seed_rows
from app.learners.propagators.nearest import votes
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.scores import class_count, in_chunks

# A graph is contracted until it has at most this many nodes, and this many nodes times classes.
MAX_NODES = 100_000
MAX_CELLS = 20_000_000
CLASSES_PER_SOLVE = 16
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Network:
    """A graph in which every component has a label. A node is one row or a few nearby rows."""

    weights: Sparse
    sizes: Floats  # The number of rows in each node.
    counts: Floats  # The number of labels of each class in each node, as [nodes, classes].
    component: Ints  # The connected component of each node.

    @property
    def degrees(self) -> Floats:
        # The floor keeps every system positive definite, isolated nodes included.
        degrees: Floats = self.weights.sum(axis=1)
        return degrees * (1 + 1e-10) + 1e-12

    @property
    def label_rate(self) -> float:
        """This is about the chance that one step of a random walk meets a label."""
        return float(self.counts.any(axis=1).mean())

    def laplacian(self, damping: float = 0.0) -> Sparse:
        """Return D - W. With `damping`, a random walk ends at each step with about that chance."""
        return diags_array((1 + damping) * self.degrees) - self.weights


class Diffusion(Propagator):
    @abstractmethod
    def spread(self, network: Network) -> Floats:
        """Return a score for each node and class, in proportion to the belief in that class."""

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        network, lift = network_of(geometry.graph, rows, labels, rng)
        scores = self.spread(network).astype(np.float32)
        guesses = in_chunks(lambda chunk: lift[chunk] @ scores, geometry.rows, scores.shape[1])
        # A row that no label reached takes the nearest one, with the confidence of a blind guess.
        cut_off = np.flatnonzero(guesses.confidence <= np.float32(1 / scores.shape[1]))
        if len(cut_off):
            said, _ = votes(geometry.points[rows], labels, geometry.points[cut_off], rng)
            guesses.labels[cut_off] = said[:, 0]
        return guesses


def network_of(
    graph: Sparse, rows: Ints, labels: Ints, rng: np.random.Generator
) -> tuple[Network, Sparse]:
    """Return the network, and a matrix of rows by nodes that carries scores back to the rows."""
    total, classes = graph.shape[0], class_count(labels)
    seeds = seed_rows(total, rows, labels, min(MAX_NODES, MAX_CELLS // classes), rng)
    members = membership(graph, seeds)
    edges = graph @ members
    weights = csr_array(members.T @ edges, dtype=np.float64)
    said = csr_array((np.ones(len(rows), np.float32), (rows, labels)), shape=(total, classes))
    counts = csr_array(members.T @ said)
    component = connected_components(weights, directed=False)[1]
    kept = np.flatnonzero(np.isin(component, component[counts.sum(axis=1) > 0]))
    network = Network(
        weights[kept][:, kept],
        members.sum(axis=0)[kept],
        counts[kept].toarray(),
        np.unique(component[kept], return_inverse=True)[1],
    )
    # Rows that share a node would get equal scores, so each also adds its neighbors' nodes.
    lift = members if len(seeds) == total else members + edges
    return network, lift[:, kept]


def damped_solution(network: Network, damping: float, sources: Floats) -> Floats:
    """Solve for the potential that the sources create in the damped network.

    Nodes whose potential is no larger than the solver's error get 0.
    """
    potential = solve(network.laplacian(damping), sources)
    strength = np.abs(potential).max(axis=1)
    potential[strength < 10 * TOLERANCE * strength.max()] = 0
    return potential


def solve(system: Sparse, sources: Floats) -> Floats:
    """Solve a positive definite system for each column of `sources`, by conjugate gradients."""
    scale = 1 / np.sqrt(system.diagonal())
    scaled = csr_array(diags_array(scale) @ system @ diags_array(scale))
    solution = np.empty(sources.shape, np.float32)
    for start in range(0, sources.shape[1], CLASSES_PER_SOLVE):
        block = np.s_[:, start : start + CLASSES_PER_SOLVE]
        solution[block] = _solve_columns(scaled, sources[block] * scale[:, None]) * scale[:, None]
    return solution


def _solve_columns(system: Sparse, sources: Floats) -> Floats:
    # The columns are solved as one long system, so that each step reads the graph only once.
    stacked = LinearOperator(
        (sources.size, sources.size),
        matvec=lambda flat: (system @ flat.reshape(sources.shape)).ravel(),
        dtype=np.float64,
    )
    flat: Floats = cg(stacked, sources.ravel(), rtol=TOLERANCE, maxiter=2_000)[0]
    return flat.reshape(sources.shape)
