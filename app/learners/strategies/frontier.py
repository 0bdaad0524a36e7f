"""List the tree's clusters in which no row is labeled or asked yet, from coarse to fine."""

import numpy as np

from app.arrays import Bools, Ints
from app.geometry.geometry import Geometry
from app.geometry.tree import Tree

# The finest cut of the tree has about this many clusters, unless the first cut has more.
FINEST = 4_000
SAMPLE_ROWS = 256


class Frontier:
    def __init__(self, geometry: Geometry, available: Bools, clusters: int) -> None:
        """Begin with the tree cut into `clusters`, and go on with twice as many each time."""
        self._geometry = geometry
        tree = geometry.tree
        cuts = [_cut(tree, clusters)]
        while len(cuts[-1]) < min(FINEST, tree.rows):
            cuts.append(_cut(tree, 2 * len(cuts[-1])))
        self._all_nodes = np.concatenate(cuts)
        self.start_over(available)

    def start_over(self, available: Bools) -> None:
        """Call this when a row has become available again, since its clusters may be untouched."""
        tree, nodes = self._geometry.tree, self._all_nodes
        taken = np.concatenate([[0], np.cumsum(~available[tree.order])])
        untouched = taken[tree.start[nodes] + tree.size[nodes]] == taken[tree.start[nodes]]
        self._nodes: list[int] = nodes[untouched][::-1].tolist()

    def untouched(self, count: int) -> list[int]:
        """The next clusters as of `start_over`, of which none lies within another."""
        tree, found = self._geometry.tree, list[int]()
        for node in reversed(self._nodes):
            if len(found) == count:
                break
            if not any(0 <= tree.start[node] - tree.start[it] < tree.size[it] for it in found):
                found.append(node)
        return found

    def central_row(self, available: Bools, rng: np.random.Generator) -> int | None:
        """Return the most central row of the next untouched cluster, or None if none is left."""
        while self._nodes:
            rows = self._geometry.tree.rows_under(self._nodes[-1])
            if available[rows].all():
                return int(central_first(self._geometry, rows, rng)[0])
            self._nodes.pop()
        return None


def central_first(geometry: Geometry, rows: Ints, rng: np.random.Generator) -> Ints:
    """A sample of a cluster's rows, from its middle outward."""
    rows = rng.choice(rows, min(SAMPLE_ROWS, len(rows)), replace=False)
    places = geometry.smoothed[rows]
    order: Ints = np.square(places - places.mean(axis=0)).sum(axis=1).argsort(kind="stable")
    return rows[order]


def _cut(tree: Tree, clusters: int) -> Ints:
    """Cut the tree into this many clusters by undoing its last merges. The largest is first."""
    undone = min(clusters, tree.rows) - 1
    if undone == 0:
        return np.array([tree.root])
    nodes = tree.children[-undone:].ravel()
    nodes = nodes[nodes <= tree.root - undone]
    return nodes[np.argsort(-tree.size[nodes], kind="stable")]
