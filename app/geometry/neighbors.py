"""Nearest neighbors: exact among few rows, and cell by cell among many."""

import math
from functools import partial
from typing import NamedTuple

import faiss
import numpy as np

from app.arrays import Floats, Ints
from app.geometry.matrices import groups, sample_rows, spans
from app.geometry.parallel import HERE, Workers

EXACT_ROWS = 20_000
QUERIES_PER_BLOCK = 2_000
# A row is a candidate in its nearest cells: in as many as the pool can afford, within these bounds.
CELLS_PER_ROW = 12, 48
CANDIDACIES = 4_000_000
CELLS_PER_BLOCK = 4
SPARE_CANDIDATES = 2_000


class Neighbors(NamedTuple):
    """Per query, nearest first. Where there are too few, the row is -1."""

    rows: Ints
    squared_distances: Floats


def exact_neighbors(queries: Floats, candidates: Floats, count: int) -> Neighbors:
    # Distances come from dot products, which lose small differences far from the origin.
    center = queries.mean(axis=0)
    distances, rows = faiss.knn(queries - center, candidates - center, count)
    return Neighbors(rows.astype(np.int32), distances)


def cell_centers(points: Floats, count: int, seed: int) -> Floats:
    """A few rounds of k-means on a sample."""
    means = faiss.Kmeans(
        points.shape[1],
        count,
        niter=4,
        seed=seed % 2**31,
        min_points_per_centroid=1,
        max_points_per_centroid=32,
    )
    means.train(points)
    return np.asarray(means.centroids)


def nearest(
    queries: Floats,
    candidates: Floats,
    count: int,
    seed: int,
    workers: Workers = HERE,
    stage: str = "Finding neighbors",
) -> Neighbors:
    """The `count` candidates nearest to each query."""
    blocks: list[list[tuple[Ints, Ints]]]  # of queries, each with its candidates
    if len(candidates) <= EXACT_ROWS:
        everyone = np.arange(len(candidates))
        numbers = np.arange(len(queries))
        blocks = [[(numbers[span], everyone)] for span in spans(len(queries), QUERIES_PER_BLOCK)]
    else:
        cells = _cells(queries, candidates, count, seed)
        blocks = [cells[span] for span in spans(len(cells), CELLS_PER_BLOCK)]
    shape = (len(queries), count)
    found = Neighbors(np.full(shape, -1, np.int32), np.zeros(shape, np.float32))
    loads = ([(queries[asking], candidates[near]) for asking, near in block] for block in blocks)
    results = workers.map(stage, partial(_search, count), loads, len(blocks))
    for block, result in zip(blocks, results, strict=True):
        for (asking, near), (places, distances) in zip(block, result, strict=True):
            found.rows[asking] = np.where(places < 0, -1, near[places])
            found.squared_distances[asking] = np.where(places < 0, 0, distances)
    return found


def _search(count: int, pairs: list[tuple[Floats, Floats]]) -> list[Neighbors]:
    return [exact_neighbors(queries, candidates, count) for queries, candidates in pairs]


def _cells(queries: Floats, candidates: Floats, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Per cell of space, the queries inside it and the candidates in or near it.

    This is an inverted file turned around: each cell is one matrix product that needs no index,
    so it can run on any machine.
    """
    centers = cell_centers(candidates, 2 * math.isqrt(len(candidates)), seed)
    reach = min(int(np.clip(CANDIDACIES // len(candidates), *CELLS_PER_ROW)), len(centers))
    near_cells = exact_neighbors(candidates, centers, reach).rows
    homes = near_cells if queries is candidates else exact_neighbors(queries, centers, 1).rows
    inside = groups(homes[:, 0], len(centers))
    near = [places // reach for places in groups(near_cells.ravel(), len(centers))]
    # The cell of an outlier may be near too few rows.
    spare = sample_rows(len(candidates), SPARE_CANDIDATES, seed)
    return [
        (asking, rows if len(rows) >= count else np.union1d(rows, spare))
        for asking, rows in zip(inside, near, strict=True)
        if len(asking)
    ]
