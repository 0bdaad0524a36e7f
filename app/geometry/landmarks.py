"""Compute a slow embedding on a sample of landmark rows, and place the rest between them."""

from collections.abc import Callable

import numpy as np

from app.arrays import Floats, Sparse
from app.geometry.matrices import sample_rows
from app.geometry.neighbor_graph import affinities, averaging
from app.geometry.neighbors import nearest
from app.geometry.parallel import HERE, Workers

NEAREST_LANDMARKS = 5


def landmarks_of(points: Floats, count: int, seed: int, workers: Workers) -> tuple[Floats, Sparse]:
    """Draw the landmarks, and return them with a matrix that averages each row's nearest ones."""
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
    """Return coordinates for all rows, although `embed` is given at most `count` of them."""
    if len(points) <= count:
        return embed(points)
    landmarks, extension = landmarks_of(points, count, seed, workers)
    return np.asarray(extension @ embed(landmarks))
