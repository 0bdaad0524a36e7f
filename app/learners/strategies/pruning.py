"""Keep DH's current clusters, and draw a row uniformly from one of them."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from app.arrays import Bools
from app.geometry.tree import Tree
from app.learners.strategies.sampling import draw


class Pruning:
    """A set of the tree's nodes that together hold each row once.

    Each node has a slot in the arrays of weights and of rows left, so that one can be drawn
    quickly.
    """

    def __init__(self, tree: Tree, available: Bools, weigh: Callable[[int], float]) -> None:
        """`weigh` gives the weight that a cluster has for each of its available rows."""
        self._tree = tree
        self._weigh = weigh
        self._nodes = [tree.root]
        self._slots = {tree.root: 0}
        self._weight = np.zeros(tree.rows)
        self._left = np.zeros(tree.rows, np.int64)
        self.recount(available)
        self.reweigh(self._nodes)

    def __iter__(self) -> Iterator[int]:
        return iter(self._nodes)

    def cluster_of(self, row: int) -> int:
        node = row
        while node not in self._slots:
            node = self._tree.parent.item(node)
        return node

    def refine(self, node: int, parts: list[int]) -> None:
        """Replace a cluster by these parts of it, and weigh the parts."""
        if len(parts) > 1:
            slot = self._slots.pop(node)
            self._nodes[slot], self._slots[parts[0]] = parts[0], slot
            for part in parts[1:]:
                self._slots[part] = len(self._nodes)
                self._nodes.append(part)
            self._count(parts)
        self.reweigh(parts)

    def reweigh(self, nodes: Iterable[int]) -> None:
        for node in nodes:
            self._weight[self._slots[node]] = self._weigh(node)

    def recount(self, available: Bools) -> None:
        self._available = available[self._tree.order]
        self._count(self._nodes)

    def mark(self, row: int, available: bool) -> None:
        place = self._tree.start.item(row)
        if self._available[place] != available:
            self._available[place] = available
            self._left[self._slots[self.cluster_of(row)]] += 1 if available else -1

    def select(self, rng: np.random.Generator) -> int | None:
        """Draw a cluster in proportion to its weight times its available rows, if any has some."""
        count = len(self._nodes)
        odds = np.cumsum(self._weight[:count] * self._left[:count])
        if odds[-1] == 0:
            return None
        return self._nodes[int(odds.searchsorted(rng.random() * odds[-1], side="right"))]

    def draw(self, node: int, rng: np.random.Generator) -> int:
        place = draw(self._available_under(node), rng)
        assert place is not None, "a selected cluster has rows left"
        return int(self._tree.rows_under(node)[place])

    def _count(self, nodes: Iterable[int]) -> None:
        for node in nodes:
            self._left[self._slots[node]] = np.count_nonzero(self._available_under(node))

    def _available_under(self, node: int) -> Bools:
        start = self._tree.start.item(node)
        return self._available[start : start + self._tree.size.item(node)]
