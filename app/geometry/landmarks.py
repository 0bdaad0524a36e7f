"""Embed a sample of the rows, and place every row between its nearest rows in that sample."""

from app.arrays import Floats, Sparse
from app.geometry.graph import affinities, averaging
from app.geometry.matrices import sample_rows
from app.geometry.neighbors import nearest
from app.geometry.workers import Workers

NEAREST_LANDMARKS = 5


def landmarks_of(points: Floats, count: int, seed: int, workers: Workers) -> tuple[Floats, Sparse]:
    """The landmarks, and the matrix that extends their coordinates to all rows."""
    landmarks = points[sample_rows(len(points), count, seed)]
    neighbors = nearest(points, landmarks, NEAREST_LANDMARKS, seed, workers)
    return landmarks, averaging(affinities(neighbors, len(landmarks)))
