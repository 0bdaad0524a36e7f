"""The tree of a large pool, whose cells get their trees on all cores or on a cluster."""

from functools import partial

import numpy as np

from app.arrays import Floats, Ints
from app.geometry import blocks, ward
from app.geometry.blocks import is_large, picked, row_numbers, rows_by_group
from app.geometry.cores import on_cores
from app.geometry.large_search import LargeSearch
from app.geometry.matrices import batches
from app.geometry.parallel import Workers
from app.geometry.product_search import closest, k_means
from app.geometry.tree import Tree
from app.large_arrays import large_array

# These hold all distances among the rows, which is three times as quick for the few of a cell.
try:
    from fastcluster import linkage
except ImportError:
    from scipy.cluster.hierarchy import linkage

# The merges of a cell, in which its own rows are numbered from 0, and the mean of those rows.
Subtree = tuple[Ints, Floats]


def ward_tree(points: Floats, seed: int, workers: Workers) -> Tree:
    """Cut the pool into cells, give each a tree, and join the cells, as `ward.ward_tree` does."""
    children = large_array((len(points) - 1, 2), np.int32)
    search = LargeSearch(seed, workers, "Sorting the rows into clusters")
    merged = 0

    def join(members: Ints, merges: Ints) -> int:
        nonlocal merged
        names = np.concatenate([members, len(points) + merged + np.arange(len(merges))])
        children[merged : merged + len(merges)] = names[merges]
        merged += len(merges)
        return int(names[-1])

    def build(rows: Ints, places: Floats, anchors: int) -> tuple[int, Floats]:
        """Return the root of these rows, and their mean."""
        cells = _cells(places, anchors, search)
        tasks = list(batches((c for c in cells if not is_large(len(c))), len, blocks.BLOCK_ROWS))
        loads = ([places.take(cell, 0) for cell in task] for task in tasks)
        results = on_cores(workers, ward.STAGE, partial(_subtrees, seed), loads, len(tasks))
        tops = [
            (join(rows[cell], merges), mean)
            for task, result in zip(tasks, results, strict=True)
            for cell, (merges, mean) in zip(task, result, strict=True)
        ]
        for cell in (cell for cell in cells if is_large(len(cell))):
            tops.append(
                build(
                    picked(rows, cell),
                    picked(places, cell),
                    _anchors(len(cell), ward.EXACT_ROWS_IN_CELL),
                )
            )
        roots, means = map(np.array, zip(*tops, strict=True))
        merges = ward.ward_merges(means, np.random.default_rng(seed), linkage)
        return join(roots, merges), places.mean(axis=0, dtype=np.float64).astype(np.float32)

    build(row_numbers(len(points)), points, min(ward.ANCHORS, len(points)))
    return Tree.from_children(children)


def _anchors(rows: int, rows_per_anchor: int) -> int:
    return max(2, min(ward.ANCHORS, rows // rows_per_anchor))


def _cells(points: Floats, anchors: int, search: LargeSearch) -> list[Ints]:
    """Cut the rows into at least two groups."""
    inside = rows_by_group(search.nearest(points, search.centers(points, anchors), 1).rows, anchors)
    cells = [inside.of(cell) for cell in inside.filled()]
    # Rows that are all alike can be cut anywhere.
    return cells if len(cells) > 1 else np.array_split(cells[0], anchors)


def _subtrees(seed: int, cells: list[Floats]) -> list[Subtree]:
    return [(_merges(cell, seed), cell.mean(axis=0)) for cell in cells]


def _merges(points: Floats, seed: int) -> Ints:
    def homes(places: Floats, anchors: int) -> Ints:
        return closest(places, k_means(places, anchors, seed, closest), 1).rows[:, 0]

    anchors = _anchors(len(points), ward.ROWS_PER_INNER_ANCHOR)
    return ward.merges_by_cells(points, seed, ward.EXACT_ROWS_IN_CELL, anchors, homes, linkage)
