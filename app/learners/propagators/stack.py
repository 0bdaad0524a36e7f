"""The propagator that needs no choosing: the labels at hand weigh several kernel machines."""

import numpy as np

from app.arrays import Ints
from app.geometry.model import Geometry
from app.learners.kernels.mixture import fit_mixture
from app.learners.labeling import Guesses
from app.learners.propagators.base import Propagator


class Stack(Propagator):
    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        return fit_mixture(geometry, rows, labels, rng).guesses(np.arange(geometry.rows))
