"""Make an embedding that is too slow for all rows on a sample of them."""

from collections.abc import Callable

import numpy as np

from app.arrays import Floats, Sparse
from app.geometry.matrices import sample_rows
from app.geometry.neighbor_graph import affinities, averaging
from app.geometry.neighbors import nearest
from app.geometry.parallel import HERE, Workers

NEAREST_LANDMARKS = 5


def landmarks_of(points: Floats, count: int, seed: int, workers: Workers) -> tuple[Floats, Sparse]:
    """Random rows, and the matrix that places every row between its nearest among them."""
    landmarks = points[sample_rows(len(points), count, seed)]
    neighbors = nearest(points, landmarks, NEAREST_LANDMARKS, seed, workers, "Placing the rows")
    return landmarks, averaging(affinities(neighbors, len(landmarks)))


def embed_by_landmarks(
    embed: Callable[[Floats], Floats],
    points: Floats,
    count: int,
    seed: int,
    workers: Workers = HERE,
) -> Floats:
    """Coordinates for all rows, though `embed` sees at most `count`."""
    if len(points) <= count:
        return embed(points)
    landmarks, extension = landmarks_of(points, count, seed, workers)
    return np.asarray(extension @ embed(landmarks))
