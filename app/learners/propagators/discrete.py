"""Discrete regularization, which penalizes the p-th power of the scores' gradient on the graph.

It follows Zhou and Schölkopf, "Regularization on discrete spaces" (2005). It minimizes
Σ |∇f|ᵖ / p + μ |f - y|² / 2. At p = 2 that is label spreading, and a smaller p lets the scores jump
at a border.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse import diags_array

from app.arrays import Floats, Sparse
from app.learners.propagators.diffusion import TOLERANCE, solve
from app.learners.propagators.neighborhoods import Nodes, OnNeighborhoods, Solver, shares

POWERS = (2.0, 1.5)
FIDELITY = 0.05  # The paper's μ.
ROUNDS = 4


class DiscreteRegularization(OnNeighborhoods):
    sizes = (10, 3, 5, 30)

    def solvers(self, nodes: Nodes, seed: int) -> Iterator[Solver]:
        graph = nodes.graph()
        return (partial(regularized, graph, power) for power in POWERS)


def regularized(graph: Sparse, power: float, counts: Floats) -> Floats:
    """Solve for p = 2, and then again with weaker links wherever the gradient is steep."""
    degrees = graph.sum(axis=1)
    # The gradient along a link is √w times the difference of f / √degree, which is solved for.
    sources, links = FIDELITY * np.sqrt(degrees)[:, None] * shares(counts), graph
    field = solve(diags_array((1 + FIDELITY) * degrees) - graph, sources)
    for _ in range(0 if power == 2 else ROUNDS):
        slack = squared_gradients(graph, field) ** (power / 2 - 1)
        # The mean slack is 1, so that μ means the same for every p.
        slack = diags_array(slack / slack.mean())
        links = (slack @ graph + graph @ slack) / 2
        field = solve(diags_array(links.sum(axis=1) + FIDELITY * degrees) - links, sources)
    # Scores that are no larger than the solver's error say nothing.
    return np.where(field < TOLERANCE * field.max(), 0, field).astype(np.float64)


def squared_gradients(graph: Sparse, field: Floats) -> Floats:
    """For each node, sum w |f(u) - f(v)|² over its links. A floor keeps flat regions finite."""
    field = field.astype(np.float64)
    squares = np.square(field).sum(axis=1)
    sums = graph.sum(axis=1) * squares + graph @ squares - 2 * (field * (graph @ field)).sum(axis=1)
    floored: Floats = np.maximum(sums, 0) + 1e-3 * abs(sums.mean()) + 1e-30
    return floored
