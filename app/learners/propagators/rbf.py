"""The Gaussian kernel as explicit features, so that kernel methods cost time linear in the pool:
Williams and Seeger, "Using the Nyström method to speed up kernel machines" (2001)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import faiss
import numpy as np

from app.arrays import Floats, Ints
from app.learners.labeling import Guesses
from app.learners.propagators.linear import Linear
from app.learners.propagators.samples import other_rows, stratified
from app.learners.propagators.scores import in_chunks
from app.learners.propagators.selection import best_setting

# In exp(-γ|x - y|²), for points of mean squared norm 1.
GAMMAS = (1.0, 0.25, 4.0)
LABELED_LANDMARKS = 1_500
UNLABELED_LANDMARKS = 500


def gaussian(points: Floats, others: Floats, gamma: float) -> Floats:
    exponents: Floats = faiss.pairwise_distances(points, others)
    exponents *= -gamma
    # The floor keeps out subnormal numbers, on which arithmetic is many times slower.
    return np.exp(np.clip(exponents, -30, 0, out=exponents), out=exponents)


def best_gamma(
    labeled: Floats, labels: Ints, rng: np.random.Generator, gammas: Sequence[float] = GAMMAS
) -> float:
    return best_setting(
        gammas, lambda gamma, some: gaussian(labeled[some], labeled[some], gamma), labels, rng
    )


def landmark_rows(total: int, rows: Ints, labels: Ints, rng: np.random.Generator) -> Ints:
    """Rows on which to center basis functions that must cover the unlabeled rows too."""
    labeled = rows[stratified(labels, LABELED_LANDMARKS, rng)]
    return np.concatenate([labeled, other_rows(total, rows, UNLABELED_LANDMARKS, rng)])


def inverse_root(gram: Floats) -> Floats:
    """R with R Rᵀ the pseudo-inverse of a kernel matrix, less the directions lost in noise."""
    values, vectors = np.linalg.eigh(gram)
    # The most negative eigenvalue shows how large the noise in the others is.
    kept = values > max(1e-6 * values[-1], -values[0])
    root: Floats = vectors[:, kept] / np.sqrt(values[kept])
    return root


@dataclass(frozen=True)
class RbfFeatures:
    """Features whose dot products are the kernel, exactly so where one point is a landmark."""

    landmarks: Floats
    gamma: float
    projection: Floats

    @classmethod
    def on(cls, landmarks: Floats, gamma: float) -> Self:
        return cls(landmarks, gamma, inverse_root(gaussian(landmarks, landmarks, gamma)))

    def of(self, points: Floats) -> Floats:
        return gaussian(points, self.landmarks, self.gamma) @ self.projection

    def guesses(self, model: Linear, link: Callable[[Floats], Floats], points: Floats) -> Guesses:
        """Guesses from a model on these features. `link` turns its scores into beliefs."""
        direct = Linear(self.projection @ model.weights, model.bias)
        return in_chunks(
            lambda chunk: link(direct.scores(gaussian(points[chunk], self.landmarks, self.gamma))),
            len(points),
            len(self.landmarks) + len(model.bias),
        )
