"""A binary cluster tree whose leaves are the rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import Ints
from app.geometry.blocks import blocks_of
from app.large_arrays import large_array

MERGES_AT_ONCE = 100_000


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
        parent, size, start = (large_array(2 * rows - 1, np.int32) for _ in range(3))
        parent[-1], size[:rows] = -1, 1
        # The merges from the root downward, in runs that each come after the runs of their parents.
        runs, downward = [], large_array(rows - 1, np.int32)
        downward[:1], done, listed = rows - 2, 0, min(1, rows - 1)
        while done < listed:
            runs.append(run := downward[done : min(listed, done + MERGES_AT_ONCE)])
            below = children[run]
            parent[below] = rows + run[:, None]
            inner = below[below >= rows] - rows
            downward[listed : listed + len(inner)] = inner
            done, listed = done + len(run), listed + len(inner)
        for run in reversed(runs):
            size[rows + run] = size[children[run]].sum(axis=1)
        for run in runs:
            left, right = children[run].T
            start[left] = start[rows + run]
            start[right] = start[left] + size[left]
        order = large_array(rows, np.int32)
        for span in blocks_of(rows):
            order[start[span]] = np.arange(span.start, span.stop)
        return cls(children, parent, size, start, order)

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
