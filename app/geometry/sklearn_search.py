"""The functions of `faiss_search`, by scikit-learn, for machines that have no faiss."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import NearestNeighbors

from app.arrays import Floats, Ints
from app.geometry.matrices import sample_rows


def nearest_rows(queries: Floats, candidates: Floats, count: int) -> tuple[Ints, Floats]:
    search = NearestNeighbors(n_neighbors=count, algorithm="brute", metric="sqeuclidean")
    distances, rows = search.fit(candidates).kneighbors(queries)
    return rows, distances.astype(np.float32)


def k_means(points: Floats, count: int, rounds: int, sample_size: int, seed: int) -> Floats:
    means = KMeans(count, init="random", n_init=1, max_iter=rounds, random_state=seed % 2**32)
    # Copies of a row can leave fewer distinct centers than were asked for, which does no harm.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        means.fit(points[sample_rows(len(points), sample_size, seed)])
    return np.asarray(means.cluster_centers_, np.float32)
