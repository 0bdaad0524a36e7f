"""The coordinates on which the cluster tree can be built."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.blocks import by_blocks
from app.geometry.guided import label_coordinates
from app.geometry.inputs import Recipe
from app.geometry.isomap import isomap
from app.geometry.landmarks import embed_by_landmarks
from app.geometry.matrices import principal_axes
from app.geometry.mvu import mvu
from app.geometry.neighbor_graph import NEIGHBORS
from app.geometry.parallel import Workers
from app.geometry.spectral import SpectrumOf

COMPONENTS = 20
ISOMAP_ROWS = 20_000
LLE_ROWS = 3_000
MVU_ROWS = 3_000
SMOOTHED_WEIGHT = 0.5
LABEL_WEIGHT = 1.5


@dataclass(frozen=True)
class Representations:
    """There is a method for each name in REPRESENTATIONS. It places the distinct rows."""

    points: Floats
    smoothed: Floats
    spectrum: SpectrumOf
    recipe: Recipe
    workers: Workers
    place_of: Ints  # For each row of the pool, its position among the distinct rows.
    known: Ints | None  # For each row of the pool, its label or UNKNOWN.

    def raw(self) -> Floats:
        return self.points

    def pca(self) -> Floats:
        axes = principal_axes(self.points)[1][:, : self._components]
        return by_blocks(lambda span: self.points[span] @ axes, len(self.points))

    def spectral(self) -> Floats:
        # Eigenvectors are flat on a small island of the graph; the features tell its rows apart.
        axes = principal_axes(self.smoothed)[1][:, :COMPONENTS]

        def coordinates(span: slice) -> Floats:
            embedding = self.spectrum(span).embedding(tree_dimensions(self.recipe.classes))
            return np.hstack([embedding, SMOOTHED_WEIGHT * (self.smoothed[span] @ axes)])

        return by_blocks(coordinates, len(self.points))

    def isomap(self) -> Floats:
        return self._on_sample(
            ISOMAP_ROWS, lambda rows: isomap(rows, self._components, self.recipe.seed)
        )

    def lle(self) -> Floats:
        """Locally linear embedding (Roweis and Saul, 2000)."""
        from sklearn.manifold import locally_linear_embedding

        def embed(rows: Floats) -> Floats:
            # The sparse solver fails on a disconnected graph.
            vectors, _ = locally_linear_embedding(
                rows.astype(np.float64),
                n_neighbors=NEIGHBORS,
                n_components=min(self._components, rows.shape[1]),
                eigen_solver="dense",
            )
            return np.asarray(vectors * np.sqrt(len(rows)), np.float32)

        return self._on_sample(LLE_ROWS, embed)

    def mvu(self) -> Floats:
        return self._on_sample(MVU_ROWS, lambda rows: mvu(rows, self._components, self.recipe.seed))

    def guided(self) -> Floats:
        assert self.known is not None, "check_recipe asks for known labels"
        unguided = self.spectral()
        labels = label_coordinates(
            [self.points, unguided], self.place_of, self.known, self.recipe.seed
        )
        return by_blocks(
            lambda span: np.hstack([unguided[span], LABEL_WEIGHT * labels(span)]), len(unguided)
        )

    @property
    def _components(self) -> int:
        return min(max(COMPONENTS, self.recipe.classes), 100)

    def _on_sample(self, size: int, embed: Callable[[Floats], Floats]) -> Floats:
        if len(self.points) <= max(NEIGHBORS, self._components) + 1:
            return self.points  # There are too few rows to trace a manifold.
        return embed_by_landmarks(embed, self.points, size, self.recipe.seed, self.workers)


def tree_dimensions(classes: int) -> int:
    return min(max(40, 2 * classes), 160)
