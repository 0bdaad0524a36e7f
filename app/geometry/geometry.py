"""What preparation hands to the learners."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from app.arrays import Array, Floats, Sparse
from app.geometry.tree import Tree

SPARSE_PARTS = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True)
class Geometry:
    """Several views of a pool, each with an entry for every row. Learners never change it."""

    # The features, centered and scaled to a mean squared norm of 1. For a few numeric columns they
    # are just those columns shifted and scaled, so a threshold or a linear separator keeps its
    # meaning. Only outliers and heavy tails are compressed, and they keep their order.
    points: Floats
    # Each row's features, averaged with those of its neighbors in the graph.
    smoothed: Floats
    # The graph's smoothest eigenvectors, weighted, with each row scaled to length 1.
    embedding: Floats
    # The symmetric weights between nearest neighbors. The diagonal is empty.
    graph: Sparse
    tree: Tree
    # How often each word occurs in each row, if the pool has text.
    words: Sparse | None = None

    @property
    def rows(self) -> int:
        return len(self.points)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"points": self.points, "smoothed": self.smoothed, "embedding": self.embedding}
        arrays |= {f"tree.{field.name}": getattr(self.tree, field.name) for field in fields(Tree)}
        for name, matrix in (("graph", self.graph), ("words", self.words)):
            if matrix is not None:
                arrays |= {f"{name}.{p}": np.asarray(getattr(matrix, p)) for p in SPARSE_PARTS}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        from scipy.sparse import csr_array

        def matrix(name: str) -> Sparse:
            *parts, shape = (arrays[f"{name}.{part}"] for part in SPARSE_PARTS)
            return csr_array(tuple(parts), tuple(shape))

        return cls(
            arrays["points"],
            arrays["smoothed"],
            arrays["embedding"],
            matrix("graph"),
            Tree(*(arrays[f"tree.{field.name}"] for field in fields(Tree))),
            matrix("words") if "words.data" in arrays else None,
        )
