"""Give each unlabeled row the average of its neighbors, and then balance the classes.

This is the harmonic solution with class mass normalization of Zhu, Ghahramani and Lafferty,
"Semi-supervised learning using Gaussian fields and harmonic functions" (2003).
"""

import numpy as np

from app.arrays import Floats
from app.learners.propagators.diffusion import Diffusion, Network, solve


class Harmonic(Diffusion):
    def spread(self, network: Network) -> Floats:
        field = harmonic_field(network)
        free = ~network.counts.any(axis=1)
        # Each class gets the share of the unlabeled mass that it has among the labels.
        prior = network.counts.sum(axis=0) + 1
        mass = (network.sizes * free) @ field + 1
        field[free] *= prior / mass * (mass.sum() / prior.sum())
        return field


def harmonic_field(network: Network) -> Floats:
    """For each node and class, find the chance that a random walk meets that class first."""
    labels = network.counts.sum(axis=1, keepdims=True)
    field: Floats = network.counts / np.maximum(labels, 1)
    free = np.flatnonzero(labels == 0)
    field[free] = solve(network.laplacian()[free][:, free], network.weights[free] @ field)
    return field
