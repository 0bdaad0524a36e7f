"""Measure-based regularization, which lets the scores change only where rows are scarce.

It follows Bousquet, Chapelle and Hein, "Measure based regularization" (2003). The scores are a sum
of Gaussians around rows, and their penalty is ∫ |∇f(x)|² p(x) dx, where p is a kernel density
estimate. The loss is squared, so that one linear system serves all classes.
"""

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import sample_rows
from app.learners.labeling import Guesses
from app.learners.propagators.laplacian_rls import fit_ridge
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.rbf import (
    RbfFeatures,
    gaussian,
    inverse_root,
    landmark_rows,
    squared_distances,
)
from app.learners.propagators.samples import labeled_sample
from app.learners.propagators.scores import one_hot
from app.learners.propagators.selection import best_features

CENTERS = (500, 500)  # So many labeled rows, and so many others.
DENSITY_ROWS = 3_000
# A Gaussian falls to exp(-rate) at the usual distance from a center to its tenth nearest.
RATES = (0.75, 3.0, 0.3)
NEIGHBOR = 10
# The density's Gaussians fall this many times as fast, or they would fill the gaps between classes.
DENSITY_RATE = 30


class MeasureBasedRegularization(Propagator):
    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        points = geometry.points
        centers = np.unique(points[landmark_rows(len(points), rows, labels, CENTERS, rng)], axis=0)
        sample = points[sample_rows(len(points), DENSITY_ROWS, int(rng.integers(2**31)))]
        ordered = np.sort(squared_distances(centers, centers), axis=1)
        spacing = float(np.median(ordered[:, min(NEIGHBOR, len(centers) - 1)])) + 1e-6
        # In these features, a plain ridge is the penalty.
        networks = [
            RbfFeatures(centers, gamma, inverse_root(gradient_penalty(centers, sample, gamma)))
            for gamma in (rate / spacing for rate in RATES)
        ]
        rows, labels = labeled_sample(rows, labels, rng)
        rbf, ridge = best_features(networks, lambda net, at: net.of(points[rows[at]]), labels, rng)
        model = fit_ridge(rbf.of(points[rows]), one_hot(labels), ridge)
        return rbf.guesses(model, lambda scores: scores, points)


def gradient_penalty(centers: Floats, sample: Floats, gamma: float) -> Floats:
    """Return ∫ ∇φᵢ · ∇φⱼ p dx up to a factor, where φᵢ(x) = exp(-γ|x - cᵢ|²).

    The density p is a sum of narrower Gaussians, of rate β, around the sample's rows. The product
    of the three is again a Gaussian, of rate s = 2γ + β. With a = γ / s, b = β / s and squared
    distances d, the share of row k is exp(-γ (a dᵢⱼ + b dᵢₖ + b dⱼₖ)) times
    dimensions / s + b² (dᵢₖ + dⱼₖ) - (2a² + 2ab + b²) dᵢⱼ.
    """
    centers, sample = centers.astype(np.float64), sample.astype(np.float64)
    a, b = 1 / (2 + DENSITY_RATE), DENSITY_RATE / (2 + DENSITY_RATE)
    near, between = gaussian(centers, sample, b * gamma), squared_distances(centers, centers)
    lengths = b**2 * (near * squared_distances(centers, sample)) @ near.T
    rest = centers.shape[1] * a / gamma - (2 * a**2 + 2 * a * b + b**2) * between
    penalty = gaussian(centers, centers, a * gamma) * (lengths + lengths.T + rest * (near @ near.T))
    scaled: Floats = (penalty / penalty.diagonal().mean()).astype(np.float32)
    return scaled
