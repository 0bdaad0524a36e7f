"""Approximate the Gaussian kernel by features, so that time grows linearly with the pool.

It follows Williams and Seeger, "Using the Nyström method to speed up kernel machines" (2001).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.matrices import distance_columns, distance_rows
from app.learners.labeling import Guesses
from app.learners.propagators.linear import Linear
from app.learners.propagators.samples import other_rows, stratified
from app.learners.propagators.scores import in_chunks
from app.learners.propagators.selection import best_kernel

# These values of γ in exp(-γ|x - y|²) are tried. They suit points of mean squared norm 1.
GAMMAS = (0.25, 1.0, 4.0)
LABELED_LANDMARKS = 1_500
UNLABELED_LANDMARKS = 500


def squared_distances(points: Floats, others: Floats) -> Floats:
    squared: Floats = distance_rows(points) @ distance_columns(others)
    return np.maximum(squared, 0, out=squared)


def gaussian(points: Floats, others: Floats, gamma: float) -> Floats:
    exponents = squared_distances(points, others)
    exponents *= -gamma
    # The floor keeps out subnormal numbers, on which arithmetic is many times slower.
    return np.exp(np.maximum(exponents, -30, out=exponents), out=exponents)


def landmark_rows(
    total: int, rows: Ints, labels: Ints, counts: tuple[int, int], rng: np.random.Generator
) -> Ints:
    """Choose about `counts[0]` labeled rows, of every class, and `counts[1]` unlabeled ones."""
    labeled = rows[stratified(labels, counts[0], rng)]
    return np.concatenate([labeled, other_rows(total, rows, counts[1], rng)])


def inverse_root(gram: Floats) -> Floats:
    """Return R such that R Rᵀ is the pseudo-inverse of a kernel matrix.

    Directions whose eigenvalues are lost in rounding are left out.
    """
    values, vectors = np.linalg.eigh(gram)
    # A kernel of path distances has negative eigenvalues, whose directions tell as much as any.
    values = np.abs(values)
    kept = values > 1e-6 * values.max()
    root: Floats = vectors[:, kept] / np.sqrt(values[kept])
    return root


@dataclass(frozen=True)
class RbfFeatures:
    """Features whose dot products approximate the kernel, and equal it at the landmarks."""

    landmarks: Floats
    gamma: float
    projection: Floats

    def of(self, points: Floats) -> Floats:
        return gaussian(points, self.landmarks, self.gamma) @ self.projection

    def guesses(self, model: Linear, link: Callable[[Floats], Floats], points: Floats) -> Guesses:
        """Guess labels by a model on these features. `link` turns its scores into beliefs."""
        direct = Linear(self.projection @ model.weights, model.bias)
        return in_chunks(
            lambda chunk: link(direct.scores(gaussian(points[chunk], self.landmarks, self.gamma))),
            len(points),
            len(self.landmarks) + len(model.bias),
        )


def finest_gamma(points: Floats, rng: np.random.Generator) -> float:
    """Choose the narrowest kernel that the pool's density supports.

    γ goes from 1 in many dimensions to 16 in few, where even a small sample of rows lies close
    together.
    """
    some = points[rng.choice(len(points), min(len(points), 200), replace=False)]
    spacing = np.median(np.partition(squared_distances(some, some), 1, axis=1)[:, 1])
    return float(np.clip(0.1 / (spacing + 1e-12), 1, 16))


def pool_kernel(
    points: Floats,
    rows: Ints,
    labels: Ints,
    rng: np.random.Generator,
    unlabeled_landmarks: int = UNLABELED_LANDMARKS,
) -> RbfFeatures:
    """Choose the kernel width that suits the labels best, or the narrowest if they are few."""

    def gram(gamma: float, at: Ints) -> Floats:
        return gaussian(points[rows[at]], points[rows[at]], gamma)

    gamma, _ = best_kernel((finest_gamma(points, rng), *GAMMAS), gram, labels, rng)
    counts = LABELED_LANDMARKS, unlabeled_landmarks
    landmarks = points[landmark_rows(len(points), rows, labels, counts, rng)]
    return RbfFeatures(landmarks, gamma, inverse_root(gaussian(landmarks, landmarks, gamma)))
