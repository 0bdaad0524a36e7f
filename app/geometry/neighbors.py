"""Find nearest neighbors: exactly among few rows, and one cell of space at a time among many."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.cores import on_cores
from app.geometry.matrices import groups, sample_rows, spans
from app.geometry.parallel import HERE, Workers

try:
    from app.geometry import faiss_search as search
except ImportError:
    from app.geometry import sklearn_search as search  # type: ignore[no-redef]

EXACT_ROWS = 20_000
QUERIES_PER_BLOCK = 2_000
# Each row is a candidate neighbor in several of its nearest cells. Their number lies between these
# bounds, and is chosen so that all rows together are candidates about CANDIDACIES times.
CELLS_PER_ROW = 12, 48
CANDIDACIES = 4_000_000
CELLS_PER_BLOCK = 4
FEW_BLOCKS = 10
SPARE_CANDIDATES = 2_000
K_MEANS_ROUNDS = 4
SAMPLE_PER_CENTER = 32


class Neighbors(NamedTuple):
    """Each query's neighbors, nearest first. If there are too few, the missing rows are -1."""

    rows: Ints
    squared_distances: Floats


def exact_neighbors(queries: Floats, candidates: Floats, count: int) -> Neighbors:
    # Distances come from dot products, which lose small differences far from the origin.
    center = queries.mean(axis=0)
    found = min(count, len(candidates))
    rows, distances = search.nearest_rows(queries - center, candidates - center, found)
    if found < count:
        missing = (0, 0), (0, count - found)
        rows, distances = np.pad(rows, missing, constant_values=-1), np.pad(distances, missing)
    return Neighbors(rows.astype(np.int32), distances)


def cell_centers(points: Floats, count: int, seed: int) -> Floats:
    """Place `count` centers among the points, by a few rounds of k-means on a sample."""
    return search.k_means(points, count, K_MEANS_ROUNDS, SAMPLE_PER_CENTER * count, seed)


def nearest(
    queries: Floats,
    candidates: Floats,
    count: int,
    seed: int,
    workers: Workers = HERE,
    stage: str = "Finding neighbors",
) -> Neighbors:
    """Find the `count` candidates that are nearest to each query."""
    # A block is a list of groups of queries, each with the candidates that it is compared to.
    blocks: list[list[tuple[Ints, Ints]]]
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
    # Starting threads would cost a small search more than it saves.
    spread = partial(on_cores, workers) if len(blocks) > FEW_BLOCKS else workers.map
    results = spread(stage, partial(_search, count), loads, len(blocks))
    for block, result in zip(blocks, results, strict=True):
        for (asking, near), (places, distances) in zip(block, result, strict=True):
            found.rows[asking] = np.where(places < 0, -1, near[places])
            found.squared_distances[asking] = distances
    return found


def _search(count: int, pairs: list[tuple[Floats, Floats]]) -> list[Neighbors]:
    return [exact_neighbors(queries, candidates, count) for queries, candidates in pairs]


def _cells(queries: Floats, candidates: Floats, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Cut space into cells, and return the queries inside each and the candidates in or near it.

    Searching a cell is then one matrix product. It needs no shared index, so it can run on any
    machine of a cluster.
    """
    centers = cell_centers(candidates, 2 * math.isqrt(len(candidates)), seed)
    reach = min(int(np.clip(CANDIDACIES // len(candidates), *CELLS_PER_ROW)), len(centers))
    near_cells = exact_neighbors(candidates, centers, reach).rows
    homes = near_cells if queries is candidates else exact_neighbors(queries, centers, 1).rows
    inside = groups(homes[:, 0], len(centers))
    near = [places // reach for places in groups(near_cells.ravel(), len(centers))]
    # The cell of an outlier may be near too few rows, and then it gets some random ones as well.
    spare = sample_rows(len(candidates), SPARE_CANDIDATES, seed)
    return [
        (asking, rows if len(rows) >= count else np.union1d(rows, spare))
        for asking, rows in zip(inside, near, strict=True)
        if len(asking)
    ]
