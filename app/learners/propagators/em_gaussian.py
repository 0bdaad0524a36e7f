"""Fit one Gaussian to each class by EM.

This is the generative model of Chapelle, "A taxonomy of semi-supervised learning algorithms"
(2005).
"""

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.propagators.em import fit_em
from app.learners.propagators.linear import Linear
from app.learners.propagators.logistic import logistic_guesses
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.samples import labeled_sample, unlabeled_sample

# The classes share one covariance, which is drawn this far toward a sphere.
SHRINKAGE = 0.1


class GaussianEM(Propagator):
    max_rows = 200_000

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        unlabeled = geometry.points[unlabeled_sample(geometry.rows, rows, labels, rng)]
        rows, labels = labeled_sample(rows, labels, rng)
        labeled = geometry.points[rows]
        own = labeled.T @ labeled
        pooled = own + unlabeled.T @ unlabeled

        def maximize(mass: Floats, sums: Floats) -> Linear:
            # The first step sees the labeled rows alone.
            return gaussians(pooled if mass.sum() > len(rows) + 0.5 else own, mass, sums)

        return logistic_guesses(fit_em(labeled, labels, unlabeled, maximize), geometry.points)


def gaussians(scatter: Floats, mass: Floats, sums: Floats) -> Linear:
    """Fit the likeliest Gaussians. `scatter` is the sum of x xᵀ over all the rows."""
    means = sums.astype(np.float64) / mass
    within = (scatter - sums @ means.T) / mass.sum()
    sphere = (max(np.trace(within), 0) + 1e-3) / len(within) * np.eye(len(within))
    weights = np.linalg.solve((1 - SHRINKAGE) * within + SHRINKAGE * sphere, means)
    bias = np.log(mass / mass.sum()) - np.sum(means * weights, axis=0) / 2
    return Linear(weights.astype(np.float32), bias.astype(np.float32))
