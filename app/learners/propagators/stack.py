"""The propagator that needs no choosing: the labels at hand weigh several kernel machines."""

import numpy as np

from app.arrays import Ints
from app.geometry.geometry import Geometry
from app.learners.kernels.mixture import fit_mixture
from app.learners.labeling import Guesses
from app.learners.propagators.poisson import Poisson
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.samples import other_rows

# So few labels, a class and in all, cannot weigh the members, and reach farther by the graph.
FEW_IN_CLASS, FEW = 3, 60
GRAPH_ROWS = 25_000  # a larger graph would keep an export waiting for seconds
SKETCH_ROWS = 12_000


class Stack(Propagator):
    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        guesses = fit_mixture(geometry, rows, labels, rng).guesses(np.arange(geometry.rows))
        few = len(rows) <= min(FEW_IN_CLASS * (labels.max() + 1), FEW)
        if few and geometry.rows <= GRAPH_ROWS:
            # Poisson learning's own confidences are not calibrated.
            return Guesses(Poisson().guess(geometry, rows, labels, rng).labels, guesses.confidence)
        return guesses


class StackSketch(Propagator):
    """The stack's guesses for a uniform sample, repeated to the pool's length.

    They do not belong to their rows. They only tell how doubt is spread over the pool.
    """

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        model = fit_mixture(geometry, rows, labels, rng)
        some = model.guesses(other_rows(geometry.rows, rows, SKETCH_ROWS, rng))
        length = geometry.rows
        return Guesses(np.resize(some.labels, length), np.resize(some.confidence, length))
