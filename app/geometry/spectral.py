"""Find the leading eigenvectors of the normalized graph (Ng, Jordan and Weiss, 2001)."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from app.arrays import Floats, Ints, Sparse
from app.geometry.cores import on_cores
from app.geometry.landmarks import landmarks_of, placement
from app.geometry.matrices import unit_rows
from app.geometry.neighbor_graph import neighbor_graph
from app.geometry.parallel import HERE, Workers

WHOLE_GRAPH_ROWS = 100_000
LANDMARKS = 50_000
FINE_ROWS = 20_000
FLAT = 0.99
COARSE_LANDMARKS = 5_000
DENSE_ROWS = 600
ROUNDS = 5
SPARE_VECTORS = 16
MAX_DEGREE = 30
MAX_GAIN = 1e4  # A round amplifies by at most this. More would lose the weaker vectors.
STAGE = "Finding the pool's shape"


class Spectrum(NamedTuple):
    values: Floats  # The largest comes first.
    vectors: Floats  # Its shape is [rows, len(values)].

    def embedding(self, dimensions: int) -> Floats:
        """Return coordinates of length 1 in which the smoothest eigenvectors weigh most."""
        relative = self.values[:dimensions] / max(self.values[0], 1e-12)
        embedding = unit_rows(self.vectors[:, :dimensions] * (1.02 - relative) ** -1.5)
        embedding[~embedding.any(axis=1), -1] = 1  # No vector reaches these rows.
        return embedding


# It gives the pool's eigenvalues, and the chosen rows' entries in the eigenvectors.
SpectrumOf = Callable[[Ints | slice], Spectrum]


def spectrum_of(
    points: Floats, graph: Sparse, count: int, seed: int, workers: Workers
) -> SpectrumOf:
    """Find the pool's eigenvectors.

    For a large pool they are computed on a sample of rows, and every other row gets the average of
    its nearest rows in the sample.
    """

    def on_landmarks(size: int) -> tuple[Floats, Spectrum]:
        landmarks = landmarks_of(points, size, seed)
        solve = partial(graph_spectrum, count=count, seed=seed, workers=HERE)
        [spectrum] = on_cores(workers, STAGE, solve, [neighbor_graph(landmarks, seed, workers)], 1)
        return landmarks, spectrum

    landmarks = None
    if len(points) <= WHOLE_GRAPH_ROWS:
        spectrum = graph_spectrum(graph, count, seed, workers)
    else:
        landmarks, spectrum = on_landmarks(LANDMARKS)
    # Many rows on a line, on a plane or in tiny islands give equally smooth eigenvectors, each of
    # which sees one small spot. The graph of fewer rows sees the whole shape.
    is_flat = spectrum.values[-1] > FLAT * spectrum.values[0]
    if is_flat and len(points) > FINE_ROWS:
        landmarks, spectrum = on_landmarks(COARSE_LANDMARKS)
    if landmarks is None:
        return lambda rows: Spectrum(spectrum.values, spectrum.vectors[rows])
    extension = placement(points, landmarks, seed, workers)
    return lambda rows: Spectrum(spectrum.values, extension(rows) @ spectrum.vectors)


def graph_spectrum(graph: Sparse, count: int, seed: int, workers: Workers) -> Spectrum:
    """Find the leading eigenvectors of D^-1/2 W D^-1/2, where D holds the rows' degrees.

    The degrees are raised by 1% of their mean, or an isolated row would get an eigenvector of its
    own.
    """
    degrees = graph.sum(axis=1)
    scale = sparse.diags_array(np.maximum(degrees + 0.01 * degrees.mean(), 1e-12) ** -0.5)
    matrix = (scale @ graph @ scale).tocsr()
    if len(degrees) <= DENSE_ROWS:
        values, vectors = np.linalg.eigh(matrix.toarray())
    else:
        # Neighbors that lie close in memory make the products much quicker.
        order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
        values, vectors = _iterate(matrix[order][:, order], count + SPARE_VECTORS, seed, workers)
        vectors = vectors[np.argsort(order)]
    return Spectrum(values[::-1][:count], np.ascontiguousarray(vectors[:, ::-1][:, :count]))


def _iterate(matrix: Sparse, count: int, seed: int, workers: Workers) -> tuple[Floats, Floats]:
    """Run Chebyshev-filtered subspace iteration (Zhou and Saad). The smallest value is first.

    Unlike Lanczos, it finds repeated eigenvalues, which every disconnected graph has, and its
    time does not depend on the gaps between them.
    """
    vectors = np.random.default_rng(seed).standard_normal((matrix.shape[0], count), np.float32)
    values = np.array([0.5])
    for done in range(ROUNDS):
        workers.progress(STAGE, done / ROUNDS)
        filtered = _damp_below(float(values[0].clip(0, 0.999)), matrix, vectors)
        basis = np.ascontiguousarray(linalg.qr(filtered, mode="economic", check_finite=False)[0])
        values, rotation = np.linalg.eigh(basis.T @ (matrix @ basis))
        vectors = basis @ rotation
    return values, vectors


def _damp_below(cutoff: float, matrix: Sparse, vectors: Floats) -> Floats:
    """Apply a polynomial of the matrix that is small on [-1, cutoff] and steep above."""
    middle, radius = (cutoff - 1) / 2, (cutoff + 1) / 2
    degree = min(MAX_DEGREE, int(math.acosh(MAX_GAIN) / math.acosh((1 - middle) / radius)))
    identity = sparse.eye_array(matrix.shape[0], dtype=np.float32)
    doubled = ((matrix - middle * identity) * (2 / radius)).astype(np.float32)
    previous, current = vectors, doubled @ vectors / 2
    for _ in range(degree - 1):
        following = doubled @ current
        following -= previous
        previous, current = current, following
    return np.asarray(current)
