"""Build the graph of nearest neighbors, and average features along it."""

from zlib import crc32

import numpy as np
from scipy import sparse

from app.arrays import Bools, Floats, Ints, Sparse
from app.geometry.blocks import blocks_of, by_blocks, picked, rows_by_group
from app.geometry.neighbors import Neighbors, nearest
from app.geometry.parallel import HERE, Workers
from app.large_arrays import large_array

NEIGHBORS = 10
SMOOTHING_STEPS = 4
OWN_SHARE = 0.25


def distinct_rows(points: Floats) -> tuple[Ints, Ints]:
    """Return the first row of each distinct point, and every row's position in that list."""
    originals, spans = _originals(points), blocks_of(len(points))
    places, firsts = large_array(len(points), np.int32), large_array(len(points), np.int64)
    count = 0
    for span in spans:
        new = span.start + np.flatnonzero(originals[span] == np.arange(span.start, span.stop))
        firsts[count : count + len(new)] = new
        places[new] = np.arange(count, count + len(new))
        count += len(new)
    return firsts[:count], picked(places, originals)


def _originals(points: Floats) -> Ints:
    """For each row, the first row that is the same."""
    # Copies have one checksum and so fall into one part. Only a part's rows are held at a time.
    count = len(blocks_of(len(points)))

    def part_of(span: slice) -> Ints:
        sums = np.fromiter(map(crc32, np.ascontiguousarray(points[span])), np.int64)
        return (sums % max(count, 1)).astype(np.int32)[:, None]

    parts = rows_by_group(by_blocks(part_of, len(points)), count)
    originals = large_array(len(points), np.int32)
    for part in map(parts.of, range(count)):
        seen: dict[bytes, int] = {}
        for rows in (part[span] for span in blocks_of(len(part))):
            pairs = zip(points[rows], rows.tolist(), strict=True)
            originals[rows] = [seen.setdefault(point.tobytes(), row) for point, row in pairs]
    return originals


def other_neighbors(points: Floats, count: int, seed: int, workers: Workers = HERE) -> Neighbors:
    """Find each row's nearest rows, apart from the row itself."""
    found = nearest(points, points, min(count + 1, len(points)), seed, workers)
    others = ~itself(found.rows)
    shape = len(points), -1
    return Neighbors(
        found.rows[others].reshape(shape), found.squared_distances[others].reshape(shape)
    )


def itself(neighbors: Ints, first: int = 0) -> Bools:
    """Mark the one entry to drop from each row's list. The lists begin with that of row `first`."""
    # Rounding may put a row behind a near copy of it, or even off its own list.
    marked: Bools = neighbors == first + np.arange(len(neighbors))[:, None]
    marked[~marked.any(axis=1), -1] = True
    return marked


def links(neighbors: Neighbors, values: Floats, columns: int) -> Sparse:
    """Build a sparse matrix that has `values` where a row meets its neighbors."""
    found = neighbors.rows >= 0
    starts = np.concatenate([[0], np.cumsum(found.sum(axis=1))]).astype(np.int32)
    return sparse.csr_array((values[found], neighbors.rows[found], starts), (len(found), columns))


def link_weights(squared_distances: Floats) -> Floats:
    """Weigh each link by exp(-4 d² / d_k²), where d_k is the distance to the last neighbor."""
    reach = squared_distances.max(axis=1, keepdims=True, initial=1e-30)
    return np.asarray(np.exp(-4 * squared_distances / reach))


def affinities(neighbors: Neighbors, columns: int) -> Sparse:
    return links(neighbors, link_weights(neighbors.squared_distances), columns)


def neighbor_graph(points: Floats, seed: int, workers: Workers = HERE) -> Sparse:
    weights = affinities(other_neighbors(points, NEIGHBORS, seed, workers), len(points))
    return ((weights + weights.T) * np.float32(0.5)).tocsr()


def with_copies(graph: Sparse, firsts: Ints, place_of: Ints) -> Sparse:
    """Extend the graph of the distinct rows to all rows, by linking each copy to its original."""
    rows = len(place_of)
    edges = graph.tocoo()
    copies = np.flatnonzero(firsts[place_of] != np.arange(rows))
    originals = firsts[place_of[copies]]
    weights = np.concatenate([edges.data, np.ones(2 * len(copies), np.float32)])
    sources = np.concatenate([firsts[edges.row], copies, originals], dtype=np.int32)
    targets = np.concatenate([firsts[edges.col], originals, copies], dtype=np.int32)
    return sparse.csr_array((weights, (sources, targets)), (rows, rows))


def averaging(weights: Sparse) -> Sparse:
    """Scale the weights so that each row's sum to 1. The result is usually written D⁻¹W."""
    return (sparse.diags_array(1 / np.maximum(weights.sum(axis=1), 1e-30)) @ weights).tocsr()


def smooth(points: Floats, graph: Sparse) -> Floats:
    """Replace each row, several times, by a mix of its own point and its neighbors' average."""
    step = averaging(graph) * np.float32(1 - OWN_SHARE)
    own, smoothed = OWN_SHARE * points, points
    for _ in range(SMOOTHING_STEPS):
        smoothed = step @ smoothed
        smoothed += own
    return smoothed
