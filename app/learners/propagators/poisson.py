"""Poisson learning, which spreads a very few labels far along the neighbor graph.

It treats labeled rows as sources and sinks instead of fixing their values. It follows Calder, Cook,
Thorpe and Slepčev, "Poisson learning: graph based semi-supervised learning at very low label rates"
(2020).
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from app.arrays import Floats
from app.learners.propagators.diffusion import Diffusion, Network, damped_solution

# One standard deviation of the potential is taken to stand for these log-odds.
SHARPNESS = 2.0


class Poisson(Diffusion):
    def spread(self, network: Network) -> Floats:
        labels = network.counts.sum(axis=1, keepdims=True)
        # The equation has a solution only if the sources of each component cancel.
        shares = _component_ratios(network, network.counts, labels)
        # Without damping, the differences between loosely joined clusters would be so large that
        # they would hide all differences within a cluster.
        potential = damped_solution(network, network.label_rate, network.counts - labels * shares)
        squares = np.mean(potential**2, axis=1, keepdims=True)
        deviation = np.sqrt(_component_ratios(network, squares, np.ones_like(squares))) + 1e-12
        # A class stands no chance in a component where it has no label.
        logits = np.where(shares > 0, SHARPNESS * potential / deviation, -np.inf)
        beliefs: Floats = softmax(logits, axis=1)
        return beliefs


def _component_ratios(network: Network, above: Floats, below: Floats) -> Floats:
    """For each node, divide its component's total of `above` by its total of `below`."""
    nodes = len(above)
    members = csr_array((np.ones(nodes, np.float32), (network.component, np.arange(nodes))))
    ratios: Floats = (members @ above) / (members @ below)
    return ratios[network.component]
