"""Exact nearest neighbors and k-means by matrix products, for the blocks of a large pool.

On one thread this is about three times as quick as faiss, and it is the same on every system.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from app.arrays import Floats, Ints
from app.geometry.blocks import picked
from app.geometry.matrices import sample_rows, spans
from app.geometry.neighbors import K_MEANS_ROUNDS, SAMPLE_PER_CENTER, Neighbors

DISTANCES_AT_ONCE = 2**20
BUNDLE = 16


def closest(queries: Floats, candidates: Floats, count: int) -> Neighbors:
    """Find the `count` candidates that are nearest to each query."""
    found = Neighbors(
        np.full((len(queries), count), -1, np.int32), np.zeros((len(queries), count), np.float32)
    )
    count = min(count, len(candidates))
    # Distances come from dot products, which lose small differences far from the origin.
    center = queries.mean(axis=0)
    # |q - c|² = |q|² + (-2q, 1) · (c, |c|²). The rows that fill the last bundle are far from all.
    others = np.zeros((-(-len(candidates) // BUNDLE) * BUNDLE, len(center) + 1), np.float32)
    centered = np.subtract(candidates, center, out=others[: len(candidates), :-1])
    others[: len(candidates), -1] = np.einsum("ij,ij->i", centered, centered)
    others[len(candidates) :, -1] = np.finfo(np.float32).max
    step = min(len(queries), max(1, DISTANCES_AT_ONCE // len(others)))
    room = np.empty((step, len(others)), np.float32)
    for span in spans(len(queries), step):
        own = queries[span] - center
        factors = np.column_stack([-2 * own, np.ones(len(own), np.float32)])
        places, values = _smallest(np.matmul(factors, others.T, out=room[: len(own)]), count)
        found.rows[span, :count] = places
        values += np.einsum("ij,ij->i", own, own)[:, None]
        found.squared_distances[span, :count] = values.clip(0)
    return found


def _smallest(values: Floats, count: int) -> tuple[Ints, Floats]:
    """Return the columns of each row's `count` smallest values, and those values, in order."""
    rows, width = values.shape
    starts = np.arange(rows)[:, None] * width
    bundles = width // BUNDLE
    if count == 1:
        places = values.argmin(axis=1)[:, None]
    elif bundles <= 2 * count:
        places = np.argpartition(values, count - 1)[:, :count]
    else:
        # The smallest values lie in the bundles with the smallest minima, which are quick to find.
        minima = values.reshape(rows, BUNDLE, bundles).min(axis=1)
        best = np.argpartition(minima, count - 1)[:, None, :count]
        places = (best + bundles * np.arange(BUNDLE)[:, None]).reshape(rows, -1)
        kept = np.argpartition(values.take(starts + places), count - 1)[:, :count]
        places = np.take_along_axis(places, kept, 1)
    # Which of two equal values comes first is left to their columns.
    places = np.sort(places)
    places = np.take_along_axis(places, np.argsort(values.take(starts + places), kind="stable"), 1)
    return places, values.take(starts + places)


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
