"""Poisson learning: Calder, Cook, Thorpe and Slepčev, "Poisson learning: graph based
semi-supervised learning at very low label rates" (2020).

Labels are sources and sinks instead of fixed values, so a few of them still reach far.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from app.arrays import Floats
from app.learners.propagators.diffusion import Diffusion, Network, damped_solution

# The log-odds that one standard deviation of the potential stands for.
SHARPNESS = 2.0


class Poisson(Diffusion):
    def spread(self, network: Network) -> Floats:
        labels = network.counts.sum(axis=1, keepdims=True)
        # The equation has a solution only if the sources of each component cancel.
        shares = _component_ratios(network, network.counts, labels)
        # Undamped, the steps between loosely joined clusters would drown all that is within them.
        potential = damped_solution(network, network.label_rate, network.counts - labels * shares)
        squares = np.mean(potential**2, axis=1, keepdims=True)
        deviation = np.sqrt(_component_ratios(network, squares, np.ones_like(squares))) + 1e-12
        # A class stands no chance in a component where it has no label.
        logits = np.where(shares > 0, SHARPNESS * potential / deviation, -np.inf)
        beliefs: Floats = softmax(logits, axis=1)
        return beliefs


def _component_ratios(network: Network, above: Floats, below: Floats) -> Floats:
    """Per node: its component's total of `above`, over its total of `below`."""
    nodes = len(above)
    members = csr_array((np.ones(nodes, np.float32), (network.component, np.arange(nodes))))
    ratios: Floats = (members @ above) / (members @ below)
    return ratios[network.component]
