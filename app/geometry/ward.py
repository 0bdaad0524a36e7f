"""Ward's hierarchical clustering. `large_ward` builds on it for pools that come in blocks."""

from collections.abc import Callable

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.inputs import Progress, no_progress
from app.geometry.matrices import groups
from app.geometry.neighbors import cell_centers, exact_neighbors
from app.geometry.tree import Tree

try:
    from fastcluster import linkage_vector as linkage
except ImportError:
    # scipy builds the same tree as quickly, but holds all distances: 1.2 GB at EXACT_ROWS.
    from scipy.cluster.hierarchy import linkage

EXACT_ROWS = 12_000
ANCHORS = 3_000
EXACT_ROWS_IN_CELL = 1_000
ROWS_PER_INNER_ANCHOR = 100
STAGE = "Building the tree"

Linkage = Callable[[Floats, str], Floats]
# It places so many anchors among some rows, and returns the number of each row's nearest one.
Homes = Callable[[Floats, int], Ints]


def ward_tree(points: Floats, seed: int, progress: Progress = no_progress) -> Tree:
    """Build the tree, which is exactly Ward's for a small pool.

    A large pool is cut into cells around k-means centers, called anchors. Each cell gets a tree of
    its own, and Ward's method then joins the cells.
    """

    def homes(places: Floats, anchors: int) -> Ints:
        centered = places - places.mean(axis=0)
        return exact_neighbors(centered, cell_centers(centered, anchors, seed), 1).rows[:, 0]

    progress(STAGE, 0.0)
    merges = merges_by_cells(points, seed, EXACT_ROWS, ANCHORS, homes, linkage, progress)
    return Tree.from_children(merges)


def merges_by_cells(
    points: Floats,
    seed: int,
    exact_rows: int,
    anchors: int,
    homes: Homes,
    link: Linkage,
    progress: Progress = no_progress,
) -> Ints:
    """Return a tree's `children`. More than `exact_rows` rows are first cut into cells."""
    rng = np.random.default_rng(seed)
    merges: list[Ints] = [np.empty((0, 2), np.int32)]
    nodes = len(points)

    def join(members: Ints, places: Floats) -> int:
        nonlocal nodes
        if len(members) == 1:
            return int(members[0])
        names = np.concatenate([members, np.arange(nodes, nodes + len(members) - 1)])
        merges.append(names[ward_merges(places, rng, link)])
        nodes += len(members) - 1
        progress(STAGE, (nodes - len(points)) / len(points))
        return nodes - 1

    def build(rows: Ints, exact_rows: int, anchors: int) -> int:
        places = points if len(rows) == len(points) else points[rows]
        if len(rows) <= exact_rows:
            return join(rows, places)
        cells = [rows[cell] for cell in _cells(homes(places, anchors), anchors)]
        roots = [
            build(cell, EXACT_ROWS_IN_CELL, min(ANCHORS, len(cell) // ROWS_PER_INNER_ANCHOR))
            for cell in cells
        ]
        return join(np.array(roots), np.array([points[cell].mean(axis=0) for cell in cells]))

    build(np.arange(len(points)), exact_rows, anchors)
    return np.concatenate(merges)


def ward_merges(points: Floats, rng: np.random.Generator, link: Linkage) -> Ints:
    # Equal distances, as among copies of a row, would make a tree as deep as there are copies.
    # A faint random coordinate breaks such ties evenly.
    jittered = np.column_stack([points, 1e-6 * rng.random(len(points))])
    return np.asarray(link(jittered, "ward")[:, :2], np.int32)


def _cells(homes: Ints, anchors: int) -> list[Ints]:
    """Cut the rows into at least two groups."""
    cells = [cell for cell in groups(homes, anchors) if len(cell)]
    # Rows that are all alike can be cut anywhere.
    return cells if len(cells) > 1 else np.array_split(np.arange(len(homes)), anchors)
