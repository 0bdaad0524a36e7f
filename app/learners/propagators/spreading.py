"""Label spreading: Zhou, Bousquet, Lal, Weston and Schölkopf, "Learning with local and global
consistency" (2004)."""

import numpy as np
from scipy.sparse import diags_array

from app.arrays import Floats
from app.learners.propagators.diffusion import Diffusion, Network, solve

# The share of its score that a row takes from its neighbors, as in the paper.
ALPHA = 0.99


class LabelSpreading(Diffusion):
    def spread(self, network: Network) -> Floats:
        # The paper's (I - αS)⁻¹Y with S = D^-½ W D^-½, but for a factor of D^½ on each row.
        degrees = network.degrees
        sources = np.sqrt(degrees / network.sizes)[:, None] * network.counts
        return solve(diags_array(degrees) - ALPHA * network.weights, sources)
