"""An SVM whose kernel is reshaped so that rows in one cluster become more alike.

It follows Chapelle, Weston and Schölkopf, "Cluster kernels for semi-supervised learning" (2002).
"""

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import unit_rows
from app.learners.labeling import Guesses
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.rbf import pool_kernel
from app.learners.propagators.samples import labeled_sample
from app.learners.propagators.scores import class_count, in_chunks
from app.learners.propagators.selection import best_features
from app.learners.propagators.svm import fit_svm, margin_beliefs

# The number of clusters is unknown. These many more than the number of classes are tried.
EXTRA_CLUSTERS = (0, 2, 8, 32, 128)


class ClusterKernel(Propagator):
    max_rows = 50_000

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        points = geometry.points
        values, vectors = normalized_spectrum(pool_kernel(points, rows, labels, rng).of(points))
        rows, labels = labeled_sample(rows, labels, rng)
        transferred = [
            transfer(values, class_count(labels) + extra)
            for extra in EXTRA_CLUSTERS
            for transfer in (step, poly_step)
        ]

        def features(spectrum: Floats, some: Ints | slice) -> Floats:
            return unit_rows(vectors[some] * np.sqrt(spectrum))

        best, ridge = best_features(
            transferred, lambda each, at: features(each, rows[at]), labels, rng
        )
        model = fit_svm(features(best, rows), labels, cost=1 / (2 * ridge))
        return in_chunks(
            lambda chunk: margin_beliefs(model.scores(features(best, chunk))),
            len(points),
            len(values) + len(model.bias),
        )


def normalized_spectrum(features: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues, largest first, and the eigenvectors of D^-½ K D^-½.

    K holds the dot products of the features, and D holds the sums of its rows.
    """
    # A row's degree includes its likeness to itself, which the landmarks may miss.
    degrees = np.maximum(features @ features.sum(axis=0), 1)
    scaled = features / np.sqrt(degrees)[:, None]
    values, axes = np.linalg.eigh(scaled.T @ scaled)
    kept = np.flatnonzero(values > 1e-6 * values[-1])[::-1]
    return values[kept], scaled @ (axes[:, kept] / np.sqrt(values[kept]))


def step(values: Floats, clusters: int) -> Floats:
    """Keep the leading eigenvectors and drop the others, as spectral clustering does."""
    return (np.arange(len(values)) < clusters).astype(values.dtype)


def poly_step(values: Floats, clusters: int) -> Floats:
    """Raise the leading eigenvalues and damp the others, which is gentler than `step`."""
    return np.where(np.arange(len(values)) < clusters, np.sqrt(values), values**2)
