"""What preparation hands to the learners."""

from dataclasses import dataclass

from app.arrays import Floats, Sparse
from app.geometry.tree import Tree


@dataclass(frozen=True)
class Geometry:
    """Views of one pool, each with one entry per row. Learners share it and never change it."""

    # Features, centered and scaled to a mean squared norm of 1. For a few numeric columns they
    # are an affine image of those columns, so thresholds and separators keep their meaning.
    points: Floats
    # The features, averaged along the graph.
    smoothed: Floats
    # The weighted spectral embedding, with unit rows.
    embedding: Floats
    # Symmetric weights between nearest neighbors, with an empty diagonal.
    graph: Sparse
    tree: Tree
    # Word counts, if the pool has text.
    words: Sparse | None = None

    @property
    def rows(self) -> int:
        return len(self.points)
