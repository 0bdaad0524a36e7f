"""Exact nearest neighbors and k-means by faiss. `sklearn_search` stands in where it is missing."""

import faiss
import numpy as np

from app.arrays import Floats, Ints


def nearest_rows(queries: Floats, candidates: Floats, count: int) -> tuple[Ints, Floats]:
    """Return each query's `count` nearest candidates, nearest first, and the squared distances."""
    # The rounding depends on the number of threads, which a cluster's worker may set another way.
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)  # It holds for the calling thread alone.
    try:
        distances, rows = faiss.knn(queries, candidates, count)
    finally:
        faiss.omp_set_num_threads(threads)
    return rows, distances


def k_means(points: Floats, count: int, rounds: int, sample_size: int, seed: int) -> Floats:
    """Return `count` centers, which are fitted to a sample of at most `sample_size` points."""
    means = faiss.Kmeans(
        points.shape[1],
        count,
        niter=rounds,
        seed=seed % 2**31,
        min_points_per_centroid=1,
        max_points_per_centroid=sample_size // count,
    )
    means.train(points)
    return np.asarray(means.centroids)
