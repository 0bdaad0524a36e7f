"""Label spreading, in which a labeled row can be outvoted by its neighbors in the graph.

It follows Zhou, Bousquet, Lal, Weston and Schölkopf, "Learning with local and global consistency"
(2004).
"""

import numpy as np

from app.arrays import Floats
from app.learners.propagators.diffusion import Diffusion, Network, damped_solution

# The paper's α is 1 / (1 + DAMPING × label rate): the fewer the labels, the farther they spread.
DAMPING = 3.0


class LabelSpreading(Diffusion):
    def spread(self, network: Network) -> Floats:
        # Apart from a factor on each row, this is the paper's (I - αS)⁻¹Y with S = D^-½ W D^-½.
        sources = np.sqrt(network.degrees / network.sizes)[:, None] * network.counts
        return damped_solution(network, DAMPING * network.label_rate, sources)
