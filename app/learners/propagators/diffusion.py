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

# A graph with more rows, or more rows × classes, is contracted to that size.
MAX_NODES = 100_000
MAX_CELLS = 20_000_000
CLASSES_PER_SOLVE = 16
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Network:
    """A graph with a label in every component. A node is a row, or a few neighboring rows."""

    weights: Sparse
    sizes: Floats  # per node: its rows
    counts: Floats  # [nodes, classes]: its labels
    component: Ints  # per node

    @property
    def degrees(self) -> Floats:
        # The floor keeps every system positive definite, isolated nodes included.
        degrees: Floats = self.weights.sum(axis=1)
        return degrees * (1 + 1e-10) + 1e-12

    @property
    def label_rate(self) -> float:
        """About the chance that one step of a random walk meets a label."""
        return float(self.counts.any(axis=1).mean())

    def laplacian(self, damping: float = 0.0) -> Sparse:
        """D - W. With damping, a random walk ends at each step with about that chance."""
        return diags_array((1 + damping) * self.degrees) - self.weights


class Diffusion(Propagator):
    @abstractmethod
    def spread(self, network: Network) -> Floats:
        """A score for each node and class, in proportion to the belief in that class."""

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        network, lift = network_of(geometry.graph, rows, labels, rng)
        scores = self.spread(network).astype(np.float32)
        guesses = in_chunks(lambda chunk: lift[chunk] @ scores, geometry.rows, scores.shape[1])
        # Where no label got through, rows take the nearest one, at the confidence of chance.
        cut_off = np.flatnonzero(guesses.confidence <= np.float32(1 / scores.shape[1]))
        if len(cut_off):
            said, _ = votes(geometry.points[rows], labels, geometry.points[cut_off], rng)
            guesses.labels[cut_off] = said[:, 0]
        return guesses


def network_of(
    graph: Sparse, rows: Ints, labels: Ints, rng: np.random.Generator
) -> tuple[Network, Sparse]:
    """The network, and the matrix [rows, nodes] that carries its scores back to the rows."""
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
    # Rows that share a node differ again once each adds up its neighbors' nodes.
    lift = members if len(seeds) == total else members + edges
    return network, lift[:, kept]


def damped_solution(network: Network, damping: float, sources: Floats) -> Floats:
    """The potential of the sources under damping, and 0 where only the solver's error is left."""
    potential = solve(network.laplacian(damping), sources)
    strength = np.abs(potential).max(axis=1)
    potential[strength < 10 * TOLERANCE * strength.max()] = 0
    return potential


def solve(system: Sparse, sources: Floats) -> Floats:
    """system⁻¹ sources, for a positive definite system, by conjugate gradients."""
    scale = 1 / np.sqrt(system.diagonal())
    scaled = csr_array(diags_array(scale) @ system @ diags_array(scale))
    solution = np.empty(sources.shape, np.float32)
    for start in range(0, sources.shape[1], CLASSES_PER_SOLVE):
        block = np.s_[:, start : start + CLASSES_PER_SOLVE]
        solution[block] = _solve_columns(scaled, sources[block] * scale[:, None]) * scale[:, None]
    return solution


def _solve_columns(system: Sparse, sources: Floats) -> Floats:
    # The columns go end to end as one system, so that each step reads the graph once for all.
    stacked = LinearOperator(
        (sources.size, sources.size),
        matvec=lambda flat: (system @ flat.reshape(sources.shape)).ravel(),
        dtype=np.float64,
    )
    flat: Floats = cg(stacked, sources.ravel(), rtol=TOLERANCE, maxiter=2_000)[0]
    return flat.reshape(sources.shape)
