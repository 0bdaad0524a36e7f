"""Nearest neighbors and k-means by matrix products, for the blocks of a large pool.

On one thread this is over twice as quick as faiss, and it needs no library that a system may lack.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from app.arrays import Array, Floats, Ints
from app.geometry.blocks import picked
from app.geometry.matrices import distance_rows, sample_rows, spans
from app.geometry.neighbors import K_MEANS_ROUNDS, SAMPLE_PER_CENTER, Neighbors

DISTANCES_AT_ONCE = 2**20
BUNDLE = 16


def closest(queries: Floats, candidates: Floats, count: int) -> Neighbors:
    """Find the `count` candidates that are nearest to each query."""
    found = Neighbors(
        np.full((len(queries), count), -1, np.int32), np.zeros((len(queries), count), np.float32)
    )
    count = min(count, len(candidates))
    queries = queries.astype(np.float32, copy=False)
    # Distances come from dot products, which lose small differences far from the origin.
    center = queries.mean(axis=0)
    # |q - c|² = (-2q, |q|², 1) · (c, 1, |c|²). The rows that fill the last bundle are far from all.
    others = np.zeros((-(-len(candidates) // BUNDLE) * BUNDLE, len(center) + 2), np.float32)
    centered = np.subtract(candidates, center, out=others[: len(candidates), :-2])
    others[: len(candidates), -2] = 1
    others[: len(candidates), -1] = np.einsum("ij,ij->i", centered, centered)
    others[len(candidates) :, -1] = np.finfo(np.float32).max
    step = min(len(queries), max(1, DISTANCES_AT_ONCE // len(others)))
    room = np.empty((step, len(others)), np.float32)
    for span in spans(len(queries), step):
        own = distance_rows(queries[span] - center)
        own[:, :-2] *= -2
        distances = np.matmul(own, others.T, out=room[: len(own)])
        found.rows[span, :count] = places = _smallest(distances, count)
        found.squared_distances[span, :count] = _at(distances, places).clip(0)
    return found


def _smallest(distances: Floats, count: int) -> Ints:
    """Return the columns of each row's `count` smallest distances, in order."""
    if count == 1:
        return np.asarray(distances.argmin(axis=1)[:, None])
    bundles = distances.shape[1] // BUNDLE
    if bundles <= 2 * count:
        return _ranked(distances, count)
    # The smallest distances lie in the bundles with the smallest minima, which are quick to find.
    best = _ranked(distances.reshape(-1, BUNDLE, bundles).min(axis=1), count)
    places = (best[:, None] + bundles * np.arange(BUNDLE)[:, None]).reshape(len(best), -1)
    return _at(places, _ranked(_at(distances, places), count))


def _ranked(distances: Floats, count: int) -> Ints:
    """Do what `argsort(distances)[:, :count]` does, several times as quickly.

    Positive floats are ordered as their bits are. The last bits make room for the column, so
    distances that agree to about four digits are taken in the order of their columns.
    """
    last_bits = (1 << (distances.shape[1] - 1).bit_length()) - 1
    keys = distances.view(np.int32) & ~last_bits
    keys |= np.arange(distances.shape[1], dtype=np.int32)
    keys.partition(count - 1)
    return np.asarray(np.sort(keys[:, :count]) & last_bits)


def _at(matrix: Array, columns: Ints) -> Array:
    return np.asarray(matrix.take(columns + matrix.shape[1] * np.arange(len(matrix))[:, None]))


def k_means(
    points: Floats, count: int, seed: int, search: Callable[[Floats, Floats, int], Neighbors]
) -> Floats:
    """Place `count` centers among the points, by a few rounds of k-means on a sample."""
    sample = picked(points, sample_rows(len(points), SAMPLE_PER_CENTER * count, seed))
    centers = sample[sample_rows(len(sample), count, seed + 1)]
    ones, each = np.ones(len(sample), np.float32), np.arange(len(sample) + 1)
    for _ in range(K_MEANS_ROUNDS):
        homes = search(sample, centers, 1).rows[:, 0]
        sums = sparse.csc_array((ones, homes, each), (len(centers), len(sample))) @ sample
        sizes = np.bincount(homes, minlength=len(centers))
        centers[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    return centers
