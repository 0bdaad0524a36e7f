"""A binary cluster tree whose leaves are the rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import Ints


@dataclass(frozen=True)
class Tree:
    """With n rows, the nodes 0 to n - 1 are the rows, and node n + i joins `children[i]`.

    So a node's number is always higher than those of its children.
    """

    children: Ints  # Its shape is [n - 1, 2].
    parent: Ints  # The parent of each node. The root has -1.
    size: Ints  # The number of rows below each node.
    start: Ints  # The position in `order` at which each node's rows begin.
    order: Ints  # The rows from left to right, so that each node's rows are one slice.

    @classmethod
    def from_children(cls, children: Ints) -> Self:
        children = np.asarray(children, dtype=np.int32).reshape(-1, 2)
        rows = len(children) + 1
        left, right = children[:, 0].tolist(), children[:, 1].tolist()
        size = [1] * rows
        for a, b in zip(left, right, strict=True):
            size.append(size[a] + size[b])
        start = [0] * len(size)
        for merge in reversed(range(rows - 1)):
            first = start[left[merge]] = start[rows + merge]
            start[right[merge]] = first + size[left[merge]]
        parent = np.full(len(size), -1, dtype=np.int32)
        parent[children] = np.arange(rows, len(size))[:, None]
        order = np.empty(rows, dtype=np.int32)
        order[start[:rows]] = np.arange(rows)
        return cls(children, parent, np.array(size, np.int32), np.array(start, np.int32), order)

    @property
    def rows(self) -> int:
        return len(self.order)

    @property
    def root(self) -> int:
        return len(self.size) - 1

    def is_leaf(self, node: int) -> bool:
        return node < self.rows

    def split(self, node: int) -> tuple[int, int]:
        left, right = self.children[node - self.rows].tolist()
        return left, right

    def rows_under(self, node: int) -> Ints:
        first = self.start[node]
        return self.order[first : first + self.size[node]]
