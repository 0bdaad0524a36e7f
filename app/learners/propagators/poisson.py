"""Poisson learning: Calder, Cook, Thorpe and Slepčev, "Poisson learning: graph based
semi-supervised learning at very low label rates" (2020).

Labels are sources and sinks instead of fixed values, so a few of them still reach far.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from app.arrays import Floats
from app.learners.propagators.diffusion import Diffusion, Network, solve

# The log-odds that one standard deviation of the potential stands for.
SHARPNESS = 2.0


class Poisson(Diffusion):
    def spread(self, network: Network) -> Floats:
        labels = network.counts.sum(axis=1, keepdims=True)
        # The equation has a solution only if the sources of each component cancel.
        shares = _component_means(network, network.counts, labels[:, 0])
        potential = solve(network.laplacian, network.counts - labels * shares)
        degrees = network.degrees
        potential -= _component_means(network, degrees[:, None] * potential, degrees)
        logits = potential * (SHARPNESS / (potential.std() + 1e-12))
        beliefs: Floats = softmax(np.where(shares > 0, logits, -np.inf), axis=1)
        return beliefs


def _component_means(network: Network, sums: Floats, weights: Floats) -> Floats:
    """Per node: its component's total of `sums`, over its total of `weights`."""
    nodes = len(weights)
    members = csr_array((np.ones(nodes), (network.component, np.arange(nodes))))
    means: Floats = (members @ sums) / (members @ weights)[:, None]
    return means[network.component]
