"""Compute a slow embedding on a sample of landmark rows, and place the rest between them."""

from collections.abc import Callable

from app.arrays import Floats, Ints, Sparse
from app.geometry.blocks import by_blocks, is_large
from app.geometry.large_search import LargeSearch
from app.geometry.matrices import sample_rows
from app.geometry.neighbor_graph import affinities, averaging
from app.geometry.neighbors import Neighbors, nearest
from app.geometry.parallel import HERE, Workers

NEAREST_LANDMARKS = 5
STAGE = "Placing the rows"


def landmarks_of(points: Floats, count: int, seed: int) -> Floats:
    return points[sample_rows(len(points), count, seed)]


def placement(
    points: Floats, landmarks: Floats, seed: int, workers: Workers
) -> Callable[[Ints | slice], Sparse]:
    """Return a function from rows to the matrix that averages their nearest landmarks."""
    if is_large(len(points)):
        found = LargeSearch(seed, workers, STAGE).nearest(points, landmarks, NEAREST_LANDMARKS)
    else:
        found = nearest(points, landmarks, NEAREST_LANDMARKS, seed, workers, STAGE)

    def extension(rows: Ints | slice) -> Sparse:
        own = Neighbors(found.rows[rows], found.squared_distances[rows])
        return averaging(affinities(own, len(landmarks)))

    return extension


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
    landmarks = landmarks_of(points, count, seed)
    extension, embedded = placement(points, landmarks, seed, workers), embed(landmarks)
    return by_blocks(lambda span: extension(span) @ embedded, len(points))
