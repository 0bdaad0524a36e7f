"""What preparation hands to the learners."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import NamedTuple, Self

import numpy as np

from app.arrays import Array, Floats, Sparse
from app.geometry.runner import Runner
from app.geometry.tree import Tree

SPARSE_PARTS = ("data", "indices", "indptr", "shape")
# The extra view in which the pool's own features stand side by side with those of further models.
TOGETHER = "together"
# The view of the pictures alone, in a pool that also has texts or other columns.
PICTURES = "pictures"


class Space(NamedTuple):
    """One extra view of the rows. Its fields mean what the same fields of `Geometry` do."""

    points: Floats
    smoothed: Floats
    embedding: Floats


def column_view(column: int) -> str:
    """The name of the extra view of one text column. They are counted from 0."""
    return f"text column {column + 1}"


def sparse_arrays(name: str, matrix: Sparse) -> dict[str, Array]:
    return {f"{name}.{part}": np.asarray(getattr(matrix, part)) for part in SPARSE_PARTS}


def sparse_matrix(name: str, arrays: Mapping[str, Array]) -> Sparse:
    from scipy.sparse import csr_array

    *parts, shape = (arrays[f"{name}.{part}"] for part in SPARSE_PARTS)
    return csr_array(tuple(parts), tuple(shape))


def space_arrays(spaces: Mapping[str, Space]) -> dict[str, Array]:
    return {
        f"view.{name}.{part}": array
        for name, space in spaces.items()
        for part, array in space._asdict().items()
    }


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
    # Further views of the pool's texts and pictures, by name. Only the stack reads them.
    views: Mapping[str, Space] = field(default_factory=dict)
    runner: Runner = field(default_factory=Runner)

    @property
    def rows(self) -> int:
        return len(self.points)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"points": self.points, "smoothed": self.smoothed, "embedding": self.embedding}
        arrays |= {f"tree.{part.name}": getattr(self.tree, part.name) for part in fields(Tree)}
        for name, matrix in (("graph", self.graph), ("words", self.words)):
            if matrix is not None:
                arrays |= sparse_arrays(name, matrix)
        return arrays | space_arrays(self.views)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        views = sorted({key.split(".")[1] for key in arrays if key.startswith("view.")})
        return cls(
            arrays["points"],
            arrays["smoothed"],
            arrays["embedding"],
            sparse_matrix("graph", arrays),
            Tree(*(arrays[f"tree.{part.name}"] for part in fields(Tree))),
            sparse_matrix("words", arrays) if "words.data" in arrays else None,
            {name: Space(*(arrays[f"view.{name}.{p}"] for p in Space._fields)) for name in views},
        )
