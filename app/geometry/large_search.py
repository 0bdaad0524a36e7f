"""Find nearest neighbors in a large pool, in a time that grows with its rows and no faster.

Space is cut into cells, and a query is compared with the candidates in or near its own cell. A
cell's size has a bound, so a large pool has many cells. A row's nearest cells are therefore found
by this same search, with the cells' centers as the candidates.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.blocks import is_large, row_numbers, rows_by_group
from app.geometry.cores import on_cores
from app.geometry.matrices import batches, sample_rows, spans
from app.geometry.neighbors import SPARE_CANDIDATES, Neighbors, nearest
from app.geometry.parallel import Workers
from app.geometry.product_search import closest, k_means
from app.large_arrays import large_array

EXACT_CANDIDATES = 3_000
ROWS_PER_CELL = 400
# About how many candidates a query meets: for the graph's links, and for landmarks or centers.
COMPARISONS_FOR_LINKS = 8_000
COMPARISONS = 2_000
# A crowded cell keeps so many times the usual number of candidates, those nearest to it first.
CROWDING = 3
# The queries and candidates that are handed to a thread or to a cluster at once.
ROWS_PER_TASK = 25_000
QUERIES_PER_TASK = 10_000

# The row numbers of some queries, and of the candidates that they are compared with.
Pair = tuple[Ints, Ints]


@dataclass(frozen=True)
class LargeSearch:
    seed: int
    workers: Workers
    stage: str
    comparisons: int = COMPARISONS

    def nearest(self, queries: Floats, candidates: Floats, count: int) -> Neighbors:
        """Find the `count` candidates that are nearest to each query."""
        pairs: list[Pair]
        if len(candidates) <= EXACT_CANDIDATES:
            everyone, numbers = np.arange(len(candidates)), row_numbers(len(queries))
            pairs = [(numbers[span], everyone) for span in spans(len(queries), QUERIES_PER_TASK)]
        else:
            pairs = list(self._cells(queries, candidates, count))
        tasks = list(batches(pairs, lambda pair: sum(map(len, pair)), ROWS_PER_TASK))
        loads = (
            [(queries.take(asking, 0), candidates.take(near, 0)) for asking, near in task]
            for task in tasks
        )
        shape = len(queries), count
        found = Neighbors(large_array(shape, np.int32), large_array(shape, np.float32))
        results = on_cores(self.workers, self.stage, partial(_search, count), loads, len(tasks))
        for task, result in zip(tasks, results, strict=True):
            for (asking, near), (places, distances) in zip(task, result, strict=True):
                found.rows[asking] = np.where(places < 0, -1, near[places])
                found.squared_distances[asking] = distances
        return found

    def centers(self, points: Floats, count: int) -> Floats:
        return k_means(points, count, self.seed, self.nearest)

    def _cells(self, queries: Floats, candidates: Floats, count: int) -> Iterator[Pair]:
        size = max(2, min(ROWS_PER_CELL, math.isqrt(len(candidates)) // 2))
        inner = replace(self, stage="Sorting the rows into cells", comparisons=COMPARISONS)
        centers = inner.centers(candidates, len(candidates) // size)
        # Each candidate serves its own cell and those that are next nearest to it.
        served = inner.nearest(
            candidates, centers, min(self.comparisons // size, len(centers))
        ).rows
        homes = served if queries is candidates else inner.nearest(queries, centers, 1).rows
        inside = rows_by_group(homes[:, :1], len(centers))
        near = rows_by_group(served, len(centers))
        # The cell of an outlier may be near too few rows, and then it gets some random ones too.
        spare = sample_rows(len(candidates), SPARE_CANDIDATES, self.seed)
        for cell in inside.filled():
            asking, rows = inside.of(cell), near.of(cell)[: CROWDING * self.comparisons]
            rows = rows if len(rows) >= count else np.union1d(rows, spare)
            yield from ((asking[span], rows) for span in spans(len(asking), QUERIES_PER_TASK))


def _search(count: int, pairs: list[tuple[Floats, Floats]]) -> list[Neighbors]:
    return [closest(queries, candidates, count) for queries, candidates in pairs]


def nearest_in_pool(
    queries: Floats, points: Floats, count: int, seed: int, workers: Workers
) -> Neighbors:
    """Search the rows of a pool of any size, by the method that built its graph."""
    if not is_large(len(points)):
        return nearest(queries, points, count, seed, workers)
    search = LargeSearch(seed, workers, "Finding neighbors", COMPARISONS_FOR_LINKS)
    return search.nearest(queries, points, count)
